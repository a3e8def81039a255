/* The double of the HIP runtime. A kernel takes 10 microseconds. */
#include "kernels/runtime/driver_api.h"
#include "kernels/runtime/hip_api.h"
#include "tests/tools/hip_double/double.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define X(name, cuda, hip, parameters) int hip parameters;
TT_DRIVER_FUNCTIONS(X)
#undef X
#define X(name, result, parameters) result name parameters;
TT_HIP_FUNCTIONS(X)
#undef X

enum { KERNEL_US = 10, LARGE_BYTES = 128 << 20, NOT_FOUND = 500 };

/* Buffers with no memory behind them lie from here on, this far apart. */
constexpr uint64_t hollow_start = UINT64_C(0x5ee) << 48;
constexpr uint64_t hollow_step = UINT64_C(1) << 38;

struct module {
    const void *image;
    char *digest, *name; /* tiletune takes one kernel from each */
    void *kernel;        /* the engine's, from its first run */
};

struct node {
    double (*run)(const void *work);
    void *work;
};

struct event {
    bool recorded;
    double us;
};

static struct {
    GStrv gpus; /* Null before hipInit() */
    int visible[8], count, current;
    GHashTable *handles; /* the live ones, each with the name of its kind */
    GArray *recording;   /* of struct node */
    bool busy;           /* work was queued since the last synchronisation */
    int fault;
    double clock_us;
    uint64_t hollow_count;
} hip = {.current = -1};

static const char *setting(const char *name, const char *otherwise)
{
    return g_getenv(name) ? g_getenv(name) : otherwise;
}

static char *path_of(const char *name)
{
    return g_build_filename(setting("DOUBLE_FOLDER", "."), name, nullptr);
}

[[gnu::format(printf, 1, 2)]]
static void note(const char *format, ...)
{
    static FILE *log;
    if (!log) {
        g_autofree char *path = path_of("log");
        log = fopen(path, "ae");
        g_assert(log);
    }
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    fprintf(log, "%d %s\n", getpid(), line);
    fflush(log);
}

void double_abort(const char *function, const char *condition)
{
    note("VIOLATION %s requires %s", function, condition);
    abort();
}

/* What $DOUBLE_FAIL has after this name, or null. */
static const char *failure_of(const char *name)
{
    const char *failure = g_getenv("DOUBLE_FAIL");
    const char *space = failure ? strchr(failure, ' ') : nullptr;
    return space && failure + strlen(name) == space && g_str_has_prefix(failure, name) ? space + 1
                                                                                       : nullptr;
}

int double_enter(const char *function)
{
    note("%s", function);
    REQUIRE(hip.gpus || g_str_equal(function, "hipInit"));
    return failure_of(function) ? (int)g_ascii_strtoll(failure_of(function), nullptr, 10) : 0;
}

static void *issue(void *handle, const char *kind)
{
    g_hash_table_insert(hip.handles, handle, (void *)kind);
    return handle;
}

static bool is(const void *handle, const char *kind)
{
    return g_strcmp0(g_hash_table_lookup(hip.handles, handle), kind) == 0;
}

/* Whether it was live. Its memory is never freed, so that no later handle is taken for it. */
static bool retire(const void *handle, const char *kind)
{
    return is(handle, kind) && g_hash_table_remove(hip.handles, handle);
}

static bool is_idle(void)
{
    return hip.current >= 0 && !hip.busy && !hip.recording;
}

/* ---- Devices */

int hipInit(unsigned flags)
{
    ENTER();
    REQUIRE(flags == 0);
    if (hip.gpus)
        return 0;
    hip.gpus = g_strsplit(setting("DOUBLE_GPUS", "gfx942:sramecc+:xnack-"), " ", 0);
    hip.handles = g_hash_table_new(nullptr, nullptr);
    const char *chosen = g_getenv("HIP_VISIBLE_DEVICES");
    for (int i = 0; hip.gpus[i]; i++) {
        if (!chosen || strchr(chosen, '0' + i))
            hip.visible[hip.count++] = i;
    }
    return hip.count ? 0 : TT_DRIVER_NO_DEVICE;
}

