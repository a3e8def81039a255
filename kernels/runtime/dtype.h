/* Element types. */
#pragma once

/*
 * X(enumerator, name, bits, bits of significand with the hidden one; 0 for integers)
 *
 * Databases store a type by its position here: append only.
 */
#define TT_DTYPES(X)                 \
    X(TT_F16, "f16", 16, 11)         \
    X(TT_BF16, "bf16", 16, 8)        \
    X(TT_TF32, "tf32", 32, 11)       \
    X(TT_F32, "f32", 32, 24)         \
    X(TT_F64, "f64", 64, 53)         \
    X(TT_E4M3, "e4m3", 8, 4)         \
    X(TT_E5M2, "e5m2", 8, 3)         \
    X(TT_E4M3FNUZ, "e4m3fnuz", 8, 4) \
    X(TT_E5M2FNUZ, "e5m2fnuz", 8, 3) \
    X(TT_S8, "s8", 8, 0)             \
    X(TT_U8, "u8", 8, 0)             \
    X(TT_S4, "s4", 4, 0)             \
    X(TT_U4, "u4", 4, 0)             \
    X(TT_B1, "b1", 1, 0)             \
    X(TT_S32, "s32", 32, 0)

enum tt_dtype {
#define X(id, name, bits, precision) id,
    TT_DTYPES(X)
#undef X
        TT_DTYPE_COUNT
};

const char *tt_dtype_name(enum tt_dtype dtype);
int tt_dtype_bits(enum tt_dtype dtype);

/* Significant bits of a floating-point type; 0 for an integer type. */
int tt_dtype_precision(enum tt_dtype dtype);

/* AMD's first 8-bit floats: the exponent's bias is one more than usual, and -0 is the NaN. */
static inline bool tt_dtype_is_fnuz(enum tt_dtype dtype)
{
    return dtype == TT_E4M3FNUZ || dtype == TT_E5M2FNUZ;
}

/* Reads our names and PyTorch's ("float16", "torch.bfloat16"), in any letter case. */
bool tt_dtype_parse(const char *text, enum tt_dtype *dtype);

/* The accumulator and the output that an input type has unless the user names others. */
enum tt_dtype tt_dtype_default_accumulator(enum tt_dtype input);
enum tt_dtype tt_dtype_default_output(enum tt_dtype input);
