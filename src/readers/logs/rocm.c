#include "src/readers/logs/rocm.h"

#include <string.h>

void rocm_add(struct pairs *pairs, const char *key, const char *value)
{
    static const char *const spellings[][2] = {
        {"M", "m"},
        {"sizem", "m"},
        {"N", "n"},
        {"sizen", "n"},
        {"K", "k"},
        {"sizek", "k"},
        {"transposeA", "transA"},
        {"transposeB", "transB"},
        {"batch", "batch_count"},
        {"f", "function"},
        {"r", "precision"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (*key == *spellings[i][0] && strcmp(key, spellings[i][0]) == 0)
            key = spellings[i][1];
    }
    pairs_add(pairs, key, value);
}

static bool is_product(const char *function)
{
    static const char *const products[] = {
        "matmul",
        "gemm",
        "gemm_ex",
        "gemm_batched",
        "gemm_batched_ex",
        "gemm_strided_batched",
        "gemm_strided_batched_ex",
        nullptr,
    };
    return g_strv_contains(products, function);
}

/* Excludes what is no product. "rocblas_sgemm" also has a type, whose letter goes to `letter`. */
static void read_function(struct blas_call *call, const struct pairs *pairs, char *letter)
{
    const char *name = pairs_text(pairs, "rocblas_function", pairs_text(pairs, "function", "gemm"));
    if (g_str_has_prefix(name, "rocblas_"))
        name += strlen("rocblas_");
    if (*name && strchr("hsdcz", *name) && is_product(name + 1))
        *letter = *name;
    else if (!is_product(name))
        blas_call_exclude(call, "the function %s", name);
}

static enum blas_scaling scaling_of(const struct pairs *pairs, const char *key)
{
    const char *mode = pairs_text(pairs, key, "");
    if (!pairs_flag(pairs, key))
        return BLAS_UNSCALED;
    if (!*mode || strcmp(mode, "1") == 0 || g_ascii_strcasecmp(mode, "true") == 0)
        return BLAS_SCALAR;
    return strcmp(mode, "2") == 0 ? BLAS_VECTOR : BLAS_BLOCKS;
}

struct matrix_keys {
    const char *type, *ld, *stride, *scale;
};

/* Overwrites what the line states. */
static void read_matrix(struct blas_call *call, const struct pairs *pairs, struct matrix_keys keys,
                        const char *precision, struct blas_matrix *matrix)
{
    matrix->dtype = blas_call_type(call, pairs_text(pairs, keys.type, precision));
    matrix->ld = pairs_number(pairs, keys.ld, TT_MAX_DIMENSION, matrix->ld);
    matrix->stride = pairs_number(pairs, keys.stride, INT64_MAX, matrix->stride);
    matrix->scaling = scaling_of(pairs, keys.scale);
}

static void read_matrices(struct blas_call *call, const struct pairs *pairs, const char *precision)
{
    read_matrix(call, pairs, (struct matrix_keys){"a_type", "lda", "stride_a", "scaleA"}, precision,
                &call->a);
    read_matrix(call, pairs, (struct matrix_keys){"b_type", "ldb", "stride_b", "scaleB"}, precision,
                &call->b);
    read_matrix(call, pairs, (struct matrix_keys){"c_type", "ldc", "stride_c", "scaleC"}, precision,
                &call->c);
    call->d = call->c; /* gemm works in place, and names no D */
    read_matrix(call, pairs, (struct matrix_keys){"d_type", "ldd", "stride_d", "scaleD"},
                pairs_text(pairs, "c_type", precision), &call->d);
    call->a.transposed = pairs_transposed(pairs, "transA");
    call->b.transposed = pairs_transposed(pairs, "transB");
}

static void read_compute(struct blas_call *call, const struct pairs *pairs,
                         enum rocm_library library)
{
    const char *name = pairs_text(pairs, "compute_type", nullptr);
    if (name)
        call->compute = blas_call_type(call, g_str_has_prefix(name, "c_") ? name + 2 : name);
    else if (library == ROCM_ROCBLAS && call->a.dtype == TT_F16)
        call->compute = TT_F16; /* hgemm */
    else
        call->compute = tt_dtype_default_accumulator(call->a.dtype);
    if (call->compute == TT_F32 && pairs_flag(pairs, "math_mode"))
        call->compute = TT_TF32;
}

static uint32_t activation_of(struct blas_call *call, const struct pairs *pairs)
{
    const char *name = pairs_text(pairs, "activation_type", "none");
    if (strcmp(name, "relu") == 0)
        return TT_RELU;
    if (strcmp(name, "gelu") == 0)
        return TT_GELU;
    if (strcmp(name, "swish") == 0 || strcmp(name, "silu") == 0)
        return TT_SILU;
    if (strcmp(name, "none") != 0)
        blas_call_exclude(call, "the activation %s", name);
    return 0;
}

static uint32_t epilogue_of(struct blas_call *call, const struct pairs *pairs)
{
    return (pairs_factor(pairs, "alpha", 1) ? TT_ALPHA : 0) |
           (pairs_flag(pairs, "scaleAlpha_vector") ? TT_COLUMN_SCALE : 0) |
           (pairs_factor(pairs, "beta", 0) ? TT_BETA : 0) |
           (pairs_flag(pairs, "bias_vector") ? TT_BIAS : 0) | activation_of(call, pairs);
}

static void exclude_by_flags(struct blas_call *call, const struct pairs *pairs)
{
    static const struct {
        const char *flag, *obstacle;
    } flags[] = {
        {"grouped_gemm", "grouped products"},
        {"gradient", "gradient epilogues"},
        {"use_e", "the result before its activation as a second output"},
        {"amaxD", "the result's maximum as a second output"},
        {"swizzleA", "preshuffled inputs"},
        {"swizzleB", "preshuffled inputs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (pairs_flag(pairs, flags[i].flag))
            blas_call_exclude(call, "%s", flags[i].obstacle);
    }
}

bool rocm_read(const struct pairs *pairs, enum rocm_library library, struct blas_call *call)
{
    char precision[] = {library == ROCM_HIPBLASLT ? 'h' : 's', '\0'};
    call->count = pairs_number(pairs, "call_count", INT64_MAX, 1);
    call->count = MAX(call->count, 1); /* a line that is there names its call once */
    read_function(call, pairs, precision);
    exclude_by_flags(call, pairs);
    if (!*call->obstacle) {
        call->m = pairs_number(pairs, "m", TT_MAX_DIMENSION, PAIRS_REQUIRED);
        call->n = pairs_number(pairs, "n", TT_MAX_DIMENSION, PAIRS_REQUIRED);
        call->k = pairs_number(pairs, "k", TT_MAX_DIMENSION, PAIRS_REQUIRED);
        call->batch = pairs_number(pairs, "batch_count", TT_MAX_DIMENSION, 1);
        read_matrices(call, pairs, pairs_text(pairs, "precision", precision));
        read_compute(call, pairs, library);
        call->epilogue = epilogue_of(call, pairs);
    }
    return pairs->error->status == TT_OK;
}
