#include "same.hh"

#include "kernels/runtime/cuda_api.h"
#include "kernels/runtime/driver_api.h"
#include "search/gpu/blaslt_api.h"

#include <cublasLt.h>
#include <cuda.h>

// Its second version came only with CUDA 12.8, and is called the same.
#undef cuEventElapsedTime
decltype(cuEventElapsedTime_v2) cuEventElapsedTime;

#define CONSTANT(name, value) static_assert(name == value);
#define COMMON_CONSTANT(name, cuda, hip, value) CONSTANT(cuda, value)
#define ATTRIBUTE(name, cuda, value, hip, hip_value) CONSTANT(CU_DEVICE_ATTRIBUTE_##cuda, value)
#define FUNCTION(name, result, parameters) SAME_FUNCTION(name, #name, result parameters)
#define COMMON_FUNCTION(name, cuda, hip, parameters) SAME_FUNCTION(cuda, #cuda, int parameters)

TT_CUDA_CONSTANTS(CONSTANT)
TT_DRIVER_CONSTANTS(COMMON_CONSTANT)
TT_DEVICE_ATTRIBUTES(ATTRIBUTE)
TT_CUDA_FUNCTIONS(FUNCTION)
TT_DRIVER_FUNCTIONS(COMMON_FUNCTION)

static_assert(alignof(tt_cuda_tensor_map) % alignof(CUtensorMap) == 0);
static_assert(sizeof(tt_cuda_launch_attribute) == sizeof(CUlaunchAttribute));
SAME_PLACE(tt_cuda_launch_attribute, value[0], CUlaunchAttribute,
           value.programmaticStreamSerializationAllowed)
SAME_PLACE(tt_cuda_launch_attribute, value[2], CUlaunchAttribute, value.clusterDim.z)
SAME_PLACE(tt_cuda_launch_config, block, CUlaunchConfig, blockDimX)
SAME_PLACE(tt_cuda_launch_config, shared_bytes, CUlaunchConfig, sharedMemBytes)
SAME_PLACE(tt_cuda_launch_config, stream, CUlaunchConfig, hStream)
SAME_PLACE(tt_cuda_launch_config, attributes, CUlaunchConfig, attrs)
SAME_PLACE(tt_cuda_launch_config, attribute_count, CUlaunchConfig, numAttrs)
SAME_COPY(CUDA_MEMCPY2D)

#define LT_CONSTANT(name, cuda, value, hip, hip_value) CONSTANT(cuda, value)
#define LT_TYPE(dtype, name, value) CONSTANT(CUDA_R_##name, value)
#define LT_FUNCTION(name, symbol, parameters) \
    SAME_FUNCTION(cublasLt##symbol, "cublasLt" #symbol, int parameters)

BLASLT_CONSTANTS(LT_CONSTANT)
BLASLT_NEWER_CONSTANTS(LT_CONSTANT)
BLASLT_TYPES(LT_TYPE)
BLASLT_OCP_TYPES(LT_TYPE)
BLASLT_FUNCTIONS(LT_FUNCTION)
SAME_FUNCTION(cublasLtGetVersion, "cublasLtGetVersion", cublaslt_get_version)
static_assert(sizeof(cublasLtMatmulHeuristicResult_t) == CUBLASLT_CANDIDATE_BYTES);
static_assert(offsetof(cublasLtMatmulHeuristicResult_t, algo) == 0);

int main()
{
}
