#include "search/cuda/cublaslt.h"

#include "search/cuda/cublaslt_api.h"

enum { MAX_CANDIDATES = 100 };

/*
 * cuBLASLt is column-major, and a row-major matrix is its own transpose there. So it is asked for
 * C' = B' * A': its first operand is our B, and a matrix's rows and columns change places.
 */
struct cublaslt {
    struct cublaslt_api api;
    void *handle, *preference;

    struct tt_problem problem; /* of the last offer */
    void *operation, *layouts[TT_OPERAND_COUNT];
    struct cublaslt_candidate candidates[MAX_CANDIDATES];
    struct vendor_offer offer;
};

static bool load(struct cublaslt_api *api)
{
    static const struct tt_symbol symbols[] = {
#define X(name, result, parameters) {#name, offsetof(struct cublaslt_api, name)},
        CUBLASLT_FUNCTIONS(X)
#undef X
    };
    const char *const usual[] = {"libcublasLt.so.13", "libcublasLt.so.12",
                                 "/usr/local/cuda/lib64/libcublasLt.so.13",
                                 "/usr/local/cuda/lib64/libcublasLt.so.12", NULL};
    const char *const named[] = {g_getenv("TILETUNE_CUBLASLT"), NULL};
    return tt_library_open(named[0] ? named : usual, symbols, G_N_ELEMENTS(symbols), api, NULL);
}

struct cublaslt *cublaslt_open(void)
{
    g_autofree struct cublaslt *library = g_new0(struct cublaslt, 1);
    const struct cublaslt_api *api = &library->api;
    const uint64_t workspace = VENDOR_WORKSPACE_BYTES;
    if (!load(&library->api) || api->cublasLtCreate(&library->handle) ||
        api->cublasLtMatmulPreferenceCreate(&library->preference) ||
        api->cublasLtMatmulPreferenceSetAttribute(library->preference,
                                                  TT_CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                  &workspace, sizeof workspace))
        return NULL;
    const size_t version = api->cublasLtGetVersion();
    g_snprintf(library->offer.library, sizeof library->offer.library, "cuBLASLt %zu.%zu.%zu",
               version / 10000, version / 100 % 100, version % 100);
    return g_steal_pointer(&library);
}

static void forget_problem(struct cublaslt *library)
{
    g_clear_pointer(&library->operation, library->api.cublasLtMatmulDescDestroy);
    for (int i = 0; i < TT_OPERAND_COUNT; i++)
        g_clear_pointer(&library->layouts[i], library->api.cublasLtMatrixLayoutDestroy);
}

static bool set_number(const struct cublaslt *library, int attribute, int32_t value)
{
    return !library->api.cublasLtMatmulDescSetAttribute(library->operation, attribute, &value,
                                                        sizeof value);
}

static bool set_address(const struct cublaslt *library, int attribute, uint64_t value)
{
    return !library->api.cublasLtMatmulDescSetAttribute(library->operation, attribute, &value,
                                                        sizeof value);
}

static bool set_transpose(const struct cublaslt *library, int attribute, enum tt_operand operand)
{
    return set_number(library, attribute,
                      library->problem.transposed[operand] ? TT_CUBLAS_OP_T : TT_CUBLAS_OP_N);
}

static const int element_types[TT_DTYPE_COUNT] = {
    [TT_F16] = TT_CUDA_R_16F, [TT_BF16] = TT_CUDA_R_16BF,    [TT_TF32] = TT_CUDA_R_32F,
    [TT_F32] = TT_CUDA_R_32F, [TT_E4M3] = TT_CUDA_R_8F_E4M3, [TT_E5M2] = TT_CUDA_R_8F_E5M2,
    [TT_S8] = TT_CUDA_R_8I,   [TT_U8] = TT_CUDA_R_8U,        [TT_S32] = TT_CUDA_R_32I,
    [TT_F64] = TT_CUDA_R_64F,
};

/* CUBLAS_COMPUTE_32F keeps all bits of f32 inputs; verification holds it to that. */
static int compute_type(const struct tt_problem *problem)
{
    if (problem->accumulator == TT_S32)
        return TT_CUBLAS_COMPUTE_32I;
    if (problem->accumulator == TT_F64)
        return TT_CUBLAS_COMPUTE_64F;
    return problem->dtype[TT_A] == TT_TF32 ? TT_CUBLAS_COMPUTE_32F_FAST_TF32
                                           : TT_CUBLAS_COMPUTE_32F;
}

static bool describe_matrix(struct cublaslt *library, enum tt_operand operand)
{
    const struct cublaslt_api *api = &library->api;
    const struct tt_matrix matrix = tt_problem_matrix(&library->problem, operand);
    const int32_t batch = (int32_t)matrix.batch;
    const int64_t stride = batch > 1 ? matrix.rows * matrix.ld : 0;
    void **layout = &library->layouts[operand];
    return !api->cublasLtMatrixLayoutCreate(layout, element_types[matrix.dtype], matrix.columns,
                                            matrix.rows, matrix.ld) &&
           !api->cublasLtMatrixLayoutSetAttribute(*layout, TT_CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                                  &batch, sizeof batch) &&
           !api->cublasLtMatrixLayoutSetAttribute(
               *layout, TT_CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride);
}

enum { VECTOR_SCALES = TT_ROW_SCALE | TT_COLUMN_SCALE };

