#include "kernels/emit/epilogue.h"

#include "kernels/layout/swizzle.h"

static int output_bytes(const struct plan *plan)
{
    return tt_dtype_bits(plan->problem.dtype[TT_C]) / 8;
}

static enum side side_along_m(const struct plan *plan)
{
    return plan->config.swap ? SIDE_COLUMNS : SIDE_ROWS;
}

static ir_value round_sums(const struct kernel *kernel, ir_value sums)
{
    struct ir *ir = kernel->ir;
    ir_type type = ir_float_type(ir, kernel->plan->problem.dtype[TT_C]);
    return ir_convert(ir, sums, LLVMVectorType(type, ir_vector_length(sums)));
}

static ir_value output_address(const struct kernel *kernel, const ir_value at[2])
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_value row = ir_mul(ir, ir_convert(ir, at[AXIS_M], ir->i64), plan->problem.ld[TT_C]);
    ir_value index = ir_add(ir, row, ir_convert(ir, at[AXIS_N], ir->i64));
    return ir_add(ir, kernel->output, ir_mul(ir, index, output_bytes(plan)));
}

/* Stores from registers */

void epilogue_store_run(const struct kernel *kernel, const ir_value at[2], ir_value sums,
                        ir_value wanted)
{
    struct ir *ir = kernel->ir;
    const int length = ir_vector_length(sums);
    const bool whole = kernel->plan->problem.n % length == 0;
    ir_value values = round_sums(kernel, sums), address = output_address(kernel, at);
    wanted = ir_and(ir, wanted, ir_lt(ir, at[AXIS_M], kernel->extent[AXIS_M]));
    for (int i = 0; i < (whole ? 1 : length); i++) {
        IR_IF (ir, ir_and(ir, wanted, ir_lt(ir, ir_add(ir, at[AXIS_N], i), kernel->extent[AXIS_N])))
            ir_store(ir, ir_add(ir, address, (int64_t)i * output_bytes(kernel->plan)),
                     whole ? values : ir_element(ir, values, i));
    }
}

/* Each sum lies a constant away from the thread's first, so one address and two bounds serve all.
 */
static void store_from_registers(const struct kernel *kernel, const struct consumer *consumer,
                                 const struct tile *tile)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const enum side down = side_along_m(plan);
    ir_value at[2] = {0}, room[SIDE_COUNT];
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const struct side_plan *side = &plan->sides[which];
        ir_value origin = tile->origin[side->axis];
        ir_value block = ir_min(ir, ir_sub_or_zero(ir, kernel->extent[side->axis], origin),
                                ir_i32(ir, side->extent));
        room[which] = ir_sub_or_zero(ir, block, consumer->corner[which]);
        at[side->axis] = ir_add(ir, origin, consumer->corner[which]);
    }
    ir_value first = output_address(kernel, at);

    /* Two sums go out together if they are neighbours in C, on one side of its edge. */
    const int width = !plan->config.swap && plan->problem.n % 2 == 0 ? 2 : 1;
    for (int i = 0; i < plan->accumulators; i += width) {
        const struct spot spot = consumer_spot(plan, i);
        const int64_t distance = spot.along[down] * plan->problem.ld[TT_C] + spot.along[!down];
        ir_value values = round_sums(kernel, consumer_sums(ir, consumer, i, width));
        IR_IF (ir, ir_and(ir, ir_ge(ir, room[SIDE_ROWS], spot.along[SIDE_ROWS] + 1),
                          ir_ge(ir, room[SIDE_COLUMNS], spot.along[SIDE_COLUMNS] + 1)))
            ir_store(ir, ir_add(ir, first, distance * output_bytes(plan)), values);
    }
}

/* Stores through shared memory and TMA */

/* One round fills one store slot with up to PLAN_STORE_COLUMNS of an instruction tile. */
struct round {
    int number;
    int row_tile, column_tile;
    int first_column, columns;
};

/* From a position in the instruction's orientation to its byte in a slot, which is in C's. */
static struct linear_map slot_map(const struct plan *plan)
{
    const struct linear_map of_c =
        swizzle_tile_map(plan->recipe.boxes[TT_C].swizzle, PLAN_STORE_COLUMNS, output_bytes(plan));
    if (!plan->config.swap)
        return of_c;
    struct linear_map transpose;
    for (int bit = 0; bit < LINEAR_BITS; bit++)
        transpose.basis[bit] = linear_mirror(1U << bit);
    return linear_then(&transpose, &of_c);
}

