#include "kernels/emit/checks.h"

#include "kernels/emit/check_epilogue.h"
#include "kernels/emit/element.h"
#include "kernels/emit/hw.h"

#include <float.h>
#include <stddef.h>

static void begin(struct ir *ir, enum check_kernel kernel, int words)
{
    hw_kernel_begin(ir, check_kernel_name(kernel), 0, words, CHECK_THREADS);
}

static ir_value word(struct ir *ir, int index)
{
    return ir_parameter(ir, index, "");
}

static ir_value wide(struct ir *ir, ir_value value)
{
    return ir_convert(ir, value, ir->i64);
}

static ir_value thread_in_grid(struct ir *ir)
{
    return hw_thread_in_grid(ir, CHECK_THREADS);
}

static ir_value threads_in_grid(struct ir *ir)
{
    return hw_threads_in_grid(ir, CHECK_THREADS);
}

static ir_value element_address(struct ir *ir, ir_value base, ir_value index, enum tt_dtype dtype)
{
    return ir_add(ir, base, ir_mul(ir, index, tt_dtype_bits(dtype) / 8));
}

static void accumulate(struct ir *ir, ir_value variable, ir_value term)
{
    ir_value sum = ir_get(ir, variable);
    ir_set(ir, variable, element_add(ir, sum, ir_convert(ir, term, LLVMTypeOf(sum))));
}

/* A constant of the same floating-point type as `like`. */
static ir_value real(ir_value like, double value)
{
    return LLVMConstReal(LLVMTypeOf(like), value);
}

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

static void emit_fill(struct ir *ir, const struct tt_problem *problem)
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

/* reference: a CTA computes a square tile, and each thread a small square of that. */

enum {
    SQUARE = 4,
    SQUARES = REFERENCE_TILE / SQUARE,
    DEPTH = 16,                     /* of K at a time */
    LINE = REFERENCE_TILE + SQUARE, /* sums, padded against bank conflicts */
    PANEL = DEPTH * LINE,
};
_Static_assert(SQUARES *SQUARES == CHECK_THREADS, "one square a thread");
_Static_assert(sizeof(double) * 2 * PANEL <= REFERENCE_SHARED_BYTES, "room for both inputs");

struct reference_tile {
    ir_value matrix;    /* in the batch */
    ir_value origin[2]; /* its first row in A, and its first column in B */
};

static ir_value index_in_input(struct ir *ir, int words, ir_value line, ir_value k)
{
    return ir_add(ir, ir_mul(ir, line, word(ir, words + INPUT_STRIDE)),
                  ir_mul(ir, k, word(ir, words + INPUT_K_STRIDE)));
}

/* Copies DEPTH x REFERENCE_TILE of an input to shared memory, with zeros beyond its edges. */
static void stage_input(struct ir *ir, const struct tt_problem *problem, enum tt_operand input,
                        const struct reference_tile *tile, ir_value k_origin, ir_value panel)
{
    const enum tt_dtype dtype = problem->dtype[input];
    const int words = input == TT_A ? REFERENCE_A : REFERENCE_B;
    ir_value extent = word(ir, input == TT_A ? REFERENCE_M : REFERENCE_N);
    ir_value start =
        element_address(ir, word(ir, words + INPUT_ADDRESS),
                        ir_mul(ir, tile->matrix, word(ir, words + INPUT_BATCH_STRIDE)), dtype);
    ir_value line = ir_rem(ir, hw_thread_index(ir), DEPTH);
    ir_value k = ir_add(ir, k_origin, wide(ir, line));
    for (int step = 0; step < REFERENCE_TILE; step += CHECK_THREADS / DEPTH) {
        ir_value place = ir_add(ir, ir_div(ir, hw_thread_index(ir), DEPTH), step);
        ir_value along = ir_add(ir, tile->origin[input], wide(ir, place));
        ir_value inside = ir_and(ir, ir_lt(ir, along, extent), ir_lt(ir, k, word(ir, REFERENCE_K)));
        /* Loading element 0 instead of branching lets all the loads overlap. */
        ir_value index = ir_select(ir, inside, index_in_input(ir, words, along, k), ir_i64(ir, 0));
        ir_value address = element_address(ir, start, index, dtype);
        ir_value value = element_widen(ir, ir_load(ir, element_type(ir, dtype), address), dtype);
        ir_store(ir,
                 element_address(ir, panel, ir_add(ir, ir_mul(ir, line, LINE), place),
                                 problem->accumulator),
                 ir_select(ir, inside, value, LLVMConstNull(LLVMTypeOf(value))));
    }
}

