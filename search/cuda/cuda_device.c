#include "search/cuda/cuda_device.h"

#include "kernels/runtime/cuda_launch.h"
#include "search/cuda/cublaslt.h"
#include "search/cuda/nvml.h"
#include "search/cuda/properties.h"

struct cuda_device {
    struct device base;
    struct tt_cuda api;
    void *context, *stream;
    void *marks[DEVICE_MARKS];
    int shared_bytes; /* the most that a CTA may have */
    bool vendor_sought;
    struct cublaslt *vendor; /* opened on first use, since that takes a second */
    struct nvml *nvml;
};

static struct cuda_device *cuda_of(struct device *device)
{
    return (struct cuda_device *)device;
}

static bool healthy(const struct cuda_device *cuda)
{
    return cuda->base.failure.status == TT_OK;
}

/* Calls the driver unless something has failed, and says whether all is still well. */
#define CALL(cuda, function, ...)                                                               \
    (healthy(cuda) && tt_cuda_check(&(cuda)->api, (cuda)->api.function(__VA_ARGS__), #function, \
                                    &(cuda)->base.failure))

static uint64_t allocate(struct device *device, uint64_t bytes)
{
    uint64_t address = 0;
    if (CALL(cuda_of(device), cuMemAlloc_v2, &address, bytes))
        return address;
    if (device->failure.status == TT_NO_MEMORY)
        device->failure.status = TT_OK;
    return 0;
}

static void wait(struct device *device)
{
    (void)CALL(cuda_of(device), cuStreamSynchronize, cuda_of(device)->stream);
}

static void release(struct device *device, uint64_t address)
{
    wait(device);
    (void)CALL(cuda_of(device), cuMemFree_v2, address);
}

static void set(struct device *device, uint64_t address, uint8_t byte, uint64_t count)
{
    (void)CALL(cuda_of(device), cuMemsetD8Async, address, byte, count, cuda_of(device)->stream);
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
        const struct tt_cuda_copy copy = {
            .from = {.memory_type = TT_CU_MEMORYTYPE_DEVICE,
                     .device = address + done * stride,
                     .pitch = at_once > 1 ? stride : item_bytes},
            .to = {.memory_type = TT_CU_MEMORYTYPE_HOST,
                   .host = (char *)host + done * item_bytes,
                   .pitch = item_bytes},
            .width = item_bytes,
            .height = at_once,
        };
        (void)CALL(cuda_of(device), cuMemcpy2DUnaligned_v2, &copy);
    }
}

static struct device_kernel *load(struct device *device, GBytes *binary, const char *name)
{
    struct cuda_device *cuda = cuda_of(device);
    struct tt_cuda_kernel kernel;
    if (!healthy(cuda) || !tt_cuda_load(&cuda->api, g_bytes_get_data(binary, NULL), name,
                                        cuda->shared_bytes, &kernel, &device->failure))
        return NULL;
    return g_memdup2(&kernel, sizeof kernel);
}

static void unload(struct device *device, struct device_kernel *kernel)
{
    wait(device);
    if (kernel)
        (void)CALL(cuda_of(device), cuModuleUnload, ((struct tt_cuda_kernel *)kernel)->module);
    g_free(kernel);
}

static void launch(struct device *device, struct device_kernel *kernel,
                   const struct tt_launch *what)
{
    struct cuda_device *cuda = cuda_of(device);
    if (healthy(cuda))
        tt_cuda_launch(&cuda->api, (struct tt_cuda_kernel *)kernel, what, cuda->stream,
                       &device->failure);
}

static void begin_graph(struct device *device)
{
    struct cuda_device *cuda = cuda_of(device);
    (void)CALL(cuda, cuStreamBeginCapture_v2, cuda->stream, TT_CU_STREAM_CAPTURE_MODE_RELAXED);
}

static struct device_graph *end_graph(struct device *device)
{
    struct cuda_device *cuda = cuda_of(device);
    void *recording = NULL, *graph = NULL;
    (void)(CALL(cuda, cuStreamEndCapture, cuda->stream, &recording) &&
           CALL(cuda, cuGraphInstantiateWithFlags, &graph, recording, 0) &&
           CALL(cuda, cuGraphDestroy, recording) && CALL(cuda, cuGraphUpload, graph, cuda->stream));
    return graph;
}