/*
 * For stmatrix each thread names the start of one stored line of an 8x8 matrix. Threads 0-7 serve
 * the first matrix: its rows, or its columns if it is transposed. The other matrices lie as the
 * fragment's elements do, and the warps as the fragment's warps.
 */
static struct linear_map line_starts(const struct plan *plan)
{
    const struct fragment *fragment = plan->instruction->result;
    struct linear_map map = fragment->thread;
    for (int bit = 0; bit < 3; bit++)
        map.basis[bit] = plan->config.swap ? LINEAR_AT(0, 1 << bit) : LINEAR_AT(1 << bit, 0);
    map.basis[3] = fragment->element.basis[1];
    map.basis[4] = fragment->element.basis[2];
    return map;
}

static void fill_slot(const struct kernel *kernel, const struct consumer *consumer,
                      const struct round *round, ir_value slot)
{
    enum { MATRIX_COLUMNS = 8, STEP_COLUMNS = 2 * MATRIX_COLUMNS };
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct linear_map in_slot = slot_map(plan), starts = line_starts(plan);
    const struct linear_map from_thread = linear_then(&starts, &in_slot);
    ir_value line = ir_linear_apply(ir, &from_thread, consumer->thread);
    const int fragment = consumer_fragment(plan, round->row_tile, round->column_tile);

    for (int column = 0; column < round->columns; column += STEP_COLUMNS) {
        const int matrices = MIN(STEP_COLUMNS, round->columns - column) / MATRIX_COLUMNS * 2;
        const int first = fragment + (round->first_column + column) / 2;
        ir_value pairs[4];
        for (int i = 0; i < matrices; i++)
            pairs[i] = ir_bitcast(
                ir, round_sums(kernel, consumer_sums(ir, consumer, first + 2 * i, 2)), ir->i32);
        ir_value offset = ir_xor(ir, line, linear_apply(&in_slot, LINEAR_AT(0, column)));
        ptx_store_matrices(ir, ir_add(ir, slot, offset), pairs, matrices, plan->config.swap);
    }
}

/* The row and column in C of the round's first row, `skip` of its columns in. */
static void locate(const struct kernel *kernel, const struct consumer *consumer,
                   const struct tile *tile, const struct round *round, int skip, ir_value in_c[2])
{
    struct ir *ir = kernel->ir;
    const struct side_plan *sides = kernel->plan->sides;
    const int offsets[] = {
        consumer_tile_offset(&sides[SIDE_ROWS], round->row_tile),
        consumer_tile_offset(&sides[SIDE_COLUMNS], round->column_tile) + round->first_column + skip,
    };
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const enum axis axis = sides[which].axis;
        in_c[axis] =
            ir_add(ir, ir_add(ir, tile->origin[axis], consumer->start[which]), offsets[which]);
    }
}

static void send_slot(const struct kernel *kernel, const struct consumer *consumer,
                      const struct tile *tile, const struct round *round, ir_value slot)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct tt_box *box = &plan->recipe.boxes[TT_C];
    const struct linear_map in_slot = slot_map(plan);
    const int step = plan->config.swap ? box->rows : box->columns;
    for (int column = 0; column < round->columns; column += step) {
        ir_value at[2] = {0};
        locate(kernel, consumer, tile, round, column, at);
        ptx_tma_store(ir, (struct ptx_box){kernel->maps[TT_C], at[AXIS_N], at[AXIS_M]},
                      ir_add(ir, slot, linear_apply(&in_slot, LINEAR_AT(0, column))));
    }
    ptx_tma_store_commit(ir);
}