static ir_value multiply_add(struct ir *ir, ir_value a, ir_value b, ir_value sum)
{
    if (LLVMTypeOf(sum) == ir->i32)
        return ir_add(ir, ir_mul(ir, a, b), sum);
    const char *name = LLVMTypeOf(sum) == ir->f64 ? "llvm.fmuladd.f64" : "llvm.fmuladd.f32";
    return ir_intrinsic(ir, name, LLVMTypeOf(sum), IR_ARGS(a, b, sum));
}

/* Sums each panel apart before adding it in, which keeps the rounding error of long sums low. */
static void multiply_panels(struct ir *ir, enum tt_dtype dtype, const ir_value lines[2],
                            ir_value sums[SQUARE][SQUARE])
{
    ir_type type = LLVMGetAllocatedType(sums[0][0]), vector = LLVMVectorType(type, SQUARE);
    ir_value parts[SQUARE][SQUARE];
    for (int k = 0; k < DEPTH; k++) {
        ir_value offset = ir_i32(ir, (int64_t)k * LINE);
        ir_value a = ir_load(ir, vector, element_address(ir, lines[TT_A], offset, dtype));
        ir_value b = ir_load(ir, vector, element_address(ir, lines[TT_B], offset, dtype));
        for (int i = 0; i < SQUARE * SQUARE; i++) {
            ir_value *part = &parts[i / SQUARE][i % SQUARE];
            *part = multiply_add(ir, ir_element(ir, a, i / SQUARE), ir_element(ir, b, i % SQUARE),
                                 k ? *part : LLVMConstNull(type));
        }
    }
    for (int i = 0; i < SQUARE * SQUARE; i++)
        accumulate(ir, sums[i / SQUARE][i % SQUARE], parts[i / SQUARE][i % SQUARE]);
}

static void store_square(struct ir *ir, enum tt_dtype dtype, ir_value matrix, ir_value top,
                         ir_value left, ir_value sums[SQUARE][SQUARE])
{
    ir_value m = word(ir, REFERENCE_M), n = word(ir, REFERENCE_N);
    for (int i = 0; i < SQUARE * SQUARE; i++) {
        ir_value row = ir_add(ir, top, i / SQUARE), column = ir_add(ir, left, i % SQUARE);
        ir_value index = ir_add(ir, ir_mul(ir, ir_add(ir, ir_mul(ir, matrix, m), row), n), column);
        IR_IF (ir, ir_and(ir, ir_lt(ir, row, m), ir_lt(ir, column, n)))
            ir_store(ir, element_address(ir, word(ir, REFERENCE_OUTPUT), index, dtype),
                     ir_get(ir, sums[i / SQUARE][i % SQUARE]));
    }
}

static void compute_tile(struct ir *ir, const struct tt_problem *problem,
                         const struct reference_tile *tile)
{
    const enum tt_dtype dtype = problem->accumulator;
    ir_value row = ir_mul(ir, ir_div(ir, hw_thread_index(ir), SQUARES), SQUARE);
    ir_value column = ir_mul(ir, ir_rem(ir, hw_thread_index(ir), SQUARES), SQUARE);
    const ir_value panels[] = {ir_shared_base(ir),
                               element_address(ir, ir_shared_base(ir), ir_i32(ir, PANEL), dtype)};
    const ir_value lines[] = {element_address(ir, panels[TT_A], row, dtype),
                              element_address(ir, panels[TT_B], column, dtype)};
    ir_value sums[SQUARE][SQUARE];
    for (int i = 0; i < SQUARE * SQUARE; i++)
        sums[i / SQUARE][i % SQUARE] =
            ir_variable(ir, "sum", LLVMConstNull(element_sum_type(ir, dtype)));
    IR_FOR (ir, k, ir_i64(ir, 0), word(ir, REFERENCE_K), ir_i64(ir, DEPTH)) {
        for (enum tt_operand input = TT_A; input <= TT_B; input++)
            stage_input(ir, problem, input, tile, k.index, panels[input]);
        hw_sync_cta(ir);
        multiply_panels(ir, dtype, lines, sums);
        hw_sync_cta(ir);
    }
    store_square(ir, dtype, tile->matrix, ir_add(ir, tile->origin[TT_A], wide(ir, row)),
                 ir_add(ir, tile->origin[TT_B], wide(ir, column)), sums);
}

