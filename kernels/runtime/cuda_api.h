/* What tiletune uses of the CUDA driver API, besides driver_api.h. */
#pragma once

#include "kernels/runtime/library.h"

#include <stdint.h>

/* X(name in cuda.h, value). Here each has the prefix TT_. */
#define TT_CUDA_CONSTANTS(X)                                    \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)         \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)         \
    X(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 120)                  \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)       \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                 \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT8, 0)                         \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT32, 2)                        \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT64, 4)                        \
    X(CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 11)                     \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT16, 1)                        \
    X(CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                         \
    X(CU_TENSOR_MAP_SWIZZLE_NONE, 0)                            \
    X(CU_TENSOR_MAP_SWIZZLE_32B, 1)                             \
    X(CU_TENSOR_MAP_SWIZZLE_64B, 2)                             \
    X(CU_TENSOR_MAP_SWIZZLE_128B, 3)                            \
    X(CU_TENSOR_MAP_L2_PROMOTION_NONE, 0)                       \
    X(CU_TENSOR_MAP_L2_PROMOTION_L2_256B, 3)                    \
    X(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)

enum {
#define X(name, value) TT_##name = (value),
    TT_CUDA_CONSTANTS(X)
#undef X
};

struct tt_cuda_tensor_map {
    alignas(128) uint64_t opaque[16];
};

struct tt_cuda_launch_attribute {
    int id;
    alignas(8) unsigned value[16];
};

struct tt_cuda_launch_config {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct tt_cuda_launch_attribute *attributes;
    unsigned attribute_count;
};

/* X(symbol, result, parameters) */
#define TT_CUDA_FUNCTIONS(X)                                                                    \
    X(cuGetErrorString, int, (int, const char **))                                              \
    X(cuDevicePrimaryCtxRetain, int, (void **, int))                                            \
    X(cuCtxGetCurrent, int, (void **))                                                          \
    X(cuCtxSetCurrent, int, (void *))                                                           \
    X(cuFuncSetAttribute, int, (void *, int, int))                                              \
    X(cuOccupancyMaxActiveClusters, int, (int *, void *, const struct tt_cuda_launch_config *)) \
    X(cuTensorMapEncodeTiled, int,                                                              \
      (struct tt_cuda_tensor_map *, int, uint32_t, void *, const uint64_t *, const uint64_t *,  \
       const uint32_t *, const uint32_t *, int, int, int, int))                                 \
    X(cuLaunchKernelEx, int, (const struct tt_cuda_launch_config *, void *, void **, void **))

struct tt_cuda {
    TT_CUDA_FUNCTIONS(TT_FUNCTION_MEMBER)
};
