#include "search/gpu/gpu_device.h"

#include "kernels/spec/target.h"

struct gpu_device {
    struct device base;
    const struct maker *maker;
    struct tt_driver driver;
    void *stream, *monitor;
    void *marks[DEVICE_MARKS];
    int shared_bytes;      /* the most that a CTA may have */
    struct vendor *vendor; /* opened on first use */
};

struct device_kernel {
    struct tt_kernel loaded;
    GBytes *binary;
};

static struct gpu_device *gpu_of(struct device *device)
{
    return (struct gpu_device *)device;
}

static bool healthy(const struct gpu_device *gpu)
{
    return gpu->base.failure.status == TT_OK;
}

static bool check(struct gpu_device *gpu, int result, const char *const names[2])
{
    return tt_driver_check(&gpu->driver, result, names[gpu->maker->id], &gpu->base.failure);
}

/* What each maker calls a function. */
static const struct {
#define X(name, cuda, hip, parameters) const char *name[2];
    TT_DRIVER_FUNCTIONS(X)
#undef X
} symbols = {
#define X(name, cuda, hip, parameters) {[TT_NVIDIA] = #cuda, [TT_AMD] = #hip},
    TT_DRIVER_FUNCTIONS(X)
#undef X
};

/* Calls the driver unless something has failed, and says whether all is still well. */
#define CALL(gpu, function, ...) \
    (healthy(gpu) && check(gpu, (gpu)->driver.function(__VA_ARGS__), symbols.function))

static uint64_t allocate(struct device *device, uint64_t bytes)
{
    uint64_t address = 0;
    if (CALL(gpu_of(device), memory_allocate, &address, bytes))
        return address;
    if (device->failure.status == TT_NO_MEMORY)
        device->failure.status = TT_OK;
    return 0;
}

static void wait(struct device *device)
{
    (void)CALL(gpu_of(device), stream_synchronize, gpu_of(device)->stream);
}

static void release(struct device *device, uint64_t address)
{
    wait(device);
    (void)CALL(gpu_of(device), memory_free, address);
}

static void set(struct device *device, uint64_t address, uint8_t byte, uint64_t count)
{
    (void)CALL(gpu_of(device), memory_set, address, byte, count, gpu_of(device)->stream);
}

static void gather(struct device *device, void *host, uint64_t address, size_t item_bytes,
                   size_t stride, size_t count)
{
    if (stride == item_bytes) {
        item_bytes *= count;
        count = 1;
    }
    wait(device);
    /* A pitch must fit an int, so items that are further apart go one by one. */
    const size_t at_once = stride <= INT32_MAX ? count : 1;
    for (size_t done = 0; done < count; done += at_once) {
        const struct tt_driver_copy copy = {
            .from = {.memory_type = TT_DRIVER_DEVICE_MEMORY,
                     .device = address + done * stride,
                     .pitch = at_once > 1 ? stride : item_bytes},
            .to = {.memory_type = TT_DRIVER_HOST_MEMORY,
                   .host = (char *)host + done * item_bytes,
                   .pitch = item_bytes},
            .width = item_bytes,
            .height = at_once,
        };
        (void)CALL(gpu_of(device), memory_copy, &copy);
    }
}

static struct device_kernel *load(struct device *device, GBytes *binary, const char *name)
{
    struct gpu_device *gpu = gpu_of(device);
    struct device_kernel kernel;
    if (!healthy(gpu) || !tt_driver_load(&gpu->driver, g_bytes_get_data(binary, nullptr), name,
                                         gpu->shared_bytes, &kernel.loaded, &device->failure))
        return nullptr;
    kernel.binary = g_bytes_ref(binary);
    return g_memdup2(&kernel, sizeof kernel);
}

static void unload(struct device *device, struct device_kernel *kernel)
{
    wait(device);
    if (!kernel)
        return;
    (void)CALL(gpu_of(device), module_unload, kernel->loaded.module);
    g_bytes_unref(kernel->binary);
    g_free(kernel);
}

static void launch(struct device *device, struct device_kernel *kernel,
                   const struct tt_launch *what)
{
    struct gpu_device *gpu = gpu_of(device);
    if (healthy(gpu))
        tt_driver_launch(&gpu->driver, &kernel->loaded, what, gpu->stream, &device->failure);
}

static void begin_graph(struct device *device)
{
    struct gpu_device *gpu = gpu_of(device);
    (void)CALL(gpu, capture_begin, gpu->stream, TT_DRIVER_CAPTURE_RELAXED);
}

static struct device_graph *end_graph(struct device *device)
{
    struct gpu_device *gpu = gpu_of(device);
    void *recording = nullptr, *graph = nullptr;
    (void)(CALL(gpu, capture_end, gpu->stream, &recording) &&
           CALL(gpu, graph_instantiate, &graph, recording, 0) &&
           CALL(gpu, capture_destroy, recording) && CALL(gpu, graph_upload, graph, gpu->stream));
    return graph;
}

static void replay(struct device *device, struct device_graph *graph)
{
    (void)CALL(gpu_of(device), graph_launch, graph, gpu_of(device)->stream);
}

static void free_graph(struct device *device, struct device_graph *graph)
{
    (void)CALL(gpu_of(device), graph_destroy, graph);
}

static void mark(struct device *device, int number)
{
    struct gpu_device *gpu = gpu_of(device);
    (void)CALL(gpu, event_record, gpu->marks[number], gpu->stream);
}

static double elapsed_us(struct device *device, int from, int to)
{
    struct gpu_device *gpu = gpu_of(device);
    float milliseconds = 0;
    (void)CALL(gpu, event_elapsed, &milliseconds, gpu->marks[from], gpu->marks[to]);
    return 1e3 * milliseconds;
}