/* Copies the columns that TMA leaves out, if the slot has them: one row of C a thread. */
static void send_ragged_end(const struct kernel *kernel, const struct consumer *consumer,
                            const struct tile *tile, const struct round *round, ir_value slot)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int64_t whole = tt_whole_columns(&plan->problem);
    const int extent[] = {plan->instruction->m, round->columns};
    const enum side down = side_along_m(plan), across = !down;
    ir_value at[2] = {0}, in_slot[SIDE_COUNT];
    locate(kernel, consumer, tile, round, 0, at);
    in_slot[down] = consumer->thread;
    in_slot[across] = ir_sub(ir, ir_i32(ir, whole), at[AXIS_N]);
    const ir_value in_c[] = {ir_add(ir, at[AXIS_M], consumer->thread), ir_i32(ir, whole)};
    ir_value held = ir_and(ir, ir_lt(ir, in_slot[down], extent[down]),
                           ir_lt(ir, in_slot[across], extent[across]));
    IR_IF (ir, ir_and(ir, held, ir_lt(ir, in_c[AXIS_M], kernel->extent[AXIS_M]))) {
        const struct linear_map map = slot_map(plan);
        ir_value position =
            ir_or(ir, ir_shl(ir, in_slot[SIDE_ROWS], LINEAR_ROW_SHIFT), in_slot[SIDE_COLUMNS]);
        ir_value from = ir_add(ir, slot, ir_linear_apply(ir, &map, position));
        ir_value to = output_address(kernel, in_c);
        ir_type type = ir_float_type(ir, plan->problem.dtype[TT_C]);
        for (int64_t i = 0; i < plan->problem.n - whole; i++)
            ir_store(ir, ir_add(ir, to, i * output_bytes(plan)),
                     ir_load(ir, type, ir_add(ir, from, i * output_bytes(plan))));
    }
}

/* How many rounds have used other slots since this round's slot was last used. */
static int rounds_between(const struct plan *plan, int round)
{
    const int slots = plan->config.store_slots;
    if (round >= slots)
        return slots - 1;
    return round + (plan->store_rounds - 1 - round) % slots; /* that was for the tile before */
}

static ir_value sends_stores(const struct kernel *kernel, const struct consumer *consumer)
{
    return ir_eq(kernel->ir, consumer->thread, 0);
}

static void store_round(const struct kernel *kernel, const struct consumer *consumer,
                        const struct tile *tile, const struct round *round)
{
    struct ir *ir = kernel->ir;
    const struct shared_plan *shared = &kernel->plan->shared;
    const int slots = kernel->plan->config.store_slots;
    ir_value index = ir_add(ir, ir_mul(ir, kernel->group, slots), round->number % slots);
    ir_value slot = ir_add(ir, kernel_shared(kernel, shared->store_slots),
                           ir_mul(ir, index, shared->store_slot_bytes));
    /* Barrier 0 belongs to the whole CTA. A number that is not constant reserves all 16. */
    ir_value barrier = kernel->plan->groups == 1 ? ir_i32(ir, 1) : ir_add(ir, kernel->group, 1);

    IR_IF (ir, sends_stores(kernel, consumer))
        ptx_tma_store_wait(ir, rounds_between(kernel->plan, round->number));
    ptx_sync_threads(ir, barrier, WARPGROUP_THREADS);
    fill_slot(kernel, consumer, round, slot);
    ptx_fence_for_tma(ir);
    ptx_sync_threads(ir, barrier, WARPGROUP_THREADS);
    IR_IF (ir, sends_stores(kernel, consumer))
        send_slot(kernel, consumer, tile, round, slot);
    if (tt_whole_columns(&kernel->plan->problem) < kernel->plan->problem.n)
        send_ragged_end(kernel, consumer, tile, round, slot);
}

static void store_through_tma(const struct kernel *kernel, const struct consumer *consumer,
                              const struct tile *tile)
{
    const struct plan *plan = kernel->plan;
    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    const int per_fragment = plan->store_rounds / (rows->tiles * columns->tiles);
    for (int number = 0; number < plan->store_rounds; number++) {
        const int first_column = number % per_fragment * PLAN_STORE_COLUMNS;
        const struct round round = {
            .number = number,
            .row_tile = number / per_fragment / columns->tiles,
            .column_tile = number / per_fragment % columns->tiles,
            .first_column = first_column,
            .columns = MIN(PLAN_STORE_COLUMNS, columns->instruction - first_column),
        };
        store_round(kernel, consumer, tile, &round);
    }
}

void epilogue_emit(const struct kernel *kernel, const struct consumer *consumer,
                   const struct tile *tile)
{
    if (kernel->plan->config.store_slots)
        store_through_tma(kernel, consumer, tile);
    else
        store_from_registers(kernel, consumer, tile);
}

void epilogue_finish(const struct kernel *kernel, const struct consumer *consumer)
{
    if (!kernel->plan->config.store_slots)
        return;
    IR_IF (kernel->ir, sends_stores(kernel, consumer))
        ptx_tma_store_wait(kernel->ir, 0);
}
