/*
 * What the baseline uses of cuBLASLt and its twin hipBLASLt. Tests hold it against their headers.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* X(our name after LT_, cuBLASLt's, value, hipBLASLt's, value) */
#define BLASLT_CONSTANTS(X)                                                                        \
    X(AS_STORED, CUBLAS_OP_N, 0, HIPBLAS_OP_N, 111)                                                \
    X(TRANSPOSED, CUBLAS_OP_T, 1, HIPBLAS_OP_T, 112)                                               \
    X(COMPUTE_F32, CUBLAS_COMPUTE_32F, 68, HIPBLAS_COMPUTE_32F, 2)                                 \
    X(COMPUTE_TF32, CUBLAS_COMPUTE_32F_FAST_TF32, 77, HIPBLAS_COMPUTE_32F_FAST_TF32, 6)            \
    X(COMPUTE_F64, CUBLAS_COMPUTE_64F, 70, HIPBLAS_COMPUTE_64F, 7)                                 \
    X(COMPUTE_S32, CUBLAS_COMPUTE_32I, 72, HIPBLAS_COMPUTE_32I, 9)                                 \
    X(TRANSPOSE_FIRST, CUBLASLT_MATMUL_DESC_TRANSA, 3, HIPBLASLT_MATMUL_DESC_TRANSA, 0)            \
    X(TRANSPOSE_SECOND, CUBLASLT_MATMUL_DESC_TRANSB, 4, HIPBLASLT_MATMUL_DESC_TRANSB, 1)           \
    X(EPILOGUE, CUBLASLT_MATMUL_DESC_EPILOGUE, 7, HIPBLASLT_MATMUL_DESC_EPILOGUE, 2)               \
    X(BIAS_ADDRESS, CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8, HIPBLASLT_MATMUL_DESC_BIAS_POINTER, 3)   \
    X(BIAS_TYPE, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 26, HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4) \
    X(FIRST_SCALE, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, 17,                                       \
      HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER, 5)                                                    \
    X(SECOND_SCALE, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, 18,                                      \
      HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER, 6)                                                    \
    X(RELU, CUBLASLT_EPILOGUE_RELU, 2, HIPBLASLT_EPILOGUE_RELU, 2)                                 \
    X(BIAS, CUBLASLT_EPILOGUE_BIAS, 4, HIPBLASLT_EPILOGUE_BIAS, 4)                                 \
    X(GELU, CUBLASLT_EPILOGUE_GELU, 32, HIPBLASLT_EPILOGUE_GELU, 32)                               \
    X(BATCH_COUNT, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 5, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 0)  \
    X(BATCH_STRIDE, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 6,                                \
      HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 1)                                             \
    X(WORKSPACE_BYTES, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1,                                \
      HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1)

/* Likewise, but new in ROCm 7, whose predecessor refuses them. */
#define BLASLT_NEWER_CONSTANTS(X)                                                                  \
    X(FIRST_SCALE_MODE, CUBLASLT_MATMUL_DESC_A_SCALE_MODE, 31, HIPBLASLT_MATMUL_DESC_A_SCALE_MODE, \
      31)                                                                                          \
    X(SECOND_SCALE_MODE, CUBLASLT_MATMUL_DESC_B_SCALE_MODE, 32,                                    \
      HIPBLASLT_MATMUL_DESC_B_SCALE_MODE, 32)                                                      \
    X(VECTOR_SCALE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F, 3,                                 \
      HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F, 3)

enum blaslt_constant {
#define X(name, cuda, cuda_value, hip, hip_value) LT_##name,
    BLASLT_CONSTANTS(X) BLASLT_NEWER_CONSTANTS(X)
#undef X
};

/* HIPBLASLT_EPILOGUE_SWISH_EXT, which cuBLASLt and ROCm 6 lack. */
enum { HIPBLASLT_SILU = 65536 };

/* X(our type after TT_, the name after CUDA_R_ and HIP_R_, value) */
#define BLASLT_TYPES(X) \
    X(F16, 16F, 2)      \
    X(BF16, 16BF, 14)   \
    X(TF32, 32F, 0)     \
    X(F32, 32F, 0)      \
    X(F64, 64F, 1)      \
    X(S8, 8I, 3)        \
    X(U8, 8U, 8)        \
    X(S32, 32I, 10)

/* These came with ROCm 6.4, and the next are HIP's alone. */
#define BLASLT_OCP_TYPES(X) X(E4M3, 8F_E4M3, 28) X(E5M2, 8F_E5M2, 29)
#define BLASLT_FNUZ_TYPES(X) X(E4M3FNUZ, 8F_E4M3_FNUZ, 1000) X(E5M2FNUZ, 8F_E5M2_FNUZ, 1001)

/*
 * The size of a result of the heuristic. Each starts with its algorithm, which is all that we use.
 */
enum { CUBLASLT_CANDIDATE_BYTES = 96, HIPBLASLT_CANDIDATE_BYTES = 56 };

/*
 * X(our name, the symbol after cublasLt and hipblasLt, parameters). Each returns 0 for success.
 * Handles are pointers, and device addresses are uint64_t.
 */
#define BLASLT_FUNCTIONS(X)                                                                      \
    X(create, Create, (void **))                                                                 \
    X(operation_create, MatmulDescCreate, (void **, int, int))                                   \
    X(operation_set, MatmulDescSetAttribute, (void *, int, const void *, size_t))                \
    X(operation_destroy, MatmulDescDestroy, (void *))                                            \
    X(layout_create, MatrixLayoutCreate, (void **, int, uint64_t, uint64_t, int64_t))            \
    X(layout_set, MatrixLayoutSetAttribute, (void *, int, const void *, size_t))                 \
    X(layout_destroy, MatrixLayoutDestroy, (void *))                                             \
    X(preference_create, MatmulPreferenceCreate, (void **))                                      \
    X(preference_set, MatmulPreferenceSetAttribute, (void *, int, const void *, size_t))         \
    X(suggest, MatmulAlgoGetHeuristic,                                                           \
      (void *, void *, void *, void *, void *, void *, void *, int, void *, int *))              \
    X(multiply, Matmul,                                                                          \
      (void *, void *, const void *, uint64_t, void *, uint64_t, void *, const void *, uint64_t, \
       void *, uint64_t, void *, const void *, uint64_t, size_t, void *))

typedef size_t cublaslt_get_version(void);
typedef int hipblaslt_get_version(void *, int *);
