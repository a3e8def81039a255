/* What the baseline uses of rocBLAS. A test holds it against the headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* X(our name after ROCBLAS_, the name after rocblas_, value) */
#define ROCBLAS_CONSTANTS(X)                \
    X(AS_STORED, operation_none, 111)       \
    X(TRANSPOSED, operation_transpose, 112) \
    X(ITS_OWN_CHOICE, gemm_algo_standard, 0)

enum {
#define X(name, theirs, value) ROCBLAS_##name = (value),
    ROCBLAS_CONSTANTS(X)
#undef X
};

/* X(our type after TT_, the name after rocblas_datatype_, value) */
#define ROCBLAS_TYPES(X) \
    X(F16, f16_r, 150)   \
    X(BF16, bf16_r, 168) \
    X(F32, f32_r, 151)   \
    X(F64, f64_r, 152)   \
    X(S8, i8_r, 160)     \
    X(S32, i32_r, 162)

/* An address, a type, a leading dimension and the stride of a batch. */
#define ROCBLAS_MATRIX uint64_t, int, int, int64_t

/* X(symbol, result, parameters). A result of 0 is success. */
#define ROCBLAS_FUNCTIONS(X)                                                          \
    X(rocblas_get_version_string, int, (char *, size_t))                              \
    X(rocblas_create_handle, int, (void **))                                          \
    X(rocblas_set_stream, int, (void *, void *))                                      \
    X(rocblas_set_workspace, int, (void *, uint64_t, size_t))                         \
    X(rocblas_gemm_strided_batched_ex, int,                                           \
      (void *, int, int, int, int, int, const void *, ROCBLAS_MATRIX, ROCBLAS_MATRIX, \
       const void *, ROCBLAS_MATRIX, ROCBLAS_MATRIX, int, int, int, int32_t, uint32_t))
