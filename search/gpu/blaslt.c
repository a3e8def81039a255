#include "search/gpu/blaslt.h"

#include "search/gpu/blaslt_api.h"

enum { MAX_CANDIDATES = 100 };

/*
 * These libraries are column-major, and a row-major matrix is its own transpose there. So they are
 * asked for C' = B' * A': their first operand is our B, and rows and columns change places.
 */
struct blaslt {
#define X(name, symbol, parameters) TT_FUNCTION_MEMBER(name, int, parameters)
    BLASLT_FUNCTIONS(X)
#undef X
    cublaslt_get_version *cuda_version;
    hipblaslt_get_version *hip_version;

    enum tt_maker maker;
    size_t candidate_bytes;
    int silu; /* 0 if it has none */
    void *handle, *preference, *stream;

    struct tt_problem problem; /* of the last offer */
    void *operation, *layouts[TT_OPERAND_COUNT];
    alignas(8) char candidates[MAX_CANDIDATES * CUBLASLT_CANDIDATE_BYTES];
};

static int number(const struct blaslt *library, enum blaslt_constant constant)
{
    static const int numbers[][2] = {
#define X(name, cuda, cuda_value, hip, hip_value) \
    {[TT_NVIDIA] = (cuda_value), [TT_AMD] = (hip_value)},
        BLASLT_CONSTANTS(X) BLASLT_NEWER_CONSTANTS(X)
#undef X
    };
    return numbers[constant][library->maker];
}

static bool start(struct blaslt *library, const struct vendor_host *host, size_t candidate_bytes)
{
    const uint64_t workspace = VENDOR_WORKSPACE_BYTES;
    library->maker = host->driver->maker;
    library->stream = host->stream;
    library->candidate_bytes = candidate_bytes;
    return !library->create(&library->handle) &&
           !library->preference_create(&library->preference) &&
           !library->preference_set(library->preference, number(library, LT_WORKSPACE_BYTES),
                                    &workspace, sizeof workspace);
}

static void *open_cublaslt(const struct vendor_host *host, char version[VENDOR_VERSION_BYTES])
{
    static const struct tt_symbol symbols[] = {
        {"cublasLtGetVersion", offsetof(struct blaslt, cuda_version)},
#define X(name, symbol, parameters) {"cublasLt" #symbol, offsetof(struct blaslt, name)},
        BLASLT_FUNCTIONS(X)
#undef X
    };
    const char *const usual[] = {"libcublasLt.so.13", "libcublasLt.so.12",
                                 "/usr/local/cuda/lib64/libcublasLt.so.13",
                                 "/usr/local/cuda/lib64/libcublasLt.so.12", nullptr};
    const char *const named[] = {host->file, nullptr};
    g_autofree struct blaslt *library = g_new0(struct blaslt, 1);
    if (!tt_library_open(host->file ? named : usual, symbols, G_N_ELEMENTS(symbols), library,
                         nullptr) ||
        !start(library, host, CUBLASLT_CANDIDATE_BYTES))
        return nullptr;
    const size_t code = library->cuda_version();
    g_snprintf(version, VENDOR_VERSION_BYTES, "%zu.%zu.%zu", code / 10000, code / 100 % 100,
               code % 100);
    return g_steal_pointer(&library);
}

static void *open_hipblaslt(const struct vendor_host *host, char version[VENDOR_VERSION_BYTES])
{
    static const struct tt_symbol symbols[] = {
        {"hipblasLtGetVersion", offsetof(struct blaslt, hip_version)},
#define X(name, symbol, parameters) {"hipblasLt" #symbol, offsetof(struct blaslt, name)},
        BLASLT_FUNCTIONS(X)
#undef X
    };
    enum { MAJOR = 100000 };
    g_autofree struct blaslt *library = g_new0(struct blaslt, 1);
    int code = 0;
    if (!vendor_load_from_rocm(host, "libhipblaslt", 0, symbols, G_N_ELEMENTS(symbols), library) ||
        !start(library, host, HIPBLASLT_CANDIDATE_BYTES) ||
        library->hip_version(library->handle, &code))
        return nullptr;
    library->silu = code >= MAJOR ? HIPBLASLT_SILU : 0;
    g_snprintf(version, VENDOR_VERSION_BYTES, "%d.%d.%d", code / MAJOR, code % MAJOR / 100,
               code % 100);
    return g_steal_pointer(&library);
}

