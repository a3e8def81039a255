#include "kernels/emit/epilogue.h"

#include "kernels/runtime/integers.h"

static bool has(const struct kernel *kernel, unsigned steps)
{
    return (kernel->plan->problem.epilogue & steps) != 0;
}

/* A factor that is null is 1. */
static ir_value times(struct ir *ir, ir_value a, ir_value b)
{
    if (a && b)
        return ir_fmul(ir, a, b);
    return a ? a : b;
}

static ir_value scalar_in_word(const struct kernel *kernel, int word, const char *name)
{
    struct ir *ir = kernel->ir;
    ir_value bits = kernel_word(kernel, word, name);
    if (kernel->plan->problem.accumulator == TT_F64)
        return ir_bitcast(ir, bits, ir->f64);
    return ir_bitcast(ir, ir_convert(ir, bits, ir->i32), ir->f32);
}

static ir_value array_address(const struct kernel *kernel, enum tt_array array, ir_value index)
{
    struct ir *ir = kernel->ir;
    const int bytes = tt_dtype_bits(tt_problem_array(&kernel->plan->problem, array).dtype) / 8;
    return ir_add(ir, kernel_word(kernel, TT_WORD_ARRAYS + (int)array, "array"),
                  ir_mul(ir, ir_convert(ir, index, ir->i64), bytes));
}

/* Scales are f32s, also where the sums are f64s. */
static ir_value for_arithmetic(const struct kernel *kernel, ir_value value)
{
    struct ir *ir = kernel->ir;
    return kernel->plan->problem.accumulator == TT_F64 ? ir_convert(ir, value, ir->f64) : value;
}

static ir_value load_scale(const struct kernel *kernel, enum tt_array array, ir_value index)
{
    if (!tt_problem_array(&kernel->plan->problem, array).columns)
        return nullptr;
    return for_arithmetic(
        kernel, ir_load(kernel->ir, kernel->ir->f32, array_address(kernel, array, index)));
}

struct epilogue epilogue_begin(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    struct epilogue epilogue = {.kernel = kernel};
    if (has(kernel, ~(unsigned)(TT_ALPHA | TT_ACTIVATIONS)))
        hw_wait_for_predecessor(ir);
    if (has(kernel, TT_ALPHA))
        epilogue.factor = scalar_in_word(kernel, TT_WORD_ALPHA, "alpha");
    if (has(kernel, TT_BETA))
        epilogue.beta = scalar_in_word(kernel, TT_WORD_BETA, "beta");
    for (enum tt_array array = TT_ARRAY_SCALE_A; array <= TT_ARRAY_SCALE_B; array++)
        epilogue.factor = times(ir, epilogue.factor, load_scale(kernel, array, ir_i32(ir, 0)));
    epilogue.out_scale = load_scale(kernel, TT_ARRAY_OUT_SCALE, ir_i32(ir, 0));
    return epilogue;
}

/* What lies beyond an edge reads the last `length` elements instead, and is never stored. */
static ir_value inside(const struct kernel *kernel, enum axis axis, ir_value index, int length)
{
    struct ir *ir = kernel->ir;
    return ir_min(ir, index, ir_sub(ir, kernel->extent[axis], length));
}

/* Fetching */

/* A block does not start on a line, so it touches one more. */
static int lines_of(int elements, int element_bytes)
{
    return (int)tt_ceil_div((int64_t)elements * element_bytes, TT_LINE_BYTES) + 1;
}

static void prefetch_array(const struct kernel *kernel, ir_value thread, const struct tile *tile,
                           enum tt_array array, enum axis axis)
{
    struct ir *ir = kernel->ir;
    const struct tt_matrix shape = tt_problem_array(&kernel->plan->problem, array);
    if (!shape.columns)
        return;
    const int bytes = tt_dtype_bits(shape.dtype) / 8;
    ir_value index = ir_add(ir, tile->origin[axis], ir_mul(ir, thread, TT_LINE_BYTES / bytes));
    IR_IF (ir, ir_lt(ir, thread, lines_of(kernel->plan->config.block[axis], bytes)))
        hw_prefetch(ir, array_address(kernel, array, inside(kernel, axis, index, 1)));
}

