#include "search/hip/rocblas.h"

#include "search/hip/rocblas_api.h"

struct rocblas {
    ROCBLAS_FUNCTIONS(TT_FUNCTION_MEMBER)
    void *handle;
    struct tt_problem problem; /* of the last offer */
};

/* 0 for a type that it lacks. */
static const int types[TT_DTYPE_COUNT] = {
#define X(dtype, name, value) [TT_##dtype] = (value),
    ROCBLAS_TYPES(X)
#undef X
};

/* It gets one workspace for good, since it may not allocate or free while a graph is captured. */
static void *open_rocblas(const struct vendor_host *host, char version[VENDOR_VERSION_BYTES])
{
    static const struct tt_symbol symbols[] = {
#define X(name, result, parameters) {#name, offsetof(struct rocblas, name)},
        ROCBLAS_FUNCTIONS(X)
#undef X
    };
    struct rocblas library = {};
    uint64_t workspace = 0;
    char full_version[256];
    if (!vendor_load_from_rocm(host, "librocblas", 4, symbols, G_N_ELEMENTS(symbols), &library) ||
        library.rocblas_get_version_string(full_version, sizeof full_version) ||
        library.rocblas_create_handle(&library.handle) ||
        library.rocblas_set_stream(library.handle, host->stream) ||
        host->driver->memory_allocate(&workspace, VENDOR_WORKSPACE_BYTES) ||
        library.rocblas_set_workspace(library.handle, workspace, VENDOR_WORKSPACE_BYTES))
        return nullptr;
    g_auto(GStrv) parts = g_strsplit(full_version, ".", 4);
    if (g_strv_length(parts) == 4)
        g_clear_pointer(&parts[3], g_free); /* a commit's hash */
    g_autofree char *numbers = g_strjoinv(".", parts);
    g_strlcpy(version, numbers, VENDOR_VERSION_BYTES);
    return g_memdup2(&library, sizeof library);
}

static int offer(void *state, const struct tt_problem *problem)
{
    ((struct rocblas *)state)->problem = *problem;
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        if (!types[problem->dtype[operand]] || problem->ld[operand] > INT32_MAX)
            return 0;
    }
    const enum tt_dtype *dtypes = problem->dtype;
    return dtypes[TT_A] == dtypes[TT_B] &&
           (dtypes[TT_C] == dtypes[TT_A] || dtypes[TT_C] == problem->accumulator) &&
           !(problem->epilogue & ~(uint32_t)(TT_ALPHA | TT_BETA));
}

static int64_t batch_stride(const struct tt_problem *problem, enum tt_operand operand)
{
    return tt_problem_matrix(problem, operand).rows * problem->ld[operand];
}

#define OPERATION(operand) (problem->transposed[operand] ? ROCBLAS_TRANSPOSED : ROCBLAS_AS_STORED)
#define MATRIX(operand)                                                                 \
    call->operands[operand], types[problem->dtype[operand]], (int)problem->ld[operand], \
        batch_stride(problem, operand)

/* It is column-major, so A and B change places, as in blaslt.c. */
static bool launch(void *state, [[maybe_unused]] int candidate, const struct tt_call *call,
                   struct tt_error *error)
{
    const struct rocblas *library = state;
    const struct tt_problem *problem = &library->problem;
    const struct vendor_factors factors = vendor_factors(problem, call);
    const int status = library->rocblas_gemm_strided_batched_ex(
        library->handle, OPERATION(TT_B), OPERATION(TT_A), (int)problem->n, (int)problem->m,
        (int)problem->k, &factors.alpha, MATRIX(TT_B), MATRIX(TT_A), &factors.beta, MATRIX(TT_C),
        MATRIX(TT_C), (int)problem->batch, types[problem->accumulator], ROCBLAS_ITS_OWN_CHOICE, 0,
        0);
    return !status || tt_fail(error, TT_KERNEL, "rocBLAS failed with status %d", status);
}

const struct vendor_library rocblas_library = {
    .name = "rocBLAS",
    .variable = "TILETUNE_ROCBLAS",
    .wanted = "the rocBLAS of ROCm 6 or 7",
    .open = open_rocblas,
    .offer = offer,
    .launch = launch,
};