static void forget_problem(struct blaslt *library)
{
    g_clear_pointer(&library->operation, library->operation_destroy);
    for (int i = 0; i < TT_OPERAND_COUNT; i++)
        g_clear_pointer(&library->layouts[i], library->layout_destroy);
}

static bool set_number(const struct blaslt *library, enum blaslt_constant attribute, int32_t value)
{
    return !library->operation_set(library->operation, number(library, attribute), &value,
                                   sizeof value);
}

static bool set_address(const struct blaslt *library, enum blaslt_constant attribute,
                        uint64_t value)
{
    return !library->operation_set(library->operation, number(library, attribute), &value,
                                   sizeof value);
}

static bool set_transpose(const struct blaslt *library, enum blaslt_constant attribute,
                          enum tt_operand operand)
{
    return set_number(
        library, attribute,
        number(library, library->problem.transposed[operand] ? LT_TRANSPOSED : LT_AS_STORED));
}

static const int element_types[TT_DTYPE_COUNT] = {
#define X(dtype, name, value) [TT_##dtype] = (value),
    BLASLT_TYPES(X) BLASLT_OCP_TYPES(X) BLASLT_FNUZ_TYPES(X)
#undef X
};

static enum blaslt_constant compute_type(const struct tt_problem *problem)
{
    if (problem->accumulator == TT_S32)
        return LT_COMPUTE_S32;
    if (problem->accumulator == TT_F64)
        return LT_COMPUTE_F64;
    return problem->dtype[TT_A] == TT_TF32 ? LT_COMPUTE_TF32 : LT_COMPUTE_F32;
}

static bool describe_matrix(struct blaslt *library, enum tt_operand operand)
{
    const struct tt_matrix matrix = tt_problem_matrix(&library->problem, operand);
    const int32_t batch = (int32_t)matrix.batch;
    const int64_t stride = batch > 1 ? matrix.rows * matrix.ld : 0;
    void **layout = &library->layouts[operand];
    return !library->layout_create(layout, element_types[matrix.dtype], matrix.columns, matrix.rows,
                                   matrix.ld) &&
           !library->layout_set(*layout, number(library, LT_BATCH_COUNT), &batch, sizeof batch) &&
           !library->layout_set(*layout, number(library, LT_BATCH_STRIDE), &stride, sizeof stride);
}

enum { VECTOR_SCALES = TT_ROW_SCALE | TT_COLUMN_SCALE };

/* They scale only for fp8: one for each input, or a vector for each. */
static bool has_epilogue(const struct blaslt *library)
{
    const struct tt_problem *problem = &library->problem;
    const uint32_t scales = problem->epilogue & (TT_SCALE | VECTOR_SCALES);
    const bool fp8 = tt_dtype_bits(problem->dtype[TT_A]) == 8 && problem->accumulator == TT_F32;
    return !(problem->epilogue & TT_OUT_SCALE) &&
           (library->silu || !(problem->epilogue & TT_SILU)) &&
           (!scales || (fp8 && (scales == TT_SCALE || scales == VECTOR_SCALES)));
}

static bool point_at_arrays(const struct blaslt *library, const uint64_t arrays[TT_ARRAY_COUNT])
{
    const uint32_t steps = library->problem.epilogue;
    const bool vectors = steps & VECTOR_SCALES;
    if (steps & TT_BIAS && !set_address(library, LT_BIAS_ADDRESS, arrays[TT_ARRAY_BIAS]))
        return false;
    return !(steps & (TT_SCALE | VECTOR_SCALES)) ||
           (set_address(library, LT_FIRST_SCALE,
                        arrays[vectors ? TT_ARRAY_COLUMN_SCALE : TT_ARRAY_SCALE_B]) &&
            set_address(library, LT_SECOND_SCALE,
                        arrays[vectors ? TT_ARRAY_ROW_SCALE : TT_ARRAY_SCALE_A]));
}