static void prefetch_output(const struct kernel *kernel, const struct tile *tile)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int lines = lines_of(plan->config.block[AXIS_N], plan->output_bytes);
    const int threads = plan->team_groups * plan->group_threads;
    IR_FOR (ir, line, ir_rem(ir, kernel->thread, threads),
            ir_i32(ir, (int64_t)lines * plan->config.block[AXIS_M]), ir_i32(ir, threads)) {
        ir_value at[] = {ir_div(ir, line.index, lines), ir_mul(ir, ir_rem(ir, line.index, lines),
                                                               TT_LINE_BYTES / plan->output_bytes)};
        for (enum axis axis = AXIS_M; axis <= AXIS_N; axis++)
            at[axis] = inside(kernel, axis, ir_add(ir, tile->origin[axis], at[axis]), 1);
        hw_prefetch(ir, tile_output_address(kernel, tile, at));
    }
}

void epilogue_prefetch(const struct epilogue *epilogue, const struct consumer *consumer,
                       const struct tile *tile)
{
    const struct kernel *kernel = epilogue->kernel;
    prefetch_array(kernel, consumer->thread, tile, TT_ARRAY_ROW_SCALE, AXIS_M);
    prefetch_array(kernel, consumer->thread, tile, TT_ARRAY_COLUMN_SCALE, AXIS_N);
    prefetch_array(kernel, consumer->thread, tile, TT_ARRAY_BIAS, AXIS_N);
    if (epilogue->beta)
        prefetch_output(kernel, tile);
}

/* Applying. Each sum loads all that it needs, and the compiler merges the loads that repeat. */

/* One sum's place: it is number `lane` of `width` neighbours, which one load serves. */
struct place {
    ir_value at[2];
    int ahead; /* further columns, which cost no instruction */
    int width, lane;
};

static ir_value load_lane(struct ir *ir, const struct place *place, enum tt_dtype dtype,
                          ir_value address)
{
    ir_value run = ir_load(ir, LLVMVectorType(element_type(ir, dtype), place->width),
                           ir_add(ir, address, (int64_t)place->ahead * tt_dtype_bits(dtype) / 8));
    return element_widen(ir, ir_element(ir, run, place->lane), dtype);
}

static ir_value load_column(const struct kernel *kernel, const struct place *place,
                            enum tt_array array)
{
    const struct tt_matrix shape = tt_problem_array(&kernel->plan->problem, array);
    if (!shape.columns)
        return nullptr;
    return for_arithmetic(kernel, load_lane(kernel->ir, place, shape.dtype,
                                            array_address(kernel, array, place->at[AXIS_N])));
}

/* `a * b + c` in one instruction, where `b` and `c` may be null. */
static ir_value times_plus(struct ir *ir, ir_value a, ir_value b, ir_value c)
{
    if (!c)
        return times(ir, a, b);
    return b ? ir_multiply_add(ir, a, b, c) : ir_fadd(ir, a, c);
}

/* SiLU is x * sigmoid(x), and GELU's tanh form is x * sigmoid(sqrt(8 / pi) * (x + c * x^3)). */
static ir_value activate(const struct kernel *kernel, ir_value x)
{
    struct ir *ir = kernel->ir;
    if (has(kernel, TT_RELU))
        return ir_intrinsic(ir, LLVMTypeOf(x) == ir->f64 ? "llvm.maximum.f64" : "llvm.maximum.f32",
                            LLVMTypeOf(x), IR_ARGS(x, LLVMConstNull(LLVMTypeOf(x))));
    if (!has(kernel, TT_GELU | TT_SILU))
        return x;
    const double to_power_of_2 = -1 / G_LN2, gelu = to_power_of_2 * 1.5957691216, cubic = 0.044715;
    ir_value slope = ir_f32(ir, to_power_of_2);
    if (has(kernel, TT_GELU))
        slope = times_plus(ir, ir_fmul(ir, x, x), ir_f32(ir, gelu * cubic), ir_f32(ir, gelu));
    ir_value divisor = ir_fadd(ir, hw_exp2(ir, ir_fmul(ir, x, slope)), ir_f32(ir, 1));
    return ir_fmul(ir, x, hw_reciprocal(ir, divisor));
}