static struct vendor_offer vendor_offer(struct device *device, const struct tt_problem *problem)
{
    struct gpu_device *gpu = gpu_of(device);
    if (!healthy(gpu))
        return (struct vendor_offer){};
    if (!gpu->vendor)
        gpu->vendor = vendor_open(gpu->maker->libraries, &gpu->driver, gpu->stream);
    return vendor_ask(gpu->vendor, problem);
}

static void vendor_launch(struct device *device, int candidate, const struct tt_call *call)
{
    if (healthy(gpu_of(device)))
        vendor_queue(gpu_of(device)->vendor, candidate, call, &device->failure);
}

static int count_processes(struct device *device)
{
    return gpu_of(device)->maker->count_processes(gpu_of(device)->monitor);
}

static int load_percent(struct device *device)
{
    return gpu_of(device)->maker->load_percent(gpu_of(device)->monitor);
}

static const struct device_ops gpu_ops = {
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
    .mark = mark,
    .elapsed_us = elapsed_us,
    .vendor_offer = vendor_offer,
    .vendor_launch = vendor_launch,
    .count_processes = count_processes,
    .load_percent = load_percent,
};

/* Fills all of `info` but the resident clusters of sizes above one. */
static bool describe(const struct maker *maker, const struct tt_driver *driver, int ordinal,
                     int *handle, struct device_info *info, struct tt_error *error)
{
    *info = (struct device_info){};
    g_snprintf(info->id, sizeof info->id, "%s%d", maker->prefix, ordinal);
    struct gpu *gpu = &info->gpu;
    size_t memory = 0;
    if (!tt_driver_check(driver, driver->device_get(handle, ordinal), info->id, error) ||
        !tt_driver_check(driver, driver->device_name(info->name, sizeof info->name, *handle),
                         info->id, error) ||
        !tt_driver_check(driver, driver->device_memory(&memory, *handle), info->id, error) ||
        !tt_driver_target(driver, *handle, gpu->target, error))
        return false;
    gpu->memory_bytes = (int64_t)memory;
    gpu->multiprocessors = tt_driver_attribute(driver, *handle, TT_DEVICE_MULTIPROCESSORS);
    gpu->resident_clusters[1] = gpu->multiprocessors;
    gpu->l2_bytes = tt_driver_attribute(driver, *handle, TT_DEVICE_L2_BYTES);
    gpu->clock_hz = 1e3 * tt_driver_attribute(driver, *handle, TT_DEVICE_CLOCK_KHZ);
    const double transfers = 2e3 * tt_driver_attribute(driver, *handle, TT_DEVICE_MEMORY_CLOCK_KHZ);
    gpu->bytes_per_second =
        transfers * tt_driver_attribute(driver, *handle, TT_DEVICE_MEMORY_BUS_BITS) / 8;
    return maker->describe(driver, *handle, info, error);
}

static bool start(struct gpu_device *gpu, int handle)
{
    gpu->shared_bytes = tt_driver_attribute(&gpu->driver, handle, TT_DEVICE_SHARED_BYTES);
    bool started =
        gpu->maker->start(&gpu->driver, handle, &gpu->base.info.gpu, &gpu->base.failure) &&
        CALL(gpu, stream_create, &gpu->stream, TT_DRIVER_NON_BLOCKING);
    for (int i = 0; started && i < DEVICE_MARKS; i++)
        started = CALL(gpu, event_create, &gpu->marks[i], gpu->maker->event_flags);
    return started;
}

static bool count_devices(const struct maker *maker, struct tt_driver *driver, int *count,
                          struct tt_error *error)
{
    if (tt_driver_open(driver, maker->id, error) &&
        tt_driver_check(driver, driver->device_count(count), "counting the GPUs", error))
        return true;
    error->status = TT_NEGATIVE;
    return false;
}

static int default_ordinal(const struct tt_driver *driver, int count)
{
    for (int ordinal = 0, handle = 0; ordinal < count; ordinal++) {
        struct gpu gpu;
        if (!driver->device_get(&handle, ordinal) &&
            tt_driver_target(driver, handle, gpu.target, nullptr) &&
            target_find(gpu.target, nullptr))
            return ordinal;
    }
    return 0;
}

struct device *gpu_device_open(const struct maker *maker, int ordinal, struct tt_error *error)
{
    g_autofree struct gpu_device *gpu = g_new(struct gpu_device, 1);
    *gpu = (struct gpu_device){.base = {.ops = &gpu_ops, .slowness = 1}, .maker = maker};
    int count = 0, handle = 0;
    if (!count_devices(maker, &gpu->driver, &count, error))
        return nullptr;
    if (ordinal == GPU_DEFAULT)
        ordinal = default_ordinal(&gpu->driver, count);
    if (ordinal >= count) {
        tt_fail(error, TT_ENVIRONMENT, "there is no %s%d; 'tiletune devices' lists the GPUs",
                maker->prefix, ordinal);
        return nullptr;
    }
    if (!describe(maker, &gpu->driver, ordinal, &handle, &gpu->base.info, error))
        return nullptr;
    if (!start(gpu, handle)) {
        tt_fail(error, TT_ENVIRONMENT, "%s cannot be used: %s", gpu->base.info.id,
                gpu->base.failure.message);
        return nullptr;
    }
    gpu->monitor = maker->open_monitor(gpu->base.info.uuid);
    return (struct device *)g_steal_pointer(&gpu);
}

bool gpu_device_list(const struct maker *maker, GArray *infos, struct tt_error *error)
{
    struct tt_driver driver;
    int count = 0;
    if (!count_devices(maker, &driver, &count, error))
        return false;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        struct device_info info;
        int handle = 0;
        if (!describe(maker, &driver, ordinal, &handle, &info, error))
            return false;
        g_array_append_val(infos, info);
    }
    return true;
}