static bool describe_epilogue(const struct blaslt *library)
{
    const struct tt_problem *problem = &library->problem;
    const uint32_t steps = problem->epilogue;
    const int fused = (steps & TT_BIAS ? number(library, LT_BIAS) : 0) |
                      (steps & TT_RELU ? number(library, LT_RELU) : 0) |
                      (steps & TT_GELU ? number(library, LT_GELU) : 0) |
                      (steps & TT_SILU ? library->silu : 0);
    if (fused && !set_number(library, LT_EPILOGUE, fused))
        return false;
    if (steps & TT_BIAS && !set_number(library, LT_BIAS_TYPE, element_types[problem->dtype[TT_C]]))
        return false;
    const int mode = number(library, LT_VECTOR_SCALE);
    if (steps & VECTOR_SCALES && !(set_number(library, LT_FIRST_SCALE_MODE, mode) &&
                                   set_number(library, LT_SECOND_SCALE_MODE, mode)))
        return false;
    /* The heuristics look only at whether an address is set, and at its alignment. */
    uint64_t aligned[TT_ARRAY_COUNT];
    for (int i = 0; i < TT_ARRAY_COUNT; i++)
        aligned[i] = 1 << 20;
    return point_at_arrays(library, aligned);
}

static bool describe_problem(struct blaslt *library)
{
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        if (!describe_matrix(library, operand))
            return false;
    }
    return !library->operation_create(&library->operation,
                                      number(library, compute_type(&library->problem)),
                                      element_types[library->problem.accumulator]) &&
           set_transpose(library, LT_TRANSPOSE_FIRST, TT_B) &&
           set_transpose(library, LT_TRANSPOSE_SECOND, TT_A) && describe_epilogue(library);
}

static int offer(void *state, const struct tt_problem *problem)
{
    struct blaslt *library = state;
    forget_problem(library);
    library->problem = *problem;
    void **layouts = library->layouts;
    int count = 0;
    const bool offered =
        has_epilogue(library) && describe_problem(library) &&
        !library->suggest(library->handle, library->operation, layouts[TT_B], layouts[TT_A],
                          layouts[TT_C], layouts[TT_C], library->preference, MAX_CANDIDATES,
                          library->candidates, &count);
    return offered ? count : 0;
}

static bool launch(void *state, int candidate, const struct tt_call *call, struct tt_error *error)
{
    const struct blaslt *library = state;
    if (!point_at_arrays(library, call->arrays))
        return tt_fail(error, TT_KERNEL, "the vendor's library refused the epilogue's arrays");
    const struct vendor_factors factors = vendor_factors(&library->problem, call);
    const uint64_t *addresses = call->operands;
    void *const *layouts = library->layouts;
    const int status = library->multiply(
        library->handle, library->operation, &factors.alpha, addresses[TT_B], layouts[TT_B],
        addresses[TT_A], layouts[TT_A], &factors.beta, addresses[TT_C], layouts[TT_C],
        addresses[TT_C], layouts[TT_C], &library->candidates[candidate * library->candidate_bytes],
        call->workspace, VENDOR_WORKSPACE_BYTES, library->stream);
    return !status ||
           tt_fail(error, TT_KERNEL, "the vendor's library failed with status %d", status);
}

const struct vendor_library cublaslt_library = {
    .name = "cuBLASLt",
    .variable = "TILETUNE_CUBLASLT",
    .wanted = "cuBLASLt 12 or 13",
    .open = open_cublaslt,
    .offer = offer,
    .launch = launch,
};

const struct vendor_library hipblaslt_library = {
    .name = "hipBLASLt",
    .variable = "TILETUNE_HIPBLASLT",
    .wanted = "the hipBLASLt of ROCm 6 or 7",
    .open = open_hipblaslt,
    .offer = offer,
    .launch = launch,
};