const char *hipGetErrorString([[maybe_unused]] int code)
{
    return "as was asked";
}

int double_version(void)
{
    return (int)g_ascii_strtoll(setting("DOUBLE_VERSION", "70125424"), nullptr, 10);
}

int hipRuntimeGetVersion(int *version)
{
    ENTER();
    *version = double_version();
    return 0;
}

int hipGetDeviceCount(int *count)
{
    ENTER();
    *count = hip.count;
    return 0;
}

static const char *architecture_of(int device)
{
    REQUIRE(device >= 0 && device < hip.count);
    return hip.gpus[hip.visible[device]];
}

int hipDeviceGet(int *device, int ordinal)
{
    ENTER();
    architecture_of(ordinal);
    *device = ordinal;
    return 0;
}

int hipGetDevice(int *device)
{
    ENTER();
    *device = MAX(hip.current, 0);
    return 0;
}

int hipSetDevice(int device)
{
    ENTER();
    REQUIRE(hip.current < 0);
    note("uses %d", hip.visible[device]);
    hip.current = device;
    if (&hip_engine)
        hip_engine.start(architecture_of(device));
    return 0;
}

int hipDeviceGetName(char *name, int bytes, int device)
{
    ENTER();
    g_snprintf(name, bytes, "Double of %.7s", architecture_of(device));
    return 0;
}

/* Like a Radeon, it has no serial number. */
int hipDeviceGetUuid(void *uuid, int device)
{
    ENTER();
    architecture_of(device);
    memcpy(uuid, (char[16]){"XX"}, 16);
    return 0;
}

/* Tests that run at the same time must not claim each other's GPUs. */
int hipDeviceGetPCIBusId(char *address, int bytes, int device)
{
    ENTER();
    REQUIRE(bytes > 12 && architecture_of(device));
    g_snprintf(address, bytes, "%04x:%02x:00.0", g_str_hash(setting("DOUBLE_FOLDER", ".")) & 0xffff,
               hip.visible[device]);
    return 0;
}

int hipGetDevicePropertiesR0600(struct tt_hip_properties *properties, int device)
{
    ENTER();
    memset(properties, 0xff, sizeof *properties);
    g_strlcpy(properties->architecture, architecture_of(device), sizeof properties->architecture);
    return 0;
}

/* An MI300X's. */
int hipDeviceGetAttribute(int *value, int attribute, int device)
{
    static const int values[] = {[5] = 2100000,  [19] = 4 << 20, [59] = 8192,
                                 [60] = 1300000, [63] = 304,     [74] = 65536};
    ENTER();
    REQUIRE(architecture_of(device) && attribute < (int)G_N_ELEMENTS(values) && values[attribute]);
    *value = values[attribute];
    return 0;
}

int hipDeviceTotalMem(size_t *bytes, int device)
{
    ENTER();
    architecture_of(device);
    *bytes = (size_t)192 << 30;
    return 0;
}

/* ---- The stream */

int hipStreamCreateWithFlags(void **stream, unsigned flags)
{
    ENTER();
    REQUIRE(is_idle() && flags == TT_DRIVER_NON_BLOCKING);
    *stream = issue(g_malloc(1), "stream");
    return 0;
}

int hipStreamSynchronize(void *stream)
{
    ENTER();
    REQUIRE(is(stream, "stream") && !hip.recording);
    hip.busy = false;
    return hip.fault;
}

bool double_is_capturing(void)
{
    return hip.recording != nullptr;
}

void double_queue(void *stream, double (*run)(const void *work), const void *work, size_t bytes)
{
    REQUIRE(is(stream, "stream"));
    if (hip.recording) {
        const struct node node = {run, g_memdup2(work, bytes)};
        g_array_append_val(hip.recording, node);
    } else {
        hip.busy = true;
        hip.clock_us += run(work);
    }
}

/* ---- Memory */

static bool is_hollow(uint64_t address)
{
    return address - hollow_start < hip.hollow_count * hollow_step;
}

