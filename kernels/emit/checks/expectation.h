/*
 * The check kernels' side of an epilogue: test values for its steps, and its result by the plain
 * formulas. Each value follows from its index, and `steps` are known only at run time. Indices and
 * `steps` are i64s, and values are f32s; only a sum and its expectation may be f64s.
 */
#pragma once

#include "kernels/emit/ir.h"
#include "kernels/runtime/problem.h"

ir_value check_array_value(struct ir *ir, enum tt_array array, ir_value index);

/* What C holds before a product with beta. */
ir_value check_old_output(struct ir *ir, ir_value index);

struct check_output {
    ir_value row, column; /* within its product */
    ir_value index;       /* among all outputs */
    ir_value sum;
};

struct check_expectation {
    ir_value value;
    ir_value size; /* what it would be without the activation */
};

struct check_expectation check_epilogue(struct ir *ir, ir_value steps,
                                        const struct check_output *output);
