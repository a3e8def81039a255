#include "kernels/emit/slot_store.h"

#include "kernels/layout/swizzle.h"

/* One round fills one store slot with up to PLAN_STORE_COLUMNS of an instruction tile. */
struct round {
    int number;
    int row_tile, column_tile;
    int first_column, columns;
};

/* A thread holds one sum for every two columns. */
static int first_sum(const struct plan *plan, const struct round *round)
{
    return consumer_fragment(plan, round->row_tile, round->column_tile) + round->first_column / 2;
}

/* From a position in C's orientation to its byte in a slot. */
static struct linear_map slot_map_of_c(const struct plan *plan)
{
    return swizzle_tile_map(plan->recipe.boxes[TT_C].swizzle, PLAN_STORE_COLUMNS,
                            plan->output_bytes);
}

/* The same from a position in the instruction's orientation. */
static struct linear_map slot_map(const struct plan *plan)
{
    const struct linear_map of_c = slot_map_of_c(plan);
    if (!plan->config.swap)
        return of_c;
    struct linear_map transpose;
    for (int bit = 0; bit < LINEAR_BITS; bit++)
        transpose.basis[bit] = linear_mirror(1U << bit);
    return linear_then(&transpose, &of_c);
}

static ir_value rounded_sums(const struct kernel *kernel, const struct consumer *consumer,
                             int first, int count)
{
    return element_round(kernel->ir, consumer_sums(kernel->ir, consumer, first, count),
                         kernel->plan->problem.dtype[TT_C]);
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

static void fill_by_matrices(const struct kernel *kernel, const struct consumer *consumer,
                             const struct round *round, ir_value slot)
{
    enum { MATRIX_COLUMNS = 8, STEP_COLUMNS = 2 * MATRIX_COLUMNS };
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct linear_map in_slot = slot_map(plan), starts = line_starts(plan);
    const struct linear_map from_thread = linear_then(&starts, &in_slot);
    ir_value line = ir_linear_apply(ir, &from_thread, consumer->thread);

    for (int column = 0; column < round->columns; column += STEP_COLUMNS) {
        const int matrices = MIN(STEP_COLUMNS, round->columns - column) / MATRIX_COLUMNS * 2;
        const int first = first_sum(plan, round) + column / 2;
        ir_value pairs[4];
        for (int i = 0; i < matrices; i++)
            pairs[i] = ir_bitcast(ir, rounded_sums(kernel, consumer, first + 2 * i, 2), ir->i32);
        ir_value offset = ir_xor(ir, line, linear_apply(&in_slot, LINEAR_AT(0, column)));
        ptx_store_matrices(ir, ir_add(ir, slot, offset), pairs, matrices, plan->config.swap);
    }
}

/* stmatrix serves only 16-bit elements. */
static void fill_by_elements(const struct kernel *kernel, const struct consumer *consumer,
                             const struct round *round, ir_value slot)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct fragment *fragment = plan->instruction->result;
    const struct linear_map in_slot = slot_map(plan);
    const struct linear_map from_thread = linear_then(&fragment->thread, &in_slot);
    const struct linear_map from_element = linear_then(&fragment->element, &in_slot);
    ir_value mine = ir_linear_apply(ir, &from_thread, consumer->thread);
    const int first = first_sum(plan, round);
    const int width = plan->config.swap ? 1 : 2;
    for (int i = 0; i < round->columns / 2; i += width) {
        ir_value offset = ir_xor(ir, mine, linear_apply(&from_element, i));
        ir_store(ir, ir_add(ir, slot, offset), rounded_sums(kernel, consumer, first + i, width));
    }
}

/* The part of C that a filled slot holds, by axis. */
struct patch {
    const struct tile *tile;
    ir_value slot;
    ir_value origin[2];
    int extent[2];
};

static struct patch patch_of(const struct kernel *kernel, const struct consumer *consumer,
                             const struct tile *tile, const struct round *round, ir_value slot)
{
    struct ir *ir = kernel->ir;
    const struct side_plan *sides = kernel->plan->sides;
    const int offsets[] = {
        consumer_tile_offset(&sides[SIDE_ROWS], round->row_tile),
        consumer_tile_offset(&sides[SIDE_COLUMNS], round->column_tile) + round->first_column,
    };
    struct patch patch = {.tile = tile, .slot = slot};
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const enum axis axis = sides[which].axis;
        patch.origin[axis] =
            ir_add(ir, ir_add(ir, tile->origin[axis], consumer->start[which]), offsets[which]);
        patch.extent[axis] = which == SIDE_ROWS ? sides[which].instruction : round->columns;
    }
    return patch;
}