static void replay(struct device *device, struct device_graph *graph)
{
    (void)CALL(cuda_of(device), cuGraphLaunch, graph, cuda_of(device)->stream);
}

static void free_graph(struct device *device, struct device_graph *graph)
{
    (void)CALL(cuda_of(device), cuGraphExecDestroy, graph);
}

static void mark(struct device *device, int number)
{
    struct cuda_device *cuda = cuda_of(device);
    (void)CALL(cuda, cuEventRecord, cuda->marks[number], cuda->stream);
}

static double elapsed_us(struct device *device, int from, int to)
{
    struct cuda_device *cuda = cuda_of(device);
    float milliseconds = 0;
    (void)CALL(cuda, cuEventElapsedTime, &milliseconds, cuda->marks[from], cuda->marks[to]);
    return 1e3 * milliseconds;
}

static struct vendor_offer vendor_offer(struct device *device, const struct tt_problem *problem)
{
    struct cuda_device *cuda = cuda_of(device);
    if (!cuda->vendor_sought)
        cuda->vendor = cublaslt_open();
    cuda->vendor_sought = true;
    return cuda->vendor ? cublaslt_offer(cuda->vendor, problem) : (struct vendor_offer){0};
}

static void vendor_launch(struct device *device, int candidate, const struct tt_call *call)
{
    struct cuda_device *cuda = cuda_of(device);
    if (healthy(cuda))
        cublaslt_launch(cuda->vendor, candidate, call, cuda->stream, &device->failure);
}

static int count_processes(struct device *device)
{
    return nvml_count_processes(cuda_of(device)->nvml);
}

static int load_percent(struct device *device)
{
    return nvml_load_percent(cuda_of(device)->nvml);
}

static const struct device_ops cuda_ops = {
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

static bool start(struct cuda_device *cuda, int handle)
{
    cuda->shared_bytes = cuda_attribute(&cuda->api, handle,
                                        TT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    bool started = CALL(cuda, cuDevicePrimaryCtxRetain, &cuda->context, handle) &&
                   CALL(cuda, cuCtxSetCurrent, cuda->context) &&
                   CALL(cuda, cuStreamCreate, &cuda->stream, TT_CU_STREAM_NON_BLOCKING);
    for (int i = 0; started && i < DEVICE_MARKS; i++)
        started = CALL(cuda, cuEventCreate, &cuda->marks[i], 0);
    if (!started || !cuda_attribute(&cuda->api, handle, TT_CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH))
        return started;
    return tt_cuda_resident_clusters(&cuda->api, cuda->shared_bytes,
                                     cuda->base.info.gpu.resident_clusters, &cuda->base.failure);
}

static bool count_devices(struct tt_cuda *api, int *count, struct tt_error *error)
{
    return tt_cuda_open(api, error) &&
           tt_cuda_check(api, api->cuDeviceGetCount(count), "counting the GPUs", error);
}

struct device *cuda_device_open(int ordinal, struct tt_error *error)
{
    g_autofree struct cuda_device *cuda = g_new0(struct cuda_device, 1);
    cuda->base.ops = &cuda_ops;
    cuda->base.slowness = 1;
    int count = 0, handle = 0;
    if (!count_devices(&cuda->api, &count, error))
        return NULL;
    if (ordinal >= count) {
        tt_fail(error, TT_ENVIRONMENT, "there is no cuda:%d; 'tiletune devices' lists the GPUs",
                ordinal);
        return NULL;
    }
    if (!cuda_describe(&cuda->api, ordinal, &handle, &cuda->base.info, error))
        return NULL;
    if (!start(cuda, handle)) {
        tt_fail(error, TT_ENVIRONMENT, "cuda:%d cannot be used: %s", ordinal,
                cuda->base.failure.message);
        return NULL;
    }
    cuda->nvml = nvml_open(cuda->base.info.uuid);
    return (struct device *)g_steal_pointer(&cuda);
}

bool cuda_device_list(GArray *infos, struct tt_error *error)
{
    struct tt_cuda api;
    int count = 0;
    if (!count_devices(&api, &count, error))
        return false;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        struct device_info info;
        int handle = 0;
        if (!cuda_describe(&api, ordinal, &handle, &info, error))
            return false;
        g_array_append_val(infos, info);
    }
    return true;
}
