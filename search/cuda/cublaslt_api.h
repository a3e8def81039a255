/* The part of cuBLASLt that the baseline uses. A test holds it against cublasLt.h. */
#pragma once

#include "kernels/runtime/library.h"

#include <stdint.h>

/* X(name in the headers, value). Here each has the prefix TT_. */
#define CUBLASLT_CONSTANTS(X)                         \
    X(CUBLAS_STATUS_SUCCESS, 0)                       \
    X(CUBLAS_OP_N, 0)                                 \
    X(CUBLAS_OP_T, 1)                                 \
    X(CUBLAS_COMPUTE_32F, 68)                         \
    X(CUBLAS_COMPUTE_32F_FAST_TF32, 77)               \
    X(CUBLAS_COMPUTE_64F, 70)                         \
    X(CUBLAS_COMPUTE_32I, 72)                         \
    X(CUDA_R_32I, 10)                                 \
    X(CUDA_R_8I, 3)                                   \
    X(CUDA_R_8U, 8)                                   \
    X(CUDA_R_8F_E4M3, 28)                             \
    X(CUDA_R_8F_E5M2, 29)                             \
    X(CUDA_R_32F, 0)                                  \
    X(CUDA_R_64F, 1)                                  \
    X(CUDA_R_16F, 2)                                  \
    X(CUDA_R_16BF, 14)                                \
    X(CUBLASLT_MATMUL_DESC_TRANSA, 3)                 \
    X(CUBLASLT_MATMUL_DESC_TRANSB, 4)                 \
    X(CUBLASLT_MATMUL_DESC_EPILOGUE, 7)               \
    X(CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8)           \
    X(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, 17)       \
    X(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, 18)       \
    X(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 26)        \
    X(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, 31)          \
    X(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, 32)          \
    X(CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F, 3)  \
    X(CUBLASLT_EPILOGUE_RELU, 2)                      \
    X(CUBLASLT_EPILOGUE_BIAS, 4)                      \
    X(CUBLASLT_EPILOGUE_GELU, 32)                     \
    X(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 5)          \
    X(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 6) \
    X(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1)

enum {
#define X(name, value) TT_##name = (value),
    CUBLASLT_CONSTANTS(X)
#undef X
};

struct cublaslt_candidate {
    uint64_t algorithm[8];
    size_t workspace_bytes;
    int state;
    float waves;
    int reserved[4];
};

/* X(symbol, result, parameters). Handles are pointers, and device addresses are uint64_t. */
#define CUBLASLT_FUNCTIONS(X)                                                                    \
    X(cublasLtGetVersion, size_t, (void))                                                        \
    X(cublasLtCreate, int, (void **))                                                            \
    X(cublasLtMatmulDescCreate, int, (void **, int, int))                                        \
    X(cublasLtMatmulDescSetAttribute, int, (void *, int, const void *, size_t))                  \
    X(cublasLtMatmulDescDestroy, int, (void *))                                                  \
    X(cublasLtMatrixLayoutCreate, int, (void **, int, uint64_t, uint64_t, int64_t))              \
    X(cublasLtMatrixLayoutSetAttribute, int, (void *, int, const void *, size_t))                \
    X(cublasLtMatrixLayoutDestroy, int, (void *))                                                \
    X(cublasLtMatmulPreferenceCreate, int, (void **))                                            \
    X(cublasLtMatmulPreferenceSetAttribute, int, (void *, int, const void *, size_t))            \
    X(cublasLtMatmulAlgoGetHeuristic, int,                                                       \
      (void *, void *, void *, void *, void *, void *, void *, int, struct cublaslt_candidate *, \
       int *))                                                                                   \
    X(cublasLtMatmul, int,                                                                       \
      (void *, void *, const void *, uint64_t, void *, uint64_t, void *, const void *, uint64_t, \
       void *, uint64_t, void *, const void *, uint64_t, size_t, void *))

struct cublaslt_api {
    CUBLASLT_FUNCTIONS(TT_FUNCTION_MEMBER)
};