static void send_by_tma(const struct kernel *kernel, const struct patch *patch)
{
    struct ir *ir = kernel->ir;
    const struct tt_box *shape = &kernel->plan->recipe.boxes[TT_C];
    const struct linear_map in_slot = slot_map_of_c(kernel->plan);
    for (int row = 0; row < patch->extent[AXIS_M]; row += shape->rows) {
        for (int column = 0; column < patch->extent[AXIS_N]; column += shape->columns) {
            const struct ptx_box box = {
                kernel->maps[TT_C], ir_add(ir, patch->origin[AXIS_N], column),
                ir_add(ir, patch->origin[AXIS_M], row), patch->tile->matrix};
            ptx_tma_store(ir, box,
                          ir_add(ir, patch->slot, linear_apply(&in_slot, LINEAR_AT(row, column))));
        }
    }
    ptx_tma_store_commit(ir);
}

/* Copies the columns that TMA leaves out. A warp writes along a row, and a thread down a column. */
static void send_by_threads(const struct kernel *kernel, const struct consumer *consumer,
                            const struct patch *patch)
{
    enum { ROWS_AT_ONCE = 16 };
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct linear_map in_slot = slot_map_of_c(plan);
    const int width = kernel_stores_runs(kernel, 2) ? 2 : 1;
    const int across = PLAN_STORE_COLUMNS / width, down = WARPGROUP_THREADS / across;
    const int at_once = patch->extent[AXIS_M] % ROWS_AT_ONCE ? ROWS_AT_ONCE / 2 : ROWS_AT_ONCE;
    ir_type run = LLVMVectorType(element_type(ir, plan->problem.dtype[TT_C]), width);
    ir_value column = ir_mul(ir, ir_rem(ir, consumer->thread, across), width);
    ir_value in_c = ir_add(ir, patch->origin[AXIS_N], column);
    ir_value left_out = ir_and(ir, ir_ge(ir, in_c, tt_whole_columns(&plan->problem)),
                               ir_lt(ir, in_c, kernel->extent[AXIS_N]));
    ir_value rows = ir_min(ir, ir_sub_or_zero(ir, kernel->extent[AXIS_M], patch->origin[AXIS_M]),
                           ir_i32(ir, patch->extent[AXIS_M]));
    rows = ir_select(ir, ir_and(ir, left_out, ir_lt(ir, column, patch->extent[AXIS_N])), rows,
                     ir_i32(ir, 0));

    IR_FOR (ir, row, ir_div(ir, consumer->thread, across), rows, ir_i32(ir, at_once)) {
        ir_value from = ir_linear_apply(ir, &in_slot,
                                        ir_or(ir, ir_shl(ir, row.index, LINEAR_ROW_SHIFT), column));
        ir_value to = tile_output_address(
            kernel, patch->tile, (ir_value[]){ir_add(ir, patch->origin[AXIS_M], row.index), in_c});
        ir_value values[ROWS_AT_ONCE];
        for (int i = 0; i < at_once; i += down)
            values[i] = ir_load(
                ir, run,
                ir_add(ir, patch->slot, ir_xor(ir, from, linear_apply(&in_slot, LINEAR_AT(i, 0)))));
        for (int i = 0; i < at_once; i += down) {
            IR_IF (ir, ir_lt(ir, ir_add(ir, row.index, i), rows))
                ir_store(ir, ir_add(ir, to, i * plan->problem.ld[TT_C] * plan->output_bytes),
                         values[i]);
        }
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

    const struct patch patch = patch_of(kernel, consumer, tile, round, slot);
    const int64_t by_tma = tt_whole_columns(&kernel->plan->problem);

    if (by_tma) {
        IR_IF (ir, sends_stores(kernel, consumer))
            ptx_tma_store_wait(ir, rounds_between(kernel->plan, round->number));
    }
    ptx_sync_threads(ir, barrier, WARPGROUP_THREADS);
    (kernel->plan->output_bytes == 2 ? fill_by_matrices : fill_by_elements)(kernel, consumer, round,
                                                                            slot);
    if (by_tma)
        ptx_fence_for_tma(ir);
    ptx_sync_threads(ir, barrier, WARPGROUP_THREADS);
    if (by_tma) {
        IR_IF (ir, sends_stores(kernel, consumer))
            send_by_tma(kernel, &patch);
    }
    if (by_tma < kernel->plan->problem.n)
        send_by_threads(kernel, consumer, &patch);
}

void slot_store_tile(const struct kernel *kernel, const struct consumer *consumer,
                     const struct epilogue *epilogue, const struct tile *tile)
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
        const struct consumer finished =
            epilogue_apply(epilogue, consumer, tile, first_sum(plan, &round), round.columns / 2);
        store_round(kernel, &finished, tile, &round);
    }
}

void slot_store_finish(const struct kernel *kernel, const struct consumer *consumer)
{
    IR_IF (kernel->ir, sends_stores(kernel, consumer))
        ptx_tma_store_wait(kernel->ir, 0);
}
