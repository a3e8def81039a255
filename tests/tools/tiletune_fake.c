/*
 * A tiletune with make-believe GPUs, for testing how a run is controlled. Workers, races and the
 * use of NVML are real; the linker routes the driver, the compiler and verification here. A kernel
 * computes nothing, and takes about the time that the cost model predicts.
 *
 *     $FAKE_GPUS     each GPU's multiprocessors: "132,132,114"
 *     $FAKE_DRIVER   the driver's version
 *     $FAKE_FAULT    what the configs with the keys in $FAKE_IN do: wrong, fault, crash or hang;
 *                    or they are unbuilt by the assembler, refused by the driver, or starved of
 *                    memory
 *     $FAKE_WRONG_M  an M for which every kernel is wrong
 *     $FAKE_VENDORS  the number of the vendor's candidates, each 2% slower; 0 for no library
 *     $FAKE_THROTTLE how many times slower all run in a final, except the vendor's last candidate
 *     $FAKE_FOLDER   the machine. A test makes and removes these files in it, where N is a GPU:
 *         broken-N   every launch faults
 *         busy-N     another job keeps the GPU busy, so that launches take 1,000 times as long
 *         idle-N     another process is on the GPU, and does nothing
 *         stall-N    the next kernel never finishes loading
 *         unlisted-N NVML lists no processes, as in some containers
 *     and reads these:
 *         log        "N PID BYTES" for each verification: who ran it, and the memory that it held
 */
#include "kernels/assembler.h"
#include "kernels/compile.h"
#include "kernels/runtime/library.h"
#include "search/cuda/nvml.h"
#include "search/gpu/gpu_device.h"
#include "search/measure/race.h"
#include "search/measure/verify.h"
#include "search/model.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A binary, a loaded kernel and a graph are all this. */
struct work {
    double us;
    char fault[8];
};

static struct {
    struct device device;
    int ordinal;
    struct nvml *nvml;
    struct work *recording;
    double clock_us, marks[DEVICE_MARKS], vendor_us;
    uint64_t sizes[64]; /* by slot; the address is the slot's number above these bits: */
} fake;

enum { SLOT_SHIFT = 40 };

static const char *setting(const char *name, const char *otherwise)
{
    return g_getenv(name) ? g_getenv(name) : otherwise;
}

static char *path_of(const char *state)
{
    return g_strdup_printf("%s/%s-%d", setting("FAKE_FOLDER", "."), state, fake.ordinal);
}

static bool is(const char *state)
{
    g_autofree char *path = path_of(state);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void hang(void)
{
    for (;;)
        pause();
}

/* ---- NVML */

typedef void (*any_function)(void);

static int succeed(void)
{
    return 0;
}

static int get_driver(char *version, unsigned size)
{
    g_strlcpy(version, setting("FAKE_DRIVER", "1.0"), size);
    return 0;
}

static int get_handle([[maybe_unused]] const char *uuid, void **handle)
{
    *handle = &fake;
    return 0;
}

static int get_load([[maybe_unused]] void *handle, unsigned *percent)
{
    *percent = is("busy") ? 100 : 0;
    return 0;
}

static int get_processes([[maybe_unused]] void *handle, unsigned *count,
                         [[maybe_unused]] void *records)
{
    *count = is("unlisted") ? 0 : 1 + is("busy") + is("idle");
    return 0;
}

static int get_power_limit([[maybe_unused]] void *handle, unsigned *milliwatts)
{
    *milliwatts = 700000;
    return 0;
}

// NOLINTBEGIN(clang-diagnostic-missing-prototypes): the linker's names are declared nowhere
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

bool __wrap_tt_library_open([[maybe_unused]] const char *const *files,
                            const struct tt_symbol *symbols, size_t count, void *functions,
                            struct tt_error *)
{
    static const struct {
        const char *word;
        any_function function;
    } offered[] = {
        {"nvml", (any_function)succeed},         {"DriverVersion", (any_function)get_driver},
        {"Handle", (any_function)get_handle},    {"PowerLimit", (any_function)get_power_limit},
        {"Utilization", (any_function)get_load}, {"Processes", (any_function)get_processes},
    };
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(offered); j++) {
            if (strstr(symbols[i].name, offered[j].word))
                *(any_function *)((char *)functions + symbols[i].offset) = offered[j].function;
        }
    }
    return true;
}

/* ---- The device */

static uint64_t allocate(struct device *, uint64_t bytes)
{
    uint64_t slot = 1;
    while (fake.sizes[slot])
        slot++;
    fake.sizes[slot] = bytes;
    return slot << SLOT_SHIFT;
}

