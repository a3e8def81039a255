/*
 * The part of the CUDA driver API that tiletune uses, so that building needs no CUDA toolkit.
 * A test holds the constants, structs and function names here against cuda.h.
 */
#pragma once

#include "kernels/runtime/library.h"

#include <stdint.h>

/* X(name in cuda.h, value). Here each has the prefix TT_. */
#define TT_CUDA_CONSTANTS(X)                                     \
    X(CUDA_SUCCESS, 0)                                           \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                               \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                           \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                             \
    X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                        \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                 \
    X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)           \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                     \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 120)                   \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                  \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)  \
    X(CU_MEMORYTYPE_HOST, 1)                                     \
    X(CU_MEMORYTYPE_DEVICE, 2)                                   \
    X(CU_STREAM_NON_BLOCKING, 1)                                 \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                         \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT8, 0)                          \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT32, 2)                         \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT64, 4)                         \
    X(CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 11)                      \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT16, 1)                         \
    X(CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                          \
    X(CU_TENSOR_MAP_SWIZZLE_NONE, 0)                             \
    X(CU_TENSOR_MAP_SWIZZLE_32B, 1)                              \
    X(CU_TENSOR_MAP_SWIZZLE_64B, 2)                              \
    X(CU_TENSOR_MAP_SWIZZLE_128B, 3)                             \
    X(CU_TENSOR_MAP_L2_PROMOTION_NONE, 0)                        \
    X(CU_TENSOR_MAP_L2_PROMOTION_L2_256B, 3)                     \
    X(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)

enum {
#define X(name, value) TT_##name = (value),
    TT_CUDA_CONSTANTS(X)
#undef X
};

struct tt_cuda_tensor_map {
    _Alignas(128) uint64_t opaque[16];
};

struct tt_cuda_launch_attribute {
    int id;
    _Alignas(8) unsigned value[16];
};

struct tt_cuda_launch_config {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct tt_cuda_launch_attribute *attributes;
    unsigned attribute_count;
};

struct tt_cuda_copy {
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

/* X(symbol, result, parameters). Devices are ints, and the other handles are pointers. */
#define TT_CUDA_FUNCTIONS(X)                                                                    \
    X(cuInit, int, (unsigned))                                                                  \
    X(cuGetErrorString, int, (int, const char **))                                              \
    X(cuDriverGetVersion, int, (int *))                                                         \
    X(cuDeviceGetCount, int, (int *))                                                           \
    X(cuDeviceGet, int, (int *, int))                                                           \
    X(cuDeviceGetName, int, (char *, int, int))                                                 \
    X(cuDeviceGetUuid_v2, int, (void *, int))                                                   \
    X(cuDeviceGetAttribute, int, (int *, int, int))                                             \
    X(cuDeviceTotalMem_v2, int, (size_t *, int))                                                \
    X(cuDevicePrimaryCtxRetain, int, (void **, int))                                            \
    X(cuCtxSetCurrent, int, (void *))                                                           \
    X(cuStreamCreate, int, (void **, unsigned))                                                 \
    X(cuStreamSynchronize, int, (void *))                                                       \
    X(cuMemAlloc_v2, int, (uint64_t *, size_t))                                                 \
    X(cuMemFree_v2, int, (uint64_t))                                                            \
    X(cuMemsetD8Async, int, (uint64_t, unsigned char, size_t, void *))                          \
    X(cuMemcpy2DUnaligned_v2, int, (const struct tt_cuda_copy *))                               \
    X(cuModuleLoadData, int, (void **, const void *))                                           \
    X(cuModuleUnload, int, (void *))                                                            \
    X(cuModuleGetFunction, int, (void **, void *, const char *))                                \
    X(cuFuncSetAttribute, int, (void *, int, int))                                              \
    X(cuOccupancyMaxActiveClusters, int, (int *, void *, const struct tt_cuda_launch_config *)) \
    X(cuTensorMapEncodeTiled, int,                                                              \
      (struct tt_cuda_tensor_map *, int, uint32_t, void *, const uint64_t *, const uint64_t *,  \
       const uint32_t *, const uint32_t *, int, int, int, int))                                 \
    X(cuLaunchKernelEx, int, (const struct tt_cuda_launch_config *, void *, void **, void **))  \
    X(cuStreamBeginCapture_v2, int, (void *, int))                                              \
    X(cuStreamEndCapture, int, (void *, void **))                                               \
    X(cuGraphInstantiateWithFlags, int, (void **, void *, unsigned long long))                  \
    X(cuGraphUpload, int, (void *, void *))                                                     \
    X(cuGraphLaunch, int, (void *, void *))                                                     \
    X(cuGraphDestroy, int, (void *))                                                            \
    X(cuGraphExecDestroy, int, (void *))                                                        \
    X(cuEventCreate, int, (void **, unsigned))                                                  \
    X(cuEventRecord, int, (void *, void *))                                                     \
    X(cuEventElapsedTime, int, (float *, void *, void *))

struct tt_cuda {
    TT_CUDA_FUNCTIONS(TT_FUNCTION_MEMBER)
};

/* Loads and initialises the driver. Fails with TT_ENVIRONMENT, also where there is no GPU. */
bool tt_cuda_open(struct tt_cuda *cuda, struct tt_error *error);

/*
 * Whether `result` is success. Otherwise the error names `action`, and is TT_KERNEL if a kernel is
 * at fault, TT_NO_MEMORY, or else TT_ENVIRONMENT.
 */
bool tt_cuda_check(const struct tt_cuda *cuda, int result, const char *action,
                   struct tt_error *error);