static void emit_reference(struct ir *ir, const struct tt_problem *problem)
{
    begin(ir, CHECK_REFERENCE, REFERENCE_WORDS);
    ir_value down = ir_ceil_div(ir, word(ir, REFERENCE_M), REFERENCE_TILE);
    ir_value across = ir_ceil_div(ir, word(ir, REFERENCE_N), REFERENCE_TILE);
    ir_value tiles = ir_mul(ir, ir_mul(ir, down, across), word(ir, REFERENCE_BATCH));
    IR_FOR (ir, number, wide(ir, hw_cta_index(ir)), tiles, wide(ir, hw_cta_count(ir))) {
        ir_value band = ir_div(ir, number.index, across);
        const struct reference_tile tile = {
            .matrix = ir_div(ir, band, down),
            .origin = {ir_mul(ir, ir_rem(ir, band, down), REFERENCE_TILE),
                       ir_mul(ir, ir_rem(ir, number.index, across), REFERENCE_TILE)},
        };
        compute_tile(ir, problem, &tile);
    }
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

static void emit_probe(struct ir *ir, const struct tt_problem *problem)
{
    begin(ir, CHECK_PROBE, REFERENCE_WORDS);
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (tt_dtype_precision(problem->dtype[input]))
            probe_input(ir, input, problem->dtype[input]);
    }
    ir_function_end(ir);
}

/* compare */

/* Variables that mirror a struct check_tally. */
struct tally {
    ir_value different, trampled, digest, row_digest, error, rounding, energy;
};

static ir_value square(struct ir *ir, ir_value value)
{
    return ir_convert(ir, ir_fmul(ir, value, value), ir->f64);
}

/* Infinities of one sign are 0 apart. */
static ir_value distance(struct ir *ir, ir_value a, ir_value b, enum tt_dtype dtype)
{
    if (dtype == TT_F64)
        return ir_fsub(ir, a, b);
    ir_value most = ir_f32(ir, dtype == TT_F16 ? 65504 : FLT_MAX), finite[] = {a, b};
    for (int i = 0; i < 2; i++) {
        finite[i] = ir_intrinsic(ir, "llvm.minimum.f32", ir->f32, IR_ARGS(finite[i], most));
        finite[i] = ir_intrinsic(ir, "llvm.maximum.f32", ir->f32,
                                 IR_ARGS(finite[i], LLVMBuildFNeg(ir->builder, most, "")));
    }
    return ir_fsub(ir, finite[0], finite[1]);
}

static struct check_expectation expect(struct ir *ir, struct check_output output)
{
    output.sum = element_float(ir, output.sum);
    ir_value value = ir_variable(ir, "value", output.sum),
             size = ir_variable(ir, "size", output.sum);
    IR_IF (ir, ir_ne(ir, word(ir, COMPARE_STEPS), 0)) {
        output.row = ir_rem(ir, output.row, word(ir, COMPARE_M));
        const struct check_expectation expected =
            check_epilogue(ir, word(ir, COMPARE_STEPS), &output);
        ir_set(ir, value, expected.value);
        ir_set(ir, size, expected.size);
    }
    return (struct check_expectation){ir_get(ir, value), ir_get(ir, size)};
}

