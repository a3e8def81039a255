/* What the check kernels share. Only the files of this folder include it. */
#pragma once

#include "kernels/emit/checks/checks.h"
#include "kernels/emit/element.h"
#include "kernels/emit/hw.h"

/* Each emits the kernel of its name. */
void check_emit_fill(struct ir *ir, const struct tt_problem *problem);
void check_emit_probe(struct ir *ir, const struct tt_problem *problem);
void check_emit_reference(struct ir *ir, const struct tt_problem *problem);
void check_emit_compare(struct ir *ir, const struct tt_problem *problem);

static inline void begin(struct ir *ir, enum check_kernel kernel, int words)
{
    hw_kernel_begin(ir, check_kernel_name(kernel), 0, words, CHECK_THREADS);
}

static inline ir_value word(struct ir *ir, int index)
{
    return ir_parameter(ir, index, "");
}

static inline ir_value wide(struct ir *ir, ir_value value)
{
    return ir_convert(ir, value, ir->i64);
}

static inline ir_value thread_in_grid(struct ir *ir)
{
    return hw_thread_in_grid(ir, CHECK_THREADS);
}

static inline ir_value threads_in_grid(struct ir *ir)
{
    return hw_threads_in_grid(ir, CHECK_THREADS);
}

static inline ir_value element_address(struct ir *ir, ir_value base, ir_value index,
                                       enum tt_dtype dtype)
{
    return ir_add(ir, base, ir_mul(ir, index, tt_dtype_bits(dtype) / 8));
}

static inline void accumulate(struct ir *ir, ir_value variable, ir_value term)
{
    ir_value sum = ir_get(ir, variable);
    ir_set(ir, variable, element_add(ir, sum, ir_convert(ir, term, LLVMTypeOf(sum))));
}

/* A constant of the same floating-point type as `like`. */
static inline ir_value real(ir_value like, double value)
{
    return LLVMConstReal(LLVMTypeOf(like), value);
}

/* `words` is REFERENCE_A or REFERENCE_B; a line is a row of A or a column of B. */
static inline ir_value index_in_input(struct ir *ir, int words, ir_value line, ir_value k)
{
    return ir_add(ir, ir_mul(ir, line, word(ir, words + INPUT_STRIDE)),
                  ir_mul(ir, k, word(ir, words + INPUT_K_STRIDE)));
}
