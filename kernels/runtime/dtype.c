#include "kernels/runtime/dtype.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    int bits, precision;
} dtypes[] = {
#define X(id, name, bits, precision) [id] = {name, bits, precision},
    TT_DTYPES(X)
#undef X
};

static const struct {
    const char *name;
    enum tt_dtype dtype;
} aliases[] = {
    {"fp16", TT_F16},
    {"float16", TT_F16},
    {"half", TT_F16},
    {"bfloat16", TT_BF16},
    {"fp32", TT_F32},
    {"float32", TT_F32},
    {"float", TT_F32},
    {"fp64", TT_F64},
    {"float64", TT_F64},
    {"double", TT_F64},
    {"fp8", TT_E4M3},
    {"float8_e4m3fn", TT_E4M3},
    {"float8_e5m2", TT_E5M2},
    {"float8_e4m3fnuz", TT_E4M3FNUZ},
    {"float8_e5m2fnuz", TT_E5M2FNUZ},
    {"int8", TT_S8},
    {"uint8", TT_U8},
    {"int4", TT_S4},
    {"uint4", TT_U4},
    {"int32", TT_S32},
};

const char *tt_dtype_name(enum tt_dtype dtype)
{
    return dtypes[dtype].name;
}

int tt_dtype_bits(enum tt_dtype dtype)
{
    return dtypes[dtype].bits;
}

int tt_dtype_precision(enum tt_dtype dtype)
{
    return dtypes[dtype].precision;
}

bool tt_dtype_parse(const char *text, enum tt_dtype *dtype)
{
    static const char torch[] = "torch.";
    if (strncasecmp(text, torch, strlen(torch)) == 0)
        text += strlen(torch);
    for (enum tt_dtype each = 0; each < TT_DTYPE_COUNT; each++) {
        if (strcasecmp(text, dtypes[each].name) == 0) {
            *dtype = each;
            return true;
        }
    }
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++) {
        if (strcasecmp(text, aliases[i].name) == 0) {
            *dtype = aliases[i].dtype;
            return true;
        }
    }
    return false;
}

enum tt_dtype tt_dtype_default_accumulator(enum tt_dtype input)
{
    if (tt_dtype_precision(input) == 0)
        return TT_S32;
    return input == TT_F64 ? TT_F64 : TT_F32;
}

enum tt_dtype tt_dtype_default_output(enum tt_dtype input)
{
    if (tt_dtype_precision(input) == 0)
        return TT_S32;
    if (input == TT_TF32)
        return TT_F32;
    return tt_dtype_bits(input) == 8 ? TT_BF16 : input;
}