static void release(struct device *, uint64_t address)
{
    fake.sizes[address >> SLOT_SHIFT] = 0;
}

static void wait(struct device *)
{
    g_usleep(100);
}

static struct device_kernel *load(struct device *, GBytes *binary,
                                  [[maybe_unused]] const char *name)
{
    g_autofree char *stall = path_of("stall");
    if (g_unlink(stall) == 0)
        hang();
    return g_memdup2(g_bytes_get_data(binary, nullptr), sizeof(struct work));
}

static void unload(struct device *, struct device_kernel *kernel)
{
    g_free(kernel);
}

static void run(const struct work *work)
{
    if (fake.recording) {
        fake.recording->us += work->us;
        return;
    }
    if (g_str_equal(work->fault, "hang"))
        hang();
    if (g_str_equal(work->fault, "crash"))
        abort();
    if (g_str_equal(work->fault, "fault") || is("broken"))
        tt_fail(&fake.device.failure, TT_KERNEL, "an illegal memory access was encountered");
    if (g_str_equal(work->fault, "refused"))
        tt_fail(&fake.device.failure, TT_ENVIRONMENT, "invalid argument");
    if (g_str_equal(work->fault, "starved"))
        tt_fail(&fake.device.failure, TT_NO_MEMORY, "out of memory");
    fake.clock_us += work->us * (is("busy") ? 1000 : 1);
}

static void launch(struct device *, struct device_kernel *kernel, const struct tt_launch *)
{
    run((const struct work *)kernel);
}

static void begin_graph(struct device *)
{
    fake.recording = g_new0(struct work, 1);
}

static struct device_graph *end_graph(struct device *)
{
    return (struct device_graph *)g_steal_pointer(&fake.recording);
}

static void replay(struct device *, struct device_graph *graph)
{
    run((const struct work *)graph);
}

static void free_graph(struct device *, struct device_graph *graph)
{
    g_free(graph);
}

static void mark(struct device *, int number)
{
    fake.marks[number] = fake.clock_us;
}

static double elapsed_us(struct device *, int from, int to)
{
    return fake.marks[to] - fake.marks[from];
}

static int count_vendors(void)
{
    return (int)g_ascii_strtoll(setting("FAKE_VENDORS", "1"), nullptr, 10);
}

/* It beats any kernel on a tiny problem, and none on a large one. */
static struct vendor_offer vendor_offer(struct device *device, const struct tt_problem *problem)
{
    fake.vendor_us = 3 * model_floor_us(&device->info.gpu, problem);
    return count_vendors() ? (struct vendor_offer){count_vendors(), "cuBLASLt 0.0.0"}
                           : (struct vendor_offer){};
}

static void vendor_launch(struct device *, int candidate, const struct tt_call *)
{
    run(&(struct work){.us = fake.vendor_us * (1 + 0.02 * candidate)});
}

static int count_processes(struct device *)
{
    return nvml_count_processes(fake.nvml);
}

static int load_percent(struct device *)
{
    return nvml_load_percent(fake.nvml);
}

static const struct device_ops fake_ops = {
#define OP(name) .name = (name)
    OP(allocate),     OP(release),     OP(wait),         OP(load),          OP(unload),
    OP(launch),       OP(begin_graph), OP(end_graph),    OP(replay),        OP(free_graph),
    OP(mark),         OP(elapsed_us),  OP(vendor_offer), OP(vendor_launch), OP(count_processes),
    OP(load_percent),
#undef OP
};

bool __wrap_gpu_device_list(const struct maker *maker, GArray *infos, struct tt_error *error)
{
    if (maker != &cuda_maker)
        return tt_fail(error, TT_NEGATIVE, "all are NVIDIA's");
    g_auto(GStrv) sizes = g_strsplit(setting("FAKE_GPUS", "132"), ",", 0);
    for (int i = 0; sizes[i]; i++) {
        struct device_info info = {.gpu = target_find("sm_90", nullptr)->typical,
                                   .name = "Fake GPU"};
        info.gpu.multiprocessors = (int)g_ascii_strtoll(sizes[i], nullptr, 10);
        g_snprintf(info.id, sizeof info.id, "cuda:%d", i);
        g_snprintf(info.uuid, sizeof info.uuid, "fake-%x-%d",
                   g_str_hash(setting("FAKE_FOLDER", ".")), i);
        g_array_append_val(infos, info);
    }
    return true;
}