static ir_value magnitude(struct ir *ir, ir_value value)
{
    return ir_intrinsic(ir, "llvm.fabs.f32", ir->f32, IR_ARGS(value));
}

/*
 * How far an output is from the rounded reference, beyond what gfx11's adder explains: it is off by
 * a few units of 2^-24 even on exact inputs, which can also tip a rounding the other way. A wrong
 * term moves an output by 3/16 or more, under any of the scales.
 */
static ir_value unexplained(struct ir *ir, ir_value found, ir_value rounded, ir_value exact,
                            enum tt_dtype dtype)
{
    const double slack = 0x1p-6;
    ir_value explained =
        ir_fadd(ir, magnitude(ir, distance(ir, rounded, exact, dtype)), ir_f32(ir, slack));
    ir_value excess = ir_fsub(ir, magnitude(ir, distance(ir, found, exact, dtype)), explained);
    return ir_intrinsic(ir, "llvm.maximum.f32", ir->f32, IR_ARGS(excess, ir_f32(ir, 0)));
}

static void compare_float(struct ir *ir, const struct tally *tally, ir_value found,
                          struct check_expectation expected, const struct tt_problem *problem)
{
    const enum tt_dtype dtype = problem->dtype[TT_C];
    const double smooth_tolerance = 0x1p-7; /* a last bit of bf16 */
    ir_value rounded = element_widen(ir, element_round(ir, expected.value, dtype), dtype);
    ir_value smooth = ir_ne(ir, ir_and(ir, word(ir, COMPARE_STEPS), TT_GELU | TT_SILU), 0);
    ir_value share = ir_select(ir, smooth, real(found, smooth_tolerance), real(found, 0));
    ir_value allowed = square(ir, ir_fmul(ir, share, expected.size));
    ir_value gap = target_adds_exactly(ir->target, problem->dtype[TT_A])
                       ? distance(ir, found, rounded, dtype)
                       : unexplained(ir, found, rounded, expected.value, dtype);
    accumulate(ir, tally->different,
               LLVMBuildFCmp(ir->builder, LLVMRealUGT, square(ir, gap), allowed, ""));
    accumulate(ir, tally->error, square(ir, distance(ir, found, expected.value, dtype)));
    accumulate(ir, tally->rounding, square(ir, distance(ir, rounded, expected.value, dtype)));
    accumulate(ir, tally->energy, square(ir, expected.size));
}

static ir_value digest_of(struct ir *ir, ir_value sum, ir_value place)
{
    ir_value bits = LLVMTypeOf(sum) == ir->f64
                        ? ir_hash(ir, ir_bitcast(ir, sum, ir->i64))
                        : ir_shl(ir, wide(ir, ir_bitcast(ir, sum, ir->i32)), 32);
    return ir_hash(ir, ir_xor(ir, bits, place));
}

static void compare_output(struct ir *ir, const struct tt_problem *problem,
                           const struct tally *tally, ir_value stored, struct check_output output)
{
    const enum tt_dtype dtype = problem->dtype[TT_C];
    output.sum = ir_load(
        ir, element_sum_type(ir, problem->accumulator),
        element_address(ir, word(ir, COMPARE_REFERENCE), output.index, problem->accumulator));
    ir_value found = element_widen(ir, stored, dtype);
    accumulate(ir, tally->digest, digest_of(ir, found, output.index));
    accumulate(ir, tally->row_digest, digest_of(ir, found, output.column));
    if (dtype == TT_S32)
        accumulate(ir, tally->different, ir_ne(ir, found, output.sum));
    else
        compare_float(ir, tally, found, expect(ir, output), problem);
}

/* CTAs spread over several tallies, since atomics on one address take turns. */
static void report(struct ir *ir, ir_value variable, size_t field)
{
    ir_value which = wide(ir, ir_rem(ir, hw_cta_index(ir), CHECK_TALLIES));
    ir_value tally =
        ir_add(ir, word(ir, COMPARE_TALLIES), ir_mul(ir, which, sizeof(struct check_tally)));
    ir_value value = ir_get(ir, variable);
    const LLVMAtomicRMWBinOp op =
        LLVMTypeOf(value) == ir->i64 ? LLVMAtomicRMWBinOpAdd : LLVMAtomicRMWBinOpFAdd;
    IR_IF (ir, ir_ne(ir, ir_bitcast(ir, value, ir->i64), 0))
        LLVMBuildAtomicRMW(ir->builder, op, ir_pointer(ir, ir_add(ir, tally, (int64_t)field)),
                           value, LLVMAtomicOrderingMonotonic, false);
}

