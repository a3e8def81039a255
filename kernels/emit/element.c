#include "kernels/emit/element.h"

/* An 8-bit float is the top of an f16, but that e4m3's exponent lacks the top bit. */
enum { SIGN = 0x80, E4M3_SHIFT = 7, E5M2_SHIFT = 8, E4M3_BIAS_FACTOR = 256, E4M3_NAN = 0x7f };

ir_type element_type(struct ir *ir, enum tt_dtype dtype)
{
    switch (dtype) {
    case TT_F16:
        return LLVMHalfTypeInContext(ir->context);
    case TT_BF16:
        return LLVMBFloatTypeInContext(ir->context);
    case TT_TF32:
    case TT_F32:
        return ir->f32;
    case TT_F64:
        return ir->f64;
    default:
        return LLVMIntTypeInContext(ir->context, tt_dtype_bits(dtype));
    }
}

ir_type element_sum_type(struct ir *ir, enum tt_dtype dtype)
{
    if (dtype == TT_F64)
        return ir->f64;
    return tt_dtype_precision(dtype) ? ir->f32 : ir->i32;
}

static ir_value from_f16_bits(struct ir *ir, ir_value bits)
{
    ir_value half = ir_bitcast(ir, ir_convert(ir, bits, LLVMInt16TypeInContext(ir->context)),
                               element_type(ir, TT_F16));
    return ir_convert(ir, half, ir->f32);
}

static ir_value to_f16_bits(struct ir *ir, ir_value value)
{
    return ir_bitcast(ir, ir_convert(ir, value, element_type(ir, TT_F16)),
                      LLVMInt16TypeInContext(ir->context));
}

static ir_value widen_e4m3(struct ir *ir, ir_value byte)
{
    ir_value magnitude = ir_and(ir, byte, SIGN - 1);
    ir_value bits = ir_or(ir, ir_shl(ir, ir_and(ir, byte, SIGN), E5M2_SHIFT),
                          ir_shl(ir, magnitude, E4M3_SHIFT));
    ir_value value = ir_fmul(ir, from_f16_bits(ir, bits), ir_f32(ir, E4M3_BIAS_FACTOR));
    return ir_select(ir, ir_eq(ir, magnitude, E4M3_NAN), ir_f32(ir, __builtin_nan("")), value);
}

/* Its largest codes are not an f16's, so the magnitude becomes the top of an f32 instead. */
static ir_value widen_fnuz(struct ir *ir, ir_value byte, enum tt_dtype dtype)
{
    const int shift = tt_dtype_precision(TT_F32) - tt_dtype_precision(dtype);
    ir_value bits = ir_or(ir, ir_shl(ir, ir_and(ir, byte, SIGN), 24),
                          ir_shl(ir, ir_and(ir, byte, SIGN - 1), shift));
    ir_value value = ir_fmul(ir, ir_bitcast(ir, bits, ir->f32),
                             ir_f32(ir, dtype == TT_E4M3FNUZ ? 0x1p119 : 0x1p111));
    return ir_select(ir, ir_eq(ir, byte, SIGN), ir_f32(ir, __builtin_nan("")), value);
}

ir_value element_widen(struct ir *ir, ir_value element, enum tt_dtype dtype)
{
    switch (dtype) {
    case TT_S8:
        return LLVMBuildSExt(ir->builder, element, ir->i32, "");
    case TT_E4M3:
        return widen_e4m3(ir, ir_convert(ir, element, ir->i32));
    case TT_E5M2:
        return from_f16_bits(ir, ir_shl(ir, ir_convert(ir, element, ir->i32), E5M2_SHIFT));
    case TT_E4M3FNUZ:
    case TT_E5M2FNUZ:
        return widen_fnuz(ir, ir_convert(ir, element, ir->i32), dtype);
    default:
        return ir_convert(ir, element, element_sum_type(ir, dtype));
    }
}

ir_value element_round(struct ir *ir, ir_value sums, enum tt_dtype dtype)
{
    ir_type type = element_type(ir, dtype);
    const bool vector = LLVMGetTypeKind(LLVMTypeOf(sums)) == LLVMVectorTypeKind;
    return ir_convert(ir, sums, vector ? LLVMVectorType(type, ir_vector_length(sums)) : type);
}

ir_value element_float(struct ir *ir, ir_value sum)
{
    return LLVMTypeOf(sum) == ir->i32 ? LLVMBuildSIToFP(ir->builder, sum, ir->f32, "") : sum;
}

/* The types that LLVM lacks drop the bits that they have no room for. */
static ir_value near_standard(struct ir *ir, ir_value value, enum tt_dtype dtype)
{
    if (dtype == TT_TF32) {
        const int dropped = tt_dtype_precision(TT_F32) - tt_dtype_precision(TT_TF32);
        return ir_bitcast(ir, ir_and(ir, ir_bitcast(ir, value, ir->i32), -(1 << dropped)), ir->f32);
    }
    if (dtype == TT_E5M2)
        return ir_convert(ir, ir_shr(ir, to_f16_bits(ir, value), E5M2_SHIFT), ir->i8);
    if (dtype != TT_E4M3)
        return element_round(ir, value, dtype);
    ir_value bits = to_f16_bits(ir, ir_fmul(ir, value, ir_f32(ir, 1 / (double)E4M3_BIAS_FACTOR)));
    return ir_convert(
        ir, ir_or(ir, ir_and(ir, ir_shr(ir, bits, E5M2_SHIFT), SIGN), ir_shr(ir, bits, E4M3_SHIFT)),
        ir->i8);
}

ir_value element_near(struct ir *ir, ir_value value, enum tt_dtype dtype)
{
    if (!tt_dtype_is_fnuz(dtype))
        return near_standard(ir, value, dtype);
    ir_value byte =
        near_standard(ir, ir_fadd(ir, value, value), dtype == TT_E4M3FNUZ ? TT_E4M3 : TT_E5M2);
    return ir_select(ir, ir_eq(ir, byte, (int8_t)SIGN), LLVMConstNull(ir->i8), byte);
}

ir_value element_add(struct ir *ir, ir_value a, ir_value b)
{
    ir_type type = LLVMTypeOf(a);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? ir_add(ir, a, b) : ir_fadd(ir, a, b);
}
