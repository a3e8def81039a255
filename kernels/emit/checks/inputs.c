/* The kernels that write inputs: fill, and probe for batch invariance. */
#include "kernels/emit/checks/expectation.h"
#include "kernels/emit/checks/parts.h"

/* fill */

static ir_value sum_of_quarters(struct ir *ir, ir_value bits)
{
    ir_value sum = ir_i64(ir, 0);
    for (int shift = 0; shift < 64; shift += 16)
        sum = ir_add(ir, sum, ir_and(ir, ir_shr(ir, bits, shift), 0xffff));
    return ir_convert(ir, sum, ir->i32);
}

/*
 * Four uniform numbers below 2^16 add up to nearly a normal one. Scaling it fills the whole
 * significand, so that narrower arithmetic shows.
 */
static ir_value normal_of(struct ir *ir, ir_value sum, enum tt_dtype dtype)
{
    const double mean = 2 * 65535.0, deviation = 37837.2;
    sum = ir_convert(ir, sum, element_sum_type(ir, dtype));
    return ir_fmul(ir, ir_fsub(ir, sum, real(sum, mean)), real(sum, 1 / deviation));
}

/* Exact integers are -1, 0 or 1, or one more if unsigned. Random ones take any value. */
static ir_value draw(struct ir *ir, ir_value bits, ir_value data, enum tt_dtype dtype)
{
    ir_value sum = sum_of_quarters(ir, bits);
    ir_value exact = ir_eq(ir, data, CHECK_EXACT), third = ir_rem(ir, sum, 3);
    if (!tt_dtype_precision(dtype))
        return ir_convert(ir, ir_select(ir, exact, ir_sub(ir, third, dtype == TT_S8), sum),
                          element_type(ir, dtype));
    ir_value normal = normal_of(ir, sum, dtype);
    ir_value ternary = ir_fsub(ir, ir_convert(ir, third, LLVMTypeOf(normal)), real(normal, 1));
    return element_near(ir, ir_select(ir, exact, ternary, normal), dtype);
}

static void fill_matrix(struct ir *ir, int words, enum tt_dtype dtype)
{
    ir_value columns = word(ir, words + MATRIX_COLUMNS);
    ir_value padding = ir_sub(ir, word(ir, words + MATRIX_LD), columns);
    ir_value count = ir_mul(ir, word(ir, words + MATRIX_ROWS), columns);
    IR_FOR (ir, element, thread_in_grid(ir), count, threads_in_grid(ir)) {
        ir_value index = ir_variable(ir, "index", element.index);
        IR_IF (ir, ir_ne(ir, padding, 0))
            accumulate(ir, index, ir_mul(ir, ir_div(ir, element.index, columns), padding));
        ir_value bits = ir_hash(ir, ir_add(ir, element.index, (int64_t)words << 48));
        ir_value value = words == FILL_C
                             ? element_round(ir, check_old_output(ir, element.index), dtype)
                             : draw(ir, bits, word(ir, FILL_DATA), dtype);
        ir_store(ir,
                 element_address(ir, word(ir, words + MATRIX_ADDRESS), ir_get(ir, index), dtype),
                 value);
    }
}

static void fill_array(struct ir *ir, enum tt_array array, enum tt_dtype dtype)
{
    IR_FOR (ir, element, thread_in_grid(ir), word(ir, FILL_LENGTHS + (int)array),
            threads_in_grid(ir))
        ir_store(ir, element_address(ir, word(ir, FILL_ARRAYS + (int)array), element.index, dtype),
                 element_round(ir, check_array_value(ir, array, element.index), dtype));
}

void check_emit_fill(struct ir *ir, const struct tt_problem *problem)
{
    begin(ir, CHECK_FILL, FILL_WORDS);
    hw_launch_dependents(ir);
    ir_value start = hw_nanoseconds(ir);
    LLVMBasicBlockRef delay = ir_repeat(ir, "delay");
    ir_until(ir, delay, ir_ge(ir, ir_sub(ir, hw_nanoseconds(ir), start), word(ir, FILL_DELAY)));
    fill_matrix(ir, FILL_A, problem->dtype[TT_A]);
    fill_matrix(ir, FILL_B, problem->dtype[TT_B]);
    fill_matrix(ir, FILL_C, problem->dtype[TT_C]);
    for (enum tt_array array = 0; array < TT_ARRAY_COUNT; array++)
        fill_array(ir, array, tt_problem_array(problem, array).dtype);
    ir_function_end(ir);
}

/* probe */

static ir_value is_even(struct ir *ir, ir_value value)
{
    return ir_eq(ir, ir_and(ir, value, 1), 0);
}

/*
 * Half of the terms that cancel are large. Otherwise a bias would drown what remains of them, and
 * sums of fp8 would seldom round at all.
 */
static ir_value probe_value(struct ir *ir, enum tt_operand input, enum tt_dtype dtype,
                            ir_value line, ir_value k)
{
    const double gain = tt_dtype_bits(dtype) == 8 ? 0x1p6 : 0x1p12;
    ir_value mirror = ir_sub(ir, ir_sub(ir, word(ir, REFERENCE_K), 1), k);
    ir_value place = ir_add(ir, ir_mul(ir, line, word(ir, REFERENCE_K)), ir_min(ir, k, mirror));
    ir_value bits = ir_hash(ir, ir_add(ir, place, (int64_t)input << 56));
    ir_value value = normal_of(ir, sum_of_quarters(ir, bits), dtype);
    if (input == TT_B) {
        ir_value term =
            ir_select(ir, is_even(ir, place), ir_fmul(ir, value, real(value, gain)), value);
        term = ir_select(ir, ir_lt(ir, k, mirror), term, LLVMBuildFNeg(ir->builder, term, ""));
        term = ir_select(ir, ir_eq(ir, k, mirror), real(value, 0), term);
        value = ir_select(ir, is_even(ir, line), term, value);
    }
    /* How a kernel rounds to tf32 is part of its bits. */
    return dtype == TT_TF32 ? value : element_near(ir, value, dtype);
}

static void probe_input(struct ir *ir, enum tt_operand input, enum tt_dtype dtype)
{
    const int words = input == TT_A ? REFERENCE_A : REFERENCE_B;
    ir_value lines = word(ir, input == TT_A ? REFERENCE_M : REFERENCE_N);
    ir_value depth = word(ir, REFERENCE_K);
    ir_value count = ir_mul(ir, ir_mul(ir, word(ir, REFERENCE_BATCH), lines), depth);
    IR_FOR (ir, element, thread_in_grid(ir), count, threads_in_grid(ir)) {
        ir_value k = ir_rem(ir, element.index, depth), line = ir_div(ir, element.index, depth);
        ir_value matrix = ir_div(ir, line, lines);
        ir_value index = ir_add(ir, ir_mul(ir, matrix, word(ir, words + INPUT_BATCH_STRIDE)),
                                index_in_input(ir, words, ir_rem(ir, line, lines), k));
        ir_store(ir, element_address(ir, word(ir, words + INPUT_ADDRESS), index, dtype),
                 probe_value(ir, input, dtype, input == TT_A ? matrix : line, k));
    }
}

void check_emit_probe(struct ir *ir, const struct tt_problem *problem)
{
    begin(ir, CHECK_PROBE, REFERENCE_WORDS);
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (tt_dtype_precision(problem->dtype[input]))
            probe_input(ir, input, problem->dtype[input]);
    }
    ir_function_end(ir);
}
