#include "kernels/emit/checks/expectation.h"

#include "kernels/emit/checks/checks.h"
#include "kernels/emit/hw.h"

/* Every step changes the result, but all values have so few bits that exact sums stay exact. */

static ir_value one_of(struct ir *ir, const double choices[4], int salt, ir_value index)
{
    ir_value which = ir_and(ir, ir_hash(ir, ir_add(ir, index, (int64_t)salt << 56)), 3);
    ir_value value = ir_f32(ir, choices[0]);
    for (int i = 1; i < 4; i++)
        value = ir_select(ir, ir_eq(ir, which, i), ir_f32(ir, choices[i]), value);
    return value;
}

ir_value check_array_value(struct ir *ir, enum tt_array array, ir_value index)
{
    static const double choices[TT_ARRAY_COUNT][4] = {
        [TT_ARRAY_SCALE_A] = {-2, -2, -2, -2},     [TT_ARRAY_SCALE_B] = {0.5, 0.5, 0.5, 0.5},
        [TT_ARRAY_ROW_SCALE] = {-1, -0.5, 0.5, 2}, [TT_ARRAY_COLUMN_SCALE] = {-1, -0.5, 0.5, 2},
        [TT_ARRAY_BIAS] = {-3, -1, 2, 4},          [TT_ARRAY_OUT_SCALE] = {0.75, 0.75, 0.75, 0.75},
    };
    return one_of(ir, choices[array], (int)array, index);
}

ir_value check_old_output(struct ir *ir, ir_value index)
{
    return one_of(ir, (const double[]){-7, -2, 3, 5}, TT_ARRAY_COUNT, index);
}

static ir_value if_step(struct ir *ir, ir_value steps, unsigned step, ir_value with,
                        ir_value without)
{
    return ir_select(ir, ir_ne(ir, ir_and(ir, steps, step), 0), with, without);
}

static ir_value scaled(struct ir *ir, ir_value steps, unsigned step, ir_value value,
                       ir_value factor)
{
    return if_step(ir, steps, step, ir_fmul(ir, value, ir_convert(ir, factor, LLVMTypeOf(value))),
                   value);
}

/* dividend / (1 + e^x) */
static ir_value over_one_plus_exp(struct ir *ir, ir_value dividend, ir_value x)
{
    ir_value power = hw_exp2(ir, ir_fmul(ir, x, ir_f32(ir, 1 / G_LN2)));
    return ir_binary(ir, LLVMFDiv, dividend, ir_fadd(ir, ir_f32(ir, 1), power));
}

/* x / 2 * (1 + tanh(u)), where tanh(u) = 1 - 2 / (1 + e^2u) */
static ir_value gelu(struct ir *ir, ir_value x)
{
    ir_value cube = ir_fmul(ir, x, ir_fmul(ir, x, x));
    ir_value u = ir_fmul(ir, ir_f32(ir, 0.7978845608),
                         ir_fadd(ir, x, ir_fmul(ir, ir_f32(ir, 0.044715), cube)));
    return ir_fsub(ir, x, over_one_plus_exp(ir, x, ir_fadd(ir, u, u)));
}

static ir_value activate(struct ir *ir, ir_value steps, ir_value x)
{
    ir_value zero = LLVMConstNull(LLVMTypeOf(x));
    ir_value negative = LLVMBuildFCmp(ir->builder, LLVMRealOLT, x, zero, "");
    ir_value value = if_step(ir, steps, TT_RELU, ir_select(ir, negative, zero, x), x);
    if (LLVMTypeOf(x) == ir->f64)
        return value; /* which has no smooth activations */
    value = if_step(ir, steps, TT_GELU, gelu(ir, x), value);
    return if_step(ir, steps, TT_SILU, over_one_plus_exp(ir, x, ir_fsub(ir, zero, x)), value);
}

struct check_expectation check_epilogue(struct ir *ir, ir_value steps,
                                        const struct check_output *output)
{
    ir_value zero = ir_i64(ir, 0);
    ir_value x = scaled(ir, steps, TT_ALPHA, output->sum, ir_f32(ir, CHECK_ALPHA));
    x = scaled(ir, steps, TT_SCALE, x, check_array_value(ir, TT_ARRAY_SCALE_A, zero));
    x = scaled(ir, steps, TT_SCALE, x, check_array_value(ir, TT_ARRAY_SCALE_B, zero));
    x = scaled(ir, steps, TT_ROW_SCALE, x, check_array_value(ir, TT_ARRAY_ROW_SCALE, output->row));
    x = scaled(ir, steps, TT_COLUMN_SCALE, x,
               check_array_value(ir, TT_ARRAY_COLUMN_SCALE, output->column));
    ir_value old = ir_fmul(ir, ir_f32(ir, CHECK_BETA), check_old_output(ir, output->index));
    ir_value bias = check_array_value(ir, TT_ARRAY_BIAS, output->column);
    ir_value term = ir_fadd(ir, if_step(ir, steps, TT_BETA, old, ir_f32(ir, 0)),
                            if_step(ir, steps, TT_BIAS, bias, ir_f32(ir, 0)));
    x = ir_fadd(ir, x, ir_convert(ir, term, LLVMTypeOf(x)));
    ir_value out_scale = check_array_value(ir, TT_ARRAY_OUT_SCALE, zero);
    return (struct check_expectation){
        .value = scaled(ir, steps, TT_OUT_SCALE, activate(ir, steps, x), out_scale),
        .size = scaled(ir, steps, TT_OUT_SCALE, x, out_scale),
    };
}
