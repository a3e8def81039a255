#include "kernels/emit/tma_loader.h"

#include "kernels/emit/ring.h"

/* What one stage receives. tt_recipe_bind() cuts A's boxes down to M rows. */
static ir_value arriving_bytes(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct side_plan *a = plan_side_along(plan, AXIS_M);
    const struct side_plan *b = plan_side_along(plan, AXIS_N);
    const int of_a = a->panels * a->panel_bytes, of_b = b->panels * b->panel_bytes;
    if (!a->k_major)
        return ir_i32(ir, of_a + of_b);
    const int box_rows = plan->recipe.boxes[TT_A].rows;
    ir_value rows = ir_min(ir, kernel->extent[AXIS_M], ir_i32(ir, box_rows));
    return ir_add(ir, ir_mul(ir, rows, of_a / box_rows), of_b);
}

/* The mask of the CTAs that receive this CTA's slice, or null if it is alone. */
static ir_value receivers(const struct kernel *kernel, const struct side_plan *side)
{
    struct ir *ir = kernel->ir;
    if (side->sharers == 1)
        return nullptr;
    const enum axis axis = axis_across(side->axis);
    int mask = 0;
    for (int i = 0; i < side->sharers; i++)
        mask |= 1 << i * kernel_rank_stride(kernel, axis);
    return ir_shl(ir, ir_i32(ir, mask), kernel_peer(kernel, axis, ir_i32(ir, 0)));
}

/* Where a K tile goes. Without a stage it goes only as far as L2. */
struct destination {
    ir_value stage, barrier;
};

/* Fetches this CTA's slice of each panel of one operand's K tile. */
static void fetch(const struct kernel *kernel, const struct side_plan *side,
                  const struct tile *tile, ir_value k_tile, struct destination to)
{
    struct ir *ir = kernel->ir;
    const struct tt_box *shape = &kernel->plan->recipe.boxes[side->operand];
    const int slice_rows = side->panel_rows / side->sharers;
    ir_value k = ir_mul(ir, k_tile, kernel->plan->config.block[AXIS_K]);
    ir_value left = side->k_major ? k : tile->origin[side->axis];
    ir_value top = side->k_major ? tile->origin[side->axis] : k;
    ir_value slice = ir_mul(ir, kernel->place[axis_across(side->axis)], slice_rows);

    for (int panel = 0; panel < side->panels; panel++) {
        for (int rows_done = 0; rows_done < slice_rows; rows_done += shape->rows) {
            ir_value row = ir_add(ir, slice, rows_done);
            const struct ptx_box box = {kernel->maps[side->operand],
                                        ir_add(ir, left, (int64_t)panel * shape->columns),
                                        ir_add(ir, top, row), tile->matrix};
            if (!to.stage) {
                ptx_tma_prefetch(ir, box);
                continue;
            }
            ir_value start = ir_add(ir, to.stage, side->offset + panel * side->panel_bytes);
            ptx_tma_load(ir, box, ir_add(ir, start, ir_mul(ir, row, side->row_bytes)), to.barrier,
                         receivers(kernel, side));
        }
    }
}

/*
 * Runs while the previous kernel may still write the operands. That is safe, since L2 is where
 * its writes go too. Clusters that need the same K tiles deal them out among themselves.
 */
static void prefetch_first_tiles(const struct kernel *kernel, const struct schedule *schedule)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct tile tile = schedule_tile(kernel, schedule, schedule->first);
    ir_value end =
        ir_min(ir, ir_add(ir, schedule->k_begin, plan->config.prefetch), schedule->k_end);
    for (enum axis axis = AXIS_M; axis <= AXIS_N; axis++) {
        const struct side_plan *side = plan_side_along(plan, axis);
        const enum axis across = axis_across(side->axis);
        ir_value begin = ir_add(ir, schedule->k_begin, tile.index[across]);
        IR_FOR (ir, ahead, begin, end, schedule->tiles[across])
            fetch(kernel, side, &tile, ahead.index, (struct destination){});
    }
}

/* The K tile after whose loads the next kernel may start, if `number` is the last tile. */
static ir_value trigger_point(const struct kernel *kernel, const struct schedule *schedule,
                              ir_value number)
{
    struct ir *ir = kernel->ir;
    const struct config *config = &kernel->plan->config;
    const int64_t last = kernel->plan->k_tiles / config->split_k - 1;
    ir_value is_last = ir_ge(ir, ir_add(ir, number, schedule->step), schedule->end);
    return ir_select(ir, is_last, ir_add(ir, schedule->k_begin, last * config->trigger / 100),
                     schedule->k_end);
}

void tma_loader_emit(const struct kernel *kernel, const struct schedule *schedule)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct ring ring = ring_for_producer(kernel);
    ir_value bytes = arriving_bytes(kernel);
    if (plan->config.trigger == 0)
        hw_launch_dependents(ir);
    if (plan->config.prefetch)
        prefetch_first_tiles(kernel, schedule);

    IR_FOR (ir, number, schedule->first, schedule->end, schedule->step) {
        const struct tile tile = schedule_tile(kernel, schedule, number.index);
        ir_value trigger = trigger_point(kernel, schedule, number.index);
        /* As late as possible, so that all the arithmetic above is hidden. It passes at once for
         * every tile but the first. */
        hw_wait_for_predecessor(ir);
        IR_FOR (ir, k, schedule->k_begin, schedule->k_end, ir_i32(ir, 1)) {
            struct destination to = {.barrier = ring_acquire(&ring, bytes)};
            to.stage = ir_add(ir, kernel_shared(kernel, plan->shared.stages), ring_offset(&ring));
            fetch(kernel, &plan->sides[SIDE_ROWS], &tile, k.index, to);
            fetch(kernel, &plan->sides[SIDE_COLUMNS], &tile, k.index, to);
            ring_advance(&ring, 1);
            if (plan->config.trigger) {
                IR_IF (ir, ir_eq(ir, k.index, trigger))
                    hw_launch_dependents(ir);
            }
        }
    }
    ring_finish(&ring);
}
