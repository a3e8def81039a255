/* The kernel that holds an output against the reference, and tallies how they differ. */
#include "kernels/emit/checks/expectation.h"
#include "kernels/emit/checks/parts.h"

#include <float.h>
#include <stddef.h>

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

void check_emit_compare(struct ir *ir, const struct tt_problem *problem)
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
