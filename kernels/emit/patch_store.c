#include "kernels/emit/patch_store.h"

#include "kernels/emit/register_store.h"

static ir_value slot_address(const struct kernel *kernel, ir_value row, ir_value column)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_value slot = ir_add(ir, kernel_shared(kernel, plan->shared.store_slots),
                           ir_mul(ir, kernel->group, plan->shared.store_slot_bytes));
    return ir_add(
        ir, slot,
        ir_mul(ir, ir_add(ir, ir_mul(ir, row, plan->patch.pitch), column), plan->sum_bytes));
}

/* `tiles` are the warp's instruction tiles at which the patch starts, along M and N. */
static void fill(const struct kernel *kernel, const struct consumer *consumer, const int tiles[2])
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const bool swap = plan->config.swap;
    const enum side down = plan_side_down(plan);
    ir_value row = ir_sub(ir, consumer->corner[down], consumer->start[down]);
    ir_value column = ir_sub(ir, consumer->corner[!down], consumer->start[!down]);
    for (int i = 0; i < plan->patch.tiles; i++) {
        const int across = tiles[AXIS_N] + i;
        const int first = swap ? consumer_fragment(plan, across, tiles[AXIS_M])
                               : consumer_fragment(plan, tiles[AXIS_M], across);
        ir_value address = ir_add(ir, slot_address(kernel, row, column),
                                  (int64_t)i * plan->sides[!down].instruction * plan->sum_bytes);
        consumer_write_sums(kernel, consumer, first, plan->fragment_size, address,
                            plan->patch.pitch);
    }
}

static void send(const struct epilogue *epilogue, const struct consumer *consumer,
                 const struct tile *tile, const int tiles[2])
{
    const struct kernel *kernel = epilogue->kernel;
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const enum side down = plan_side_down(plan);
    const int rows = plan->sides[down].instruction;
    const int runs = plan->patch.tiles * plan->sides[!down].instruction / PLAN_RUN;
    const int at_once = MIN(plan->group_threads / runs, rows);
    ir_value row = ir_rem(ir, ir_div(ir, consumer->thread, runs), at_once);
    ir_value column = ir_mul(ir, ir_rem(ir, consumer->thread, runs), PLAN_RUN);
    ir_value top = ir_add(ir, ir_add(ir, tile->origin[AXIS_M], consumer->start[down]), row);
    ir_value left = ir_add(ir, ir_add(ir, tile->origin[AXIS_N], consumer->start[!down]), column);
    left = ir_add(ir, left, consumer_tile_offset(&plan->sides[!down], tiles[AXIS_N]));
    ir_type run = LLVMVectorType(element_sum_type(ir, plan->problem.accumulator), PLAN_RUN);
    for (int done = 0; done < rows; done += at_once) {
        const ir_value at[] = {
            ir_add(ir, top, consumer_tile_offset(&plan->sides[down], tiles[AXIS_M]) + done), left};
        ir_value sums = ir_load(ir, run,
                                ir_add(ir, slot_address(kernel, row, column),
                                       (int64_t)done * plan->patch.pitch * plan->sum_bytes));
        register_store_run(kernel, tile, at, epilogue_apply_run(epilogue, tile, at, sums),
                           ir_lt(ir, consumer->thread, (int64_t)at_once * runs));
    }
}

void patch_store_tile(const struct kernel *kernel, const struct consumer *consumer,
                      const struct epilogue *epilogue, const struct tile *tile)
{
    const struct plan *plan = kernel->plan;
    const int across = plan_side_along(plan, AXIS_N)->tiles;
    for (int round = 0; round < plan->store_rounds; round++) {
        const int tiles[] = {round * plan->patch.tiles / across,
                             round * plan->patch.tiles % across};
        fill(kernel, consumer, tiles);
        hw_sync_warp(kernel->ir);
        send(epilogue, consumer, tile, tiles);
        hw_sync_warp(kernel->ir);
    }
}
