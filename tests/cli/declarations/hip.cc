#include "same.hh"

#include "kernels/runtime/driver_api.h"
#include "kernels/runtime/hip_api.h"
#include "search/gpu/blaslt_api.h"
#include "search/hip/rocblas_api.h"

#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__ // overloads of hipMalloc
#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>

#define CONSTANT(name, value) static_assert(name == value);
#define COMMON_CONSTANT(name, cuda, hip, value) CONSTANT(hip, value)
#define ATTRIBUTE(name, cuda, cuda_value, hip, value) CONSTANT(hipDeviceAttribute##hip, value)
#define FUNCTION(name, result, parameters) SAME_FUNCTION(name, #name, result parameters)
#define COMMON_FUNCTION(name, cuda, hip, parameters) SAME_FUNCTION(hip, #hip, int parameters)
#define TYPE(dtype, name, value) CONSTANT(HIP_R_##name, value)

TT_DRIVER_CONSTANTS(COMMON_CONSTANT)
TT_DEVICE_ATTRIBUTES(ATTRIBUTE)
TT_HIP_FUNCTIONS(FUNCTION)
TT_DRIVER_FUNCTIONS(COMMON_FUNCTION)
BLASLT_TYPES(TYPE)
BLASLT_FNUZ_TYPES(TYPE)
#if HIP_VERSION_MAJOR >= 7
BLASLT_OCP_TYPES(TYPE)
#endif

static_assert(HIP_VERSION == HIP_VERSION_MAJOR * TT_HIP_MAJOR + HIP_VERSION_MINOR * TT_HIP_MINOR +
                                 HIP_VERSION_PATCH);
static_assert(sizeof(hipUUID) == 16);
SAME_PLACE(tt_hip_properties, architecture, hipDeviceProp_tR0600, gcnArchName)
SAME_COPY(hip_Memcpy2D)

#ifdef WITH_BLAS
#include <hipblaslt/hipblaslt.h>
#include <rocblas/rocblas.h>

#define LT_CONSTANT(name, cuda, cuda_value, hip, value) CONSTANT(hip, value)
#define LT_FUNCTION(name, symbol, parameters) \
    SAME_FUNCTION(hipblasLt##symbol, "hipblasLt" #symbol, int parameters)

BLASLT_CONSTANTS(LT_CONSTANT)
#if HIPBLASLT_VERSION_MAJOR >= 1
BLASLT_NEWER_CONSTANTS(LT_CONSTANT)
CONSTANT(HIPBLASLT_EPILOGUE_SWISH_EXT, HIPBLASLT_SILU)
#endif
BLASLT_FUNCTIONS(LT_FUNCTION)
SAME_FUNCTION(hipblasLtGetVersion, "hipblasLtGetVersion", hipblaslt_get_version)
static_assert(sizeof(hipblasLtMatmulHeuristicResult_t) == HIPBLASLT_CANDIDATE_BYTES);
static_assert(offsetof(hipblasLtMatmulHeuristicResult_t, algo) == 0);

#undef rocblas_gemm_strided_batched_ex // a macro that lets callers leave out the last arguments
#define ROC_CONSTANT(name, theirs, value) CONSTANT(rocblas_##theirs, value)
#define ROC_TYPE(dtype, name, value) CONSTANT(rocblas_datatype_##name, value)

ROCBLAS_CONSTANTS(ROC_CONSTANT)
ROCBLAS_TYPES(ROC_TYPE)
ROCBLAS_FUNCTIONS(FUNCTION)
#endif

// Some of these are pointers, which a static assertion cannot compare.
#define OWN_CONSTANT(name, hip, value) assert((intptr_t)hip == value);

int main()
{
    TT_HIP_CONSTANTS(OWN_CONSTANT)
}
