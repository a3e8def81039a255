#include "kernels/emit/stage.h"

ir_value stage_address(const struct kernel *kernel, const struct side_plan *side, ir_value row,
                       ir_value column)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct shared_tile tile = plan_panel(plan, side);
    const struct linear_map map = shared_tile_map(&tile);
    const int width = tile.panel_columns;
    ir_value position = ir_or(ir, ir_shl(ir, row, LINEAR_ROW_SHIFT), ir_rem(ir, column, width));
    ir_value panel = ir_add(ir, kernel_shared(kernel, plan->shared.stages + side->offset),
                            ir_mul(ir, ir_div(ir, column, width), side->panel_bytes));
    return ir_add(ir, panel, ir_mul(ir, ir_linear_apply(ir, &map, position), plan->element_bytes));
}

/* A swizzle is its own inverse. */
ir_value stage_column_at(const struct kernel *kernel, const struct side_plan *side, ir_value row,
                         ir_value column)
{
    struct ir *ir = kernel->ir;
    const struct shared_tile tile = plan_panel(kernel->plan, side);
    const struct linear_map map = shared_tile_map(&tile);
    ir_value position = ir_or(ir, ir_shl(ir, row, LINEAR_ROW_SHIFT), column);
    return ir_rem(ir, ir_linear_apply(ir, &map, position), tile.panel_columns);
}

ir_value stage_move(const struct kernel *kernel, const struct side_plan *side, ir_value address,
                    int rows, int columns)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct shared_tile tile = plan_panel(plan, side);
    const struct linear_map map = shared_tile_map(&tile);
    const int width = tile.panel_columns;
    const int offset =
        (int)linear_apply(&map, LINEAR_AT(rows, columns % width)) * plan->element_bytes;
    const int permuted = swizzle_row_bytes(side->swizzle) - SWIZZLE_PIECE_BYTES;
    return ir_add(ir, ir_xor(ir, address, offset & permuted),
                  (offset & ~permuted) + columns / width * side->panel_bytes);
}

ir_value stage_after(const struct kernel *kernel, ir_value offset)
{
    struct ir *ir = kernel->ir;
    const int64_t bytes = kernel->plan->shared.stage_bytes;
    if (kernel->plan->config.stages == 1)
        return offset;
    return ir_select(ir, ir_eq(ir, offset, (kernel->plan->config.stages - 1) * bytes),
                     ir_i32(ir, 0), ir_add(ir, offset, bytes));
}
