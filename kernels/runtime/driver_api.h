/*
 * What the CUDA driver API and HIP have in common, but for the names. With these declarations,
 * building needs neither maker's SDK; tests hold them against the real headers.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* X(our name after TT_DRIVER_, CUDA's, HIP's, value) */
#define TT_DRIVER_CONSTANTS(X)                                                  \
    X(SUCCESS, CUDA_SUCCESS, hipSuccess, 0)                                     \
    X(OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory, 2)          \
    X(NO_DEVICE, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice, 100)                   \
    X(ILLEGAL_ADDRESS, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress, 700) \
    X(LAUNCH_FAILED, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure, 719)      \
    X(HOST_MEMORY, CU_MEMORYTYPE_HOST, hipMemoryTypeHost, 1)                    \
    X(DEVICE_MEMORY, CU_MEMORYTYPE_DEVICE, hipMemoryTypeDevice, 2)              \
    X(NON_BLOCKING, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking, 1)            \
    X(CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed, 2)

enum {
#define X(name, cuda, hip, value) TT_DRIVER_##name = (value),
    TT_DRIVER_CONSTANTS(X)
#undef X
};

/* X(our name after TT_DEVICE_, CUDA's after CU_DEVICE_ATTRIBUTE_, value, HIP's likewise, value) */
#define TT_DEVICE_ATTRIBUTES(X)                                           \
    X(MULTIPROCESSORS, MULTIPROCESSOR_COUNT, 16, MultiprocessorCount, 63) \
    X(CLOCK_KHZ, CLOCK_RATE, 13, ClockRate, 5)                            \
    X(MEMORY_CLOCK_KHZ, MEMORY_CLOCK_RATE, 36, MemoryClockRate, 60)       \
    X(MEMORY_BUS_BITS, GLOBAL_MEMORY_BUS_WIDTH, 37, MemoryBusWidth, 59)   \
    X(L2_BYTES, L2_CACHE_SIZE, 38, L2CacheSize, 19)                       \
    X(SHARED_BYTES, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97, MaxSharedMemoryPerBlock, 74)

enum tt_device_attribute {
#define X(name, cuda, cuda_value, hip, hip_value) TT_DEVICE_##name,
    TT_DEVICE_ATTRIBUTES(X)
#undef X
};

/* CUDA_MEMCPY2D and hip_Memcpy2D. */
struct tt_driver_copy {
    struct {
        size_t x, y;
        int memory_type;
        void *host;
        uint64_t device;
        void *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

/*
 * X(our name, CUDA's, HIP's, parameters). Each returns an int. Devices are ints, their addresses
 * are uint64_t, and the other handles are pointers.
 */
#define TT_DRIVER_FUNCTIONS(X)                                                                     \
    X(init, cuInit, hipInit, (unsigned))                                                           \
    X(get_version, cuDriverGetVersion, hipRuntimeGetVersion, (int *))                              \
    X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *))                                  \
    X(device_get, cuDeviceGet, hipDeviceGet, (int *, int))                                         \
    X(device_current, cuCtxGetDevice, hipGetDevice, (int *))                                       \
    X(device_name, cuDeviceGetName, hipDeviceGetName, (char *, int, int))                          \
    X(device_uuid, cuDeviceGetUuid_v2, hipDeviceGetUuid, (void *, int))                            \
    X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *, int, int))            \
    X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *, int))                      \
    X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, (void **, unsigned))                \
    X(stream_synchronize, cuStreamSynchronize, hipStreamSynchronize, (void *))                     \
    X(memory_allocate, cuMemAlloc_v2, hipMalloc, (uint64_t *, size_t))                             \
    X(memory_free, cuMemFree_v2, hipFree, (uint64_t))                                              \
    X(memory_set, cuMemsetD8Async, hipMemsetD8Async, (uint64_t, unsigned char, size_t, void *))    \
    X(memory_copy, cuMemcpy2DUnaligned_v2, hipMemcpyParam2D, (const struct tt_driver_copy *))      \
    X(module_load, cuModuleLoadData, hipModuleLoadData, (void **, const void *))                   \
    X(module_unload, cuModuleUnload, hipModuleUnload, (void *))                                    \
    X(module_function, cuModuleGetFunction, hipModuleGetFunction, (void **, void *, const char *)) \
    X(capture_begin, cuStreamBeginCapture_v2, hipStreamBeginCapture, (void *, int))                \
    X(capture_end, cuStreamEndCapture, hipStreamEndCapture, (void *, void **))                     \
    X(capture_destroy, cuGraphDestroy, hipGraphDestroy, (void *))                                  \
    X(graph_instantiate, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags,                \
      (void **, void *, unsigned long long))                                                       \
    X(graph_upload, cuGraphUpload, hipGraphUpload, (void *, void *))                               \
    X(graph_launch, cuGraphLaunch, hipGraphLaunch, (void *, void *))                               \
    X(graph_destroy, cuGraphExecDestroy, hipGraphExecDestroy, (void *))                            \
    X(event_create, cuEventCreate, hipEventCreateWithFlags, (void **, unsigned))                   \
    X(event_record, cuEventRecord, hipEventRecord, (void *, void *))                               \
    X(event_elapsed, cuEventElapsedTime, hipEventElapsedTime, (float *, void *, void *))
