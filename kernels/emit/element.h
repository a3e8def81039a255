/* Elements in IR. A sum is an f32; or an f64 for f64, and an i32 for the integer types. */
#pragma once

#include "kernels/emit/ir.h"

/* As it lies in memory. The 8-bit floats, which LLVM lacks, are i8s. */
ir_type element_type(struct ir *ir, enum tt_dtype dtype);
ir_type element_sum_type(struct ir *ir, enum tt_dtype dtype);

/* From an element to a sum, exactly. */
ir_value element_widen(struct ir *ir, ir_value element, enum tt_dtype dtype);

/* From a sum, or a vector of them, to an output's type, rounding to nearest. */
ir_value element_round(struct ir *ir, ir_value sums, enum tt_dtype dtype);

/* From an integer sum to the nearest f32. Other sums stay as they are. */
ir_value element_float(struct ir *ir, ir_value sum);

/* From an f32 of modest size to a floating-point input near it. */
ir_value element_near(struct ir *ir, ir_value value, enum tt_dtype dtype);

/* Adds two sums, or two vectors of them. */
ir_value element_add(struct ir *ir, ir_value a, ir_value b);
