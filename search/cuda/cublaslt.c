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

static bool set_transpose(const struct cublaslt *library, int attribute, enum tt_operand operand)
{
    const int32_t value = library->problem.transposed[operand] ? TT_CUBLAS_OP_T : TT_CUBLAS_OP_N;
    return library->api.cublasLtMatmulDescSetAttribute(library->operation, attribute, &value,
                                                       sizeof value) == TT_CUBLAS_STATUS_SUCCESS;
}

static const int element_types[TT_DTYPE_COUNT] = {
    [TT_F16] = TT_CUDA_R_16F, [TT_BF16] = TT_CUDA_R_16BF,    [TT_TF32] = TT_CUDA_R_32F,
    [TT_F32] = TT_CUDA_R_32F, [TT_E4M3] = TT_CUDA_R_8F_E4M3, [TT_E5M2] = TT_CUDA_R_8F_E5M2,
    [TT_S8] = TT_CUDA_R_8I,   [TT_U8] = TT_CUDA_R_8U,        [TT_S32] = TT_CUDA_R_32I,
};

static int compute_type(const struct tt_problem *problem)
{
    if (problem->accumulator == TT_S32)
        return TT_CUBLAS_COMPUTE_32I;
    return problem->dtype[TT_A] == TT_TF32 ? TT_CUBLAS_COMPUTE_32F_FAST_TF32
                                           : TT_CUBLAS_COMPUTE_32F;
}

static bool describe_problem(struct cublaslt *library)
{
    const struct cublaslt_api *api = &library->api;
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        const struct tt_matrix matrix = tt_problem_matrix(&library->problem, operand);
        const int type = element_types[matrix.dtype];
        if (api->cublasLtMatrixLayoutCreate(&library->layouts[operand], type, matrix.columns,
                                            matrix.rows, matrix.ld))
            return false;
    }
    return !api->cublasLtMatmulDescCreate(&library->operation, compute_type(&library->problem),
                                          element_types[library->problem.accumulator]) &&
           set_transpose(library, TT_CUBLASLT_MATMUL_DESC_TRANSA, TT_B) &&
           set_transpose(library, TT_CUBLASLT_MATMUL_DESC_TRANSB, TT_A);
}

struct vendor_offer cublaslt_offer(struct cublaslt *library, const struct tt_problem *problem)
{
    if (tt_problem_equal(&library->problem, problem))
        return library->offer;
    forget_problem(library);
    library->problem = *problem;
    void **layouts = library->layouts;
    if (!describe_problem(library) ||
        library->api.cublasLtMatmulAlgoGetHeuristic(
            library->handle, library->operation, layouts[TT_B], layouts[TT_A], layouts[TT_C],
            layouts[TT_C], library->preference, MAX_CANDIDATES, library->candidates,
            &library->offer.candidates))
        library->offer.candidates = 0;
    return library->offer;
}

bool cublaslt_launch(struct cublaslt *library, int candidate, const struct tt_call *call,
                     void *stream, struct tt_error *error)
{
    const bool integers = library->problem.accumulator == TT_S32;
    const void *alpha = integers ? (const void *)&(const int32_t){1} : &(const float){1};
    const int32_t beta = 0; /* as a float too */
    const uint64_t *addresses = call->operands;
    void **layouts = library->layouts;
    const int status = library->api.cublasLtMatmul(
        library->handle, library->operation, alpha, addresses[TT_B], layouts[TT_B], addresses[TT_A],
        layouts[TT_A], &beta, addresses[TT_C], layouts[TT_C], addresses[TT_C], layouts[TT_C],
        library->candidates[candidate].algorithm, call->workspace, VENDOR_WORKSPACE_BYTES, stream);
    return status == TT_CUBLAS_STATUS_SUCCESS ||
           tt_fail(error, TT_KERNEL, "cublasLtMatmul failed with status %d", status);
}
