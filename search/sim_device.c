#include "search/sim_device.h"

#include "kernels/plan.h"
#include "kernels/sim/sim.h"

#include <string.h>

enum { SEED = 1, SLOWNESS = 20000 };

struct recorded_launch {
    struct sim_kernel *kernel;
    struct tt_launch launch;
};

struct sim_device {
    struct device base;
    struct sim *sim;
    GArray *recording; /* of struct recorded_launch, while a graph is being made */
};

static struct sim_device *sim_device_of(struct device *device)
{
    return (struct sim_device *)device;
}

static struct sim *sim_of(struct device *device)
{
    return sim_device_of(device)->sim;
}

static bool healthy(const struct device *device)
{
    return device->failure.status == TT_OK;
}

static uint64_t allocate(struct device *device, uint64_t bytes)
{
    return healthy(device) ? sim_allocate(sim_of(device), bytes) : 0;
}

static void release(struct device *device, uint64_t address)
{
    sim_release(sim_of(device), address);
}

static void set(struct device *device, uint64_t address, uint8_t byte, uint64_t count)
{
    if (healthy(device))
        memset(sim_map(sim_of(device), address, count), byte, count);
}

static void gather(struct device *device, void *host, uint64_t address, size_t item_bytes,
                   size_t stride, size_t count)
{
    if (!healthy(device) || count == 0)
        return;
    const char *items = sim_map(sim_of(device), address, (count - 1) * stride + item_bytes);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)host + i * item_bytes, items + i * stride, item_bytes);
}

static void wait(struct device *device)
{
    sim_synchronize(sim_of(device));
}

static struct device_kernel *load(struct device *device, GBytes *binary, const char *name)
{
    if (!healthy(device))
        return nullptr;
    return (struct device_kernel *)sim_load(sim_of(device), binary, name, &device->failure);
}

static void unload(struct device *, struct device_kernel *kernel)
{
    sim_unload((struct sim_kernel *)kernel);
}

static void run(struct device *device, const struct recorded_launch *recorded)
{
    if (healthy(device))
        sim_launch(sim_of(device), recorded->kernel, &recorded->launch, &device->failure);
}

static void launch(struct device *device, struct device_kernel *kernel,
                   const struct tt_launch *launch)
{
    const struct recorded_launch recorded = {(struct sim_kernel *)kernel, *launch};
    if (sim_device_of(device)->recording)
        g_array_append_val(sim_device_of(device)->recording, recorded);
    else
        run(device, &recorded);
}

static void begin_graph(struct device *device)
{
    sim_device_of(device)->recording = g_array_new(FALSE, FALSE, sizeof(struct recorded_launch));
}

static struct device_graph *end_graph(struct device *device)
{
    return (struct device_graph *)g_steal_pointer(&sim_device_of(device)->recording);
}

static void replay(struct device *device, struct device_graph *graph)
{
    const GArray *launches = (GArray *)graph;
    for (guint i = 0; i < launches->len; i++)
        run(device, &g_array_index(launches, struct recorded_launch, i));
}

static void free_graph(struct device *, struct device_graph *graph)
{
    g_array_unref((GArray *)graph);
}

static const struct device_ops sim_ops = {
    .allocate = allocate,
    .release = release,
    .set = set,
    .read = gather,
    .wait = wait,
    .load = load,
    .unload = unload,
    .launch = launch,
    .begin_graph = begin_graph,
    .end_graph = end_graph,
    .replay = replay,
    .free_graph = free_graph,
};

static struct device_info describe(const struct target *target)
{
    struct device_info info = {.gpu = target->typical, .driver = "none"};
    info.gpu.simulated = true;
    g_snprintf(info.id, sizeof info.id, SIM_DEVICE_PREFIX "%s", target->name);
    g_snprintf(info.name, sizeof info.name, "Simulated %s", target->name);
    return info;
}

struct device *sim_device_open(const char *target_name, struct tt_error *error)
{
    const struct target *target = target_find(target_name, error);
    if (!target)
        return nullptr;
    struct sim_device *device = g_new(struct sim_device, 1);
    *device = (struct sim_device){
        .base = {.ops = &sim_ops, .info = describe(target), .slowness = SLOWNESS},
        .sim = sim_new(target, SEED),
    };
    return &device->base;
}

void sim_device_list(GArray *infos)
{
    const struct tt_problem plain = tt_problem_dense(64, 64, 64, TT_F16, "nt");
    for (const struct target *target = target_next(nullptr); target; target = target_next(target)) {
        const struct device_info info = describe(target);
        if (plan_supports(target, &plain, nullptr))
            g_array_append_val(infos, info);
    }
}