static ir_value apply(const struct epilogue *epilogue, const struct tile *tile,
                      const struct place *place, ir_value sum)
{
    const struct kernel *kernel = epilogue->kernel;
    struct ir *ir = kernel->ir;
    ir_value term = load_column(kernel, place, TT_ARRAY_BIAS);
    if (epilogue->beta) {
        ir_value old = load_lane(ir, place, kernel->plan->problem.dtype[TT_C],
                                 tile_output_address(kernel, tile, place->at));
        /* As in BLAS, a beta of zero hides whatever C holds, even a NaN. */
        ir_value zero = LLVMConstNull(LLVMTypeOf(old));
        old = ir_select(ir, LLVMBuildFCmp(ir->builder, LLVMRealOEQ, epilogue->beta, zero, ""), zero,
                        old);
        term = times_plus(ir, old, epilogue->beta, term);
    }
    ir_value factor =
        times(ir, epilogue->factor, load_scale(kernel, TT_ARRAY_ROW_SCALE, place->at[AXIS_M]));
    ir_value value =
        times(ir, element_float(ir, sum), load_column(kernel, place, TT_ARRAY_COLUMN_SCALE));
    return times(ir, activate(kernel, times_plus(ir, value, factor, term)), epilogue->out_scale);
}

/* The run starts `ahead` columns after `at`. */
static ir_value apply_run(const struct epilogue *epilogue, const struct tile *tile,
                          const ir_value at[2], int ahead, ir_value sums)
{
    const struct kernel *kernel = epilogue->kernel;
    struct ir *ir = kernel->ir;
    const struct side_plan *across = plan_side_along(kernel->plan, AXIS_N);
    const bool overhangs =
        !schedule_stays_within_columns(kernel->plan) || across->extent < across->instruction;
    const int length = ir_vector_length(sums);
    const int width = kernel_stores_runs(kernel, length) ? length : 1;
    ir_value results[PLAN_RUN];
    for (int i = 0; i < length; i++) {
        struct place place = {.at = {inside(kernel, AXIS_M, at[AXIS_M], 1), at[AXIS_N]},
                              .ahead = ahead + i / width * width,
                              .width = width,
                              .lane = i % width};
        if (overhangs) {
            place.at[AXIS_N] = inside(kernel, AXIS_N, ir_add(ir, at[AXIS_N], place.ahead), width);
            place.ahead = 0;
        }
        results[i] = apply(epilogue, tile, &place, ir_element(ir, sums, i));
    }
    return ir_vector(ir, results, length);
}

static bool is_needed(const struct tt_problem *problem)
{
    return problem->epilogue || (problem->accumulator == TT_S32 && problem->dtype[TT_C] != TT_S32);
}

ir_value epilogue_apply_run(const struct epilogue *epilogue, const struct tile *tile,
                            const ir_value at[2], ir_value sums)
{
    return is_needed(&epilogue->kernel->plan->problem) ? apply_run(epilogue, tile, at, 0, sums)
                                                       : sums;
}

struct consumer epilogue_apply(const struct epilogue *epilogue, const struct consumer *consumer,
                               const struct tile *tile, int first, int count)
{
    struct ir *ir = epilogue->kernel->ir;
    const struct plan *plan = epilogue->kernel->plan;
    const enum side down = plan_side_down(plan);
    const int width = consumer_run(plan);
    struct consumer finished = *consumer;
    if (!is_needed(&plan->problem))
        return finished;
    ir_value top = ir_add(ir, tile->origin[AXIS_M], consumer->corner[down]);
    ir_value left = ir_add(ir, tile->origin[AXIS_N], consumer->corner[!down]);
    for (int i = first; i < first + count; i += width) {
        const struct spot spot = consumer_spot(plan, i);
        ir_value results =
            apply_run(epilogue, tile, (ir_value[]){ir_add(ir, top, spot.along[down]), left},
                      spot.along[!down], consumer_sums(ir, consumer, i, width));
        for (int lane = 0; lane < width; lane++) {
            ir_value result = ir_element(ir, results, lane), sum = consumer->accumulators[i + lane];
            finished.accumulators[i + lane] = ir_variable(ir, "result", result);
            /*
             * The next tile's first instruction names the sums, which would keep their registers.
             */
            ir_set(ir, sum, LLVMConstNull(LLVMGetAllocatedType(sum)));
        }
    }
    return finished;
}