/* It has no SiLU, and scales only for fp8: one for each input, or a vector for each. */
static bool has_epilogue(const struct tt_problem *problem)
{
    const uint32_t scales = problem->epilogue & (TT_SCALE | VECTOR_SCALES);
    const bool fp8 = tt_dtype_bits(problem->dtype[TT_A]) == 8 && problem->accumulator == TT_F32;
    return !(problem->epilogue & (TT_SILU | TT_OUT_SCALE)) &&
           (!scales || (fp8 && (scales == TT_SCALE || scales == VECTOR_SCALES)));
}

static bool point_at_arrays(const struct cublaslt *library, const uint64_t arrays[TT_ARRAY_COUNT])
{
    const uint32_t steps = library->problem.epilogue;
    const bool vectors = steps & VECTOR_SCALES;
    if (steps & TT_BIAS &&
        !set_address(library, TT_CUBLASLT_MATMUL_DESC_BIAS_POINTER, arrays[TT_ARRAY_BIAS]))
        return false;
    return !(steps & (TT_SCALE | VECTOR_SCALES)) ||
           (set_address(library, TT_CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
                        arrays[vectors ? TT_ARRAY_COLUMN_SCALE : TT_ARRAY_SCALE_B]) &&
            set_address(library, TT_CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
                        arrays[vectors ? TT_ARRAY_ROW_SCALE : TT_ARRAY_SCALE_A]));
}

static bool describe_epilogue(const struct cublaslt *library)
{
    const struct tt_problem *problem = &library->problem;
    const uint32_t steps = problem->epilogue;
    const int fused = (steps & TT_BIAS ? TT_CUBLASLT_EPILOGUE_BIAS : 0) |
                      (steps & TT_RELU ? TT_CUBLASLT_EPILOGUE_RELU : 0) |
                      (steps & TT_GELU ? TT_CUBLASLT_EPILOGUE_GELU : 0);
    if (fused && !set_number(library, TT_CUBLASLT_MATMUL_DESC_EPILOGUE, fused))
        return false;
    if (steps & TT_BIAS && !set_number(library, TT_CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE,
                                       element_types[problem->dtype[TT_C]]))
        return false;
    const int mode = TT_CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
    if (steps & VECTOR_SCALES &&
        !(set_number(library, TT_CUBLASLT_MATMUL_DESC_A_SCALE_MODE, mode) &&
          set_number(library, TT_CUBLASLT_MATMUL_DESC_B_SCALE_MODE, mode)))
        return false;
    /* The heuristics look only at whether an address is set, and at its alignment. */
    uint64_t aligned[TT_ARRAY_COUNT];
    for (int i = 0; i < TT_ARRAY_COUNT; i++)
        aligned[i] = 1 << 20;
    return point_at_arrays(library, aligned);
}

static bool describe_problem(struct cublaslt *library)
{
    const struct cublaslt_api *api = &library->api;
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        if (!describe_matrix(library, operand))
            return false;
    }
    return !api->cublasLtMatmulDescCreate(&library->operation, compute_type(&library->problem),
                                          element_types[library->problem.accumulator]) &&
           set_transpose(library, TT_CUBLASLT_MATMUL_DESC_TRANSA, TT_B) &&
           set_transpose(library, TT_CUBLASLT_MATMUL_DESC_TRANSB, TT_A) &&
           describe_epilogue(library);
}

struct vendor_offer cublaslt_offer(struct cublaslt *library, const struct tt_problem *problem)
{
    if (tt_problem_equal(&library->problem, problem))
        return library->offer;
    forget_problem(library);
    library->problem = *problem;
    void **layouts = library->layouts;
    if (!has_epilogue(problem) || !describe_problem(library) ||
        library->api.cublasLtMatmulAlgoGetHeuristic(
            library->handle, library->operation, layouts[TT_B], layouts[TT_A], layouts[TT_C],
            layouts[TT_C], library->preference, MAX_CANDIDATES, library->candidates,
            &library->offer.candidates))
        library->offer.candidates = 0;
    return library->offer;
}

/* Alpha and beta have the accumulator's type. */
union factor {
    int32_t s32;
    float f32;
    double f64;
};

static union factor factor_of(double value, enum tt_dtype dtype)
{
    if (dtype == TT_S32)
        return (union factor){.s32 = (int32_t)value};
    return dtype == TT_F64 ? (union factor){.f64 = value} : (union factor){.f32 = (float)value};
}

bool cublaslt_launch(struct cublaslt *library, int candidate, const struct tt_call *call,
                     void *stream, struct tt_error *error)
{
    const uint32_t steps = library->problem.epilogue;
    const enum tt_dtype dtype = library->problem.accumulator;
    const union factor alpha = factor_of(steps & TT_ALPHA ? call->alpha : 1, dtype);
    const union factor beta = factor_of(steps & TT_BETA ? call->beta : 0, dtype);
    if (!point_at_arrays(library, call->arrays))
        return tt_fail(error, TT_KERNEL, "cuBLASLt refused the epilogue's arrays");
    const uint64_t *addresses = call->operands;
    void **layouts = library->layouts;
    const int status = library->api.cublasLtMatmul(
        library->handle, library->operation, &alpha, addresses[TT_B], layouts[TT_B],
        addresses[TT_A], layouts[TT_A], &beta, addresses[TT_C], layouts[TT_C], addresses[TT_C],
        layouts[TT_C], library->candidates[candidate].algorithm, call->workspace,
        VENDOR_WORKSPACE_BYTES, stream);
    return status == TT_CUBLAS_STATUS_SUCCESS ||
           tt_fail(error, TT_KERNEL, "cublasLtMatmul failed with status %d", status);
}