struct device *__wrap_gpu_device_open(const struct maker *maker, int ordinal,
                                      struct tt_error *error)
{
    ordinal = MAX(ordinal, 0);
    g_autoptr(GArray) infos = g_array_new(FALSE, FALSE, sizeof(struct device_info));
    if (!__wrap_gpu_device_list(maker, infos, error))
        return nullptr;
    fake.ordinal = ordinal;
    fake.device = (struct device){
        .ops = &fake_ops, .info = g_array_index(infos, struct device_info, ordinal), .slowness = 1};
    fake.nvml = nvml_open(fake.device.info.uuid);
    nvml_describe(fake.nvml, &fake.device.info);
    return &fake.device;
}

/* ---- Verification */

static void log_verification(void)
{
    uint64_t held = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fake.sizes); i++)
        held += fake.sizes[i];
    g_autofree char *path = g_build_filename(setting("FAKE_FOLDER", "."), "log", nullptr);
    FILE *log = fopen(path, "ae");
    g_assert(log);
    fprintf(log, "%d %d %" G_GUINT64_FORMAT "\n", fake.ordinal, getpid(), held);
    fclose(log);
}

bool __wrap_verify(struct verifier *verifier, const struct rig *rig, const struct runner *runner,
                   [[maybe_unused]] enum scrutiny scrutiny, struct verdict *verdict,
                   struct tt_error *error)
{
    const struct work *work = (const struct work *)runner->kernels[TT_PASS_PRODUCT];
    if (!buffer_reserve(rig->device, &verifier->operands, (uint64_t)tt_problem_bytes(&rig->problem),
                        error))
        return false;
    log_verification();
    rig_start_watch(rig, 1);
    rig_launch(rig, runner, &(struct tt_call){});
    rig_stop_watch();
    const bool wrong_m =
        rig->problem.m == g_ascii_strtoll(setting("FAKE_WRONG_M", "0"), nullptr, 10);
    if (wrong_m || (work && g_str_equal(work->fault, "wrong")))
        *verdict = (struct verdict){.outcome = OUTCOME_WRONG, .reason = "it was made to be"};
    return device_finish(rig->device, error);
}

bool __wrap_verify_device(struct verifier *, const struct rig *rig, struct tt_error *error)
{
    run(&(struct work){});
    return device_finish(rig->device, error);
}

/* ---- Timing */

bool __real_race(struct track *track, const struct rig *rig, enum race_kind kind,
                 enum timing timing, const struct runner *runners, int count,
                 struct race_result *result, struct tt_error *error);

bool __wrap_race(struct track *track, const struct rig *rig, enum race_kind kind,
                 enum timing timing, const struct runner *runners, int count,
                 struct race_result *result, struct tt_error *error)
{
    if (!__real_race(track, rig, kind, timing, runners, count, result, error))
        return false;
    for (int i = 0; kind == RACE_FINAL && i < count; i++) {
        if (runners[i].entrant.vendor_candidate != MAX(count_vendors() - 1, 0))
            result->times[i].us *= g_ascii_strtod(setting("FAKE_THROTTLE", "1"), nullptr);
    }
    return true;
}

/* ---- The compiler */

GBytes *__wrap_compile_product(const struct plan *plan, [[maybe_unused]] enum code_form form,
                               struct tt_error *)
{
    const double whim = 1 + 1e-4 * (config_hash(&plan->config) % 1000);
    struct work work = {.us = whim * model_predict_us(&model_fitted, &plan->target->typical, plan)};
    struct pins pins = {};
    const char *keys = g_getenv("FAKE_IN");
    if (!keys || (pins_parse(&pins, keys, nullptr) && pins_allow(&pins, &plan->config)))
        g_strlcpy(work.fault, setting("FAKE_FAULT", ""), sizeof work.fault);
    g_usleep(2000);
    return g_bytes_new(&work, sizeof work);
}

GBytes *__wrap_compile_checks(const struct target *, const struct tt_problem *,
                              [[maybe_unused]] enum code_form form, struct tt_error *)
{
    return g_bytes_new(&(struct work){}, sizeof(struct work));
}

GBytes *__wrap_assembler_run(const struct target *, GBytes *code, struct tt_error *error)
{
    const struct work *work = g_bytes_get_data(code, nullptr);
    if (!g_str_equal(work->fault, "unbuilt"))
        return g_bytes_ref(code);
    tt_fail(error, TT_KERNEL, "No space left on device");
    return nullptr;
}
// NOLINTEND(clang-diagnostic-missing-prototypes)
