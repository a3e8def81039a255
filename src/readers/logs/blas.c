#include "src/readers/logs/blas.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name;
    enum tt_dtype dtype;
} types[] = {
    /* cuBLASLt */
    {"R_16BF", TT_BF16},
    {"R_16F", TT_F16},
    {"R_32F", TT_F32},
    {"R_64F", TT_F64},
    {"R_8F_E4M3", TT_E4M3},
    {"R_8F_E5M2", TT_E5M2},
    {"R_8I", TT_S8},
    {"R_8U", TT_U8},
    {"R_32I", TT_S32},
    {"COMPUTE_32F", TT_F32},
    {"COMPUTE_32F_PEDANTIC", TT_F32},
    {"COMPUTE_32F_FAST_TF32", TT_TF32},
    {"COMPUTE_16F", TT_F16},
    {"COMPUTE_16F_PEDANTIC", TT_F16},
    {"COMPUTE_64F", TT_F64},
    {"COMPUTE_64F_PEDANTIC", TT_F64},
    {"COMPUTE_32I", TT_S32},
    {"COMPUTE_32I_PEDANTIC", TT_S32},
    /* hipBLASLt and rocBLAS */
    {"bf16_r", TT_BF16},
    {"f16_r", TT_F16},
    {"f32_r", TT_F32},
    {"xf32_r", TT_TF32},
    {"f64_r", TT_F64},
    {"f8_r", TT_E4M3},
    {"bf8_r", TT_E5M2},
    {"f8_fnuz_r", TT_E4M3FNUZ},
    {"bf8_fnuz_r", TT_E5M2FNUZ},
    {"i8_r", TT_S8},
    {"i32_r", TT_S32},
    {"h", TT_F16},
    {"s", TT_F32},
    {"d", TT_F64},
};

struct blas_call blas_call_new(void)
{
    const struct blas_matrix matrix = {.ld = BLAS_UNSTATED, .stride = BLAS_UNSTATED};
    return (struct blas_call){
        .batch = 1, .a = matrix, .b = matrix, .c = matrix, .d = matrix, .count = 1};
}

void blas_call_exclude(struct blas_call *call, const char *format, ...)
{
    if (*call->obstacle)
        return;
    va_list args;
    va_start(args, format);
    g_vsnprintf(call->obstacle, sizeof call->obstacle, format, args);
    va_end(args);
}

static bool is_complex(const char *name)
{
    return g_str_has_prefix(name, "C_") || g_str_has_suffix(name, "_c") ||
           strstr(name, "complex") || strcmp(name, "c") == 0 || strcmp(name, "z") == 0;
}

enum tt_dtype blas_call_type(struct blas_call *call, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (strcmp(name, types[i].name) == 0)
            return types[i].dtype;
    }
    enum tt_dtype dtype = TT_F32;
    if (is_complex(name))
        blas_call_exclude(call, "complex types");
    else if (!tt_dtype_parse(name, &dtype))
        blas_call_exclude(call, "the type %s", name);
    return dtype;
}

static uint32_t scaling_step(struct blas_call *call, enum blas_scaling scaling, uint32_t vector)
{
    if (scaling == BLAS_BLOCKS)
        blas_call_exclude(call, "block scales");
    return scaling == BLAS_SCALAR ? TT_SCALE : scaling == BLAS_VECTOR ? vector : 0;
}

static uint32_t epilogue_of(struct blas_call *call)
{
    const struct blas_matrix *c = &call->c, *d = &call->d;
    if ((call->epilogue & TT_BETA) && (c->dtype != d->dtype || c->ld != d->ld || c->scaling))
        blas_call_exclude(call, "beta with a C that is stored unlike the result");
    if (d->scaling > BLAS_SCALAR)
        blas_call_exclude(call, "block scales");
    return call->epilogue | scaling_step(call, call->a.scaling, TT_COLUMN_SCALE) |
           scaling_step(call, call->b.scaling, TT_ROW_SCALE) | (d->scaling ? TT_OUT_SCALE : 0);
}

static enum tt_dtype input_type(struct blas_call *call, enum tt_dtype stored)
{
    if (stored == TT_S32)
        blas_call_exclude(call, "32-bit integer inputs");
    return stored == TT_F32 && call->compute == TT_TF32 ? TT_TF32 : stored;
}

static bool apply_strides(struct blas_call *call, const struct blas_matrix *logged,
                          struct tt_problem *problem, enum tt_operand operand,
                          struct tt_error *error)
{
    const struct tt_matrix dense = tt_problem_matrix(problem, operand);
    /* Nothing steps over a single row, so libraries accept any stride for it. */
    if (logged->ld > 0 && logged->ld < dense.columns && dense.rows > 1) {
        return tt_fail(error, TT_BAD_INPUT,
                       "the call is invalid: a leading dimension is %" PRId64
                       ", but its matrix has columns of %" PRId64 "; remove the line",
                       logged->ld, dense.columns);
    }
    problem->ld[operand] = MAX(logged->ld, dense.columns);
    if (call->batch > 1 && logged->stride != BLAS_UNSTATED &&
        logged->stride != dense.rows * problem->ld[operand])
        blas_call_exclude(call, "batches whose matrices are shared, interleaved or spaced apart");
    return true;
}

bool blas_call_convert(struct blas_call *call, struct tt_problem *problem, struct tt_error *error)
{
    if (call->m == 0 || call->n == 0 || call->k == 0 || call->batch == 0)
        blas_call_exclude(call, "empty products");
    if (*call->obstacle)
        return true;
    const char layout[] = {call->b.transposed ? 't' : 'n', call->a.transposed ? 't' : 'n', '\0'};
    *problem = tt_problem_dense(call->n, call->m, call->k, input_type(call, call->b.dtype), layout);
    problem->dtype[TT_B] = input_type(call, call->a.dtype);
    problem->dtype[TT_C] = call->d.dtype;
    problem->accumulator = call->compute == TT_TF32 ? TT_F32 : call->compute;
    problem->batch = call->batch;
    problem->epilogue = epilogue_of(call);
    return apply_strides(call, &call->b, problem, TT_A, error) &&
           apply_strides(call, &call->a, problem, TT_B, error) &&
           apply_strides(call, &call->d, problem, TT_C, error);
}