static void emit_compare(struct ir *ir, const struct tt_problem *problem)
{
    const enum tt_dtype dtype = problem->dtype[TT_C];
    begin(ir, CHECK_COMPARE, COMPARE_WORDS);
    const struct tally tally = {
        .different = ir_variable(ir, "different", ir_i64(ir, 0)),
        .trampled = ir_variable(ir, "trampled", ir_i64(ir, 0)),
        .digest = ir_variable(ir, "digest", ir_i64(ir, 0)),
        .row_digest = ir_variable(ir, "row_digest", ir_i64(ir, 0)),
        .error = ir_variable(ir, "error", LLVMConstNull(ir->f64)),
        .rounding = ir_variable(ir, "rounding", LLVMConstNull(ir->f64)),
        .energy = ir_variable(ir, "energy", LLVMConstNull(ir->f64)),
    };
    ir_value columns = word(ir, COMPARE_C + MATRIX_COLUMNS), ld = word(ir, COMPARE_C + MATRIX_LD);
    ir_value count = ir_mul(ir, word(ir, COMPARE_C + MATRIX_ROWS), ld);
    IR_FOR (ir, element, thread_in_grid(ir), count, threads_in_grid(ir)) {
        ir_value row = ir_div(ir, element.index, ld), column = ir_rem(ir, element.index, ld);
        ir_value address =
            element_address(ir, word(ir, COMPARE_C + MATRIX_ADDRESS), element.index, dtype);
        ir_value output = ir_load(ir, element_type(ir, dtype), address);
        IR_IF (ir, ir_lt(ir, column, columns)) {
            ir_value index = ir_add(ir, ir_mul(ir, row, columns), column);
            compare_output(ir, problem, &tally, output,
                           (struct check_output){.row = row, .column = column, .index = index});
            ir_else(ir);
            ir_value bits =
                ir_bitcast(ir, output, LLVMIntTypeInContext(ir->context, tt_dtype_bits(dtype)));
            accumulate(ir, tally.trampled, ir_ne(ir, bits, (int8_t)CHECK_POISON));
        }
    }
    report(ir, tally.different, offsetof(struct check_tally, different));
    report(ir, tally.trampled, offsetof(struct check_tally, trampled));
    report(ir, tally.digest, offsetof(struct check_tally, digest));
    report(ir, tally.row_digest, offsetof(struct check_tally, row_digest));
    report(ir, tally.error, offsetof(struct check_tally, error));
    report(ir, tally.rounding, offsetof(struct check_tally, rounding));
    report(ir, tally.energy, offsetof(struct check_tally, energy));
    ir_function_end(ir);
}

/* sweep */

static void emit_sweep(struct ir *ir)
{
    enum { PIECE_BYTES = 16 };
    begin(ir, CHECK_SWEEP, SWEEP_WORDS);
    ir_value pieces = ir_div(ir, word(ir, SWEEP_BYTES), PIECE_BYTES);
    IR_FOR (ir, piece, thread_in_grid(ir), pieces, threads_in_grid(ir)) {
        ir_value address =
            ir_add(ir, word(ir, SWEEP_ADDRESS), ir_mul(ir, piece.index, PIECE_BYTES));
        hw_keep_load(ir, ir_load(ir, LLVMVectorType(ir->i32, PIECE_BYTES / 4), address));
    }
    ir_function_end(ir);
}

void checks_emit(struct ir *ir, const struct tt_problem *problem)
{
    emit_fill(ir, problem);
    emit_reference(ir, problem);
    emit_probe(ir, problem);
    emit_compare(ir, problem);
    emit_sweep(ir);
}