void *double_map(uint64_t address, uint64_t bytes)
{
    return is_hollow(address) ? nullptr : hip_engine.map(address, bytes);
}

int hipMalloc(uint64_t *address, size_t bytes)
{
    ENTER();
    REQUIRE(hip.current >= 0 && !hip.recording && bytes > 0);
    *address = &hip_engine && bytes < LARGE_BYTES ? hip_engine.allocate(bytes)
                                                  : hollow_start + hip.hollow_count++ * hollow_step;
    note("allocates %zu", bytes);
    issue(GSIZE_TO_POINTER(*address), "buffer");
    return 0;
}

int hipFree(uint64_t address)
{
    ENTER();
    REQUIRE(is_idle() && retire(GSIZE_TO_POINTER(address), "buffer"));
    if (!is_hollow(address))
        hip_engine.release(address);
    return 0;
}

int hipMemsetD8Async(uint64_t address, unsigned char byte, size_t count, void *stream)
{
    ENTER();
    REQUIRE(is(stream, "stream") && !hip.recording);
    hip.busy = true;
    if (!is_hollow(address))
        memset(double_map(address, count), byte, count);
    return 0;
}

/* It is on the null stream, which does not wait for ours. */
int hipMemcpyParam2D(const struct tt_driver_copy *copy)
{
    ENTER();
    REQUIRE(is_idle() && copy->from.memory_type == TT_DRIVER_DEVICE_MEMORY &&
            copy->to.memory_type == TT_DRIVER_HOST_MEMORY);
    REQUIRE(copy->from.pitch >= copy->width && copy->to.pitch >= copy->width);
    for (size_t row = 0; row < copy->height && copy->width && !is_hollow(copy->from.device); row++)
        memcpy((char *)copy->to.host + row * copy->to.pitch,
               double_map(copy->from.device + row * copy->from.pitch, copy->width), copy->width);
    return 0;
}

/* ---- Kernels */

static char *digest_of(const void *image)
{
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, image, elf_bytes(image));
}

int hipModuleLoadData(void **handle, const void *image)
{
    ENTER();
    const Elf64_Ehdr *header = image;
    REQUIRE(hip.current >= 0 && !hip.recording);
    REQUIRE(header->e_machine == EM_AMDGPU && header->e_type == ET_DYN);
    struct module *module = g_new0(struct module, 1);
    *module = (struct module){.image = image, .digest = digest_of(image)};
    g_autofree char *name = g_strconcat(module->digest, ".co", nullptr), *path = path_of(name);
    g_file_set_contents_full(path, image, (gssize)elf_bytes(image), G_FILE_SET_CONTENTS_CONSISTENT,
                             0644, nullptr);
    *handle = issue(module, "module");
    return 0;
}

int hipModuleGetFunction(void **function, void *handle, const char *name)
{
    ENTER();
    struct module *module = handle;
    REQUIRE(is(module, "module") && !module->name);
    g_autofree char *descriptor = g_strconcat(name, ".kd", nullptr);
    if (!memmem(module->image, elf_bytes(module->image), descriptor, strlen(descriptor) + 1))
        return NOT_FOUND;
    module->name = g_strdup(name);
    *function = module;
    return 0;
}

int hipModuleUnload(void *handle)
{
    ENTER();
    const struct module *module = handle;
    REQUIRE((is_idle() || !module->name) && retire(module, "module"));
    g_autofree char *digest_now = digest_of(module->image);
    REQUIRE(g_str_equal(digest_now, module->digest));
    if (module->kernel)
        hip_engine.unload(module->kernel);
    return 0;
}

struct dispatch {
    struct module *module;
    struct tt_launch launch;
};

static double run_kernel(const void *work)
{
    const struct dispatch *dispatch = work;
    struct module *module = dispatch->module;
    REQUIRE(is(module, "module"));
    if (g_strcmp0(failure_of(module->name), "abort") == 0)
        abort();
    bool computes = &hip_engine && !hip.fault;
    for (int i = 0; i < dispatch->launch.word_count; i++)
        computes &= !is_hollow(dispatch->launch.words[i]);
    if (computes && !module->kernel)
        module->kernel = hip_engine.load(module->image, module->name);
    struct tt_error error;
    if (computes && !hip_engine.run(module->kernel, &dispatch->launch, &error)) {
        note("faults %s", error.message);
        hip.fault = TT_DRIVER_ILLEGAL_ADDRESS;
    }
    return KERNEL_US;
}

int hipModuleLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                          void *stream, void **parameters, void **extra)
{
    ENTER();
    REQUIRE(is(function, "module") && grid_x && grid_y * grid_z * block_y * block_z == 1);
    REQUIRE(!parameters && GPOINTER_TO_SIZE(extra[0]) == 1 && GPOINTER_TO_SIZE(extra[2]) == 2 &&
            GPOINTER_TO_SIZE(extra[4]) == 3);
    const size_t bytes = *(size_t *)extra[3];
    struct dispatch dispatch = {
        function,
        {(int)grid_x, (int)block_x, (int)lds_bytes, .word_count = (int)(bytes / sizeof(uint64_t))}};
    REQUIRE(bytes <= sizeof dispatch.launch.words);
    memcpy(dispatch.launch.words, extra[1], bytes);
    note("launches %s %s %u %u %zu", dispatch.module->digest, dispatch.module->name, block_x,
         lds_bytes, bytes);
    double_queue(stream, run_kernel, &dispatch, sizeof dispatch);
    return 0;
}

/* ---- Graphs */

int hipStreamBeginCapture(void *stream, int mode)
{
    ENTER();
    REQUIRE(is(stream, "stream") && !hip.recording && mode == TT_DRIVER_CAPTURE_RELAXED);
    hip.recording = g_array_new(FALSE, FALSE, sizeof(struct node));
    return 0;
}

int hipStreamEndCapture(void *stream, void **recording)
{
    ENTER();
    REQUIRE(is(stream, "stream") && hip.recording && hip.recording->len);
    *recording = issue(g_steal_pointer(&hip.recording), "recording");
    return 0;
}

int hipGraphInstantiateWithFlags(void **graph, void *recording, unsigned long long flags)
{
    ENTER();
    REQUIRE(is(recording, "recording") && flags == 0);
    *graph = issue(g_array_copy(recording), "graph");
    return 0;
}

int hipGraphDestroy(void *recording)
{
    ENTER();
    REQUIRE(retire(recording, "recording"));
    return 0;
}

int hipGraphUpload(void *graph, void *stream)
{
    ENTER();
    REQUIRE(is(graph, "graph") && is(stream, "stream"));
    return 0;
}

int hipGraphLaunch(void *graph, void *stream)
{
    ENTER();
    REQUIRE(is(graph, "graph") && !hip.recording);
    const GArray *nodes = graph;
    for (guint i = 0; i < nodes->len; i++) {
        const struct node *node = &g_array_index(nodes, struct node, i);
        double_queue(stream, node->run, node->work, 0);
    }
    return 0;
}

int hipGraphExecDestroy(void *graph)
{
    ENTER();
    REQUIRE(is_idle() && retire(graph, "graph"));
    return 0;
}

/* ---- Events */

int hipEventCreateWithFlags(void **event, unsigned flags)
{
    ENTER();
    REQUIRE(hip.current >= 0 && flags == TT_HIP_EVENT_WITHOUT_FENCE);
    *event = issue(g_new0(struct event, 1), "event");
    return 0;
}

int hipEventRecord(void *event, void *stream)
{
    ENTER();
    REQUIRE(is(event, "event") && is(stream, "stream") && !hip.recording);
    *(struct event *)event = (struct event){true, hip.clock_us};
    hip.busy = true;
    return 0;
}

int hipEventElapsedTime(float *milliseconds, void *from, void *to)
{
    ENTER();
    const struct event *first = from, *second = to;
    REQUIRE(is_idle() && is(from, "event") && is(to, "event") && first->recorded &&
            second->recorded);
    *milliseconds = (float)((second->us - first->us) / 1000);
    return 0;
}
