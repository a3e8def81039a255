#include "kernels/emit/schedule.h"

#include "kernels/runtime/integers.h"

/* The first `k_tiles % split_k` parts are one tile longer than the others. */
static ir_value first_k_tile(const struct kernel *kernel, ir_value part)
{
    struct ir *ir = kernel->ir;
    const int tiles = kernel->plan->k_tiles, parts = kernel->plan->config.split_k;
    return ir_add(ir, ir_mul(ir, part, tiles / parts), ir_min(ir, part, ir_i32(ir, tiles % parts)));
}

struct schedule schedule_begin(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct tt_recipe *recipe = &kernel->plan->recipe;
    ir_value tiles_m =
        ir_div(ir, ir_add(ir, kernel->extent[AXIS_M], recipe->tile_m - 1), recipe->tile_m);
    ir_value tiles_n = ir_i32(ir, tt_ceil_div(kernel->plan->problem.n, recipe->tile_n));
    return (struct schedule){
        .tiles = {ir_name(tiles_m, "tiles_m"), tiles_n},
        .first = ir_name(ir_div(ir, ptx_cta_index(ir), recipe->cluster), "cluster"),
        .end = ir_name(ir_mul(ir, tiles_m, tiles_n), "tiles"),
        .step = ir_name(ir_div(ir, ptx_cta_count(ir), recipe->cluster), "clusters"),
        .k_begin = first_k_tile(kernel, kernel->place[AXIS_K]),
        .k_end = first_k_tile(kernel, ir_add(ir, kernel->place[AXIS_K], 1)),
    };
}

/* Along an axis that is contiguous in some operand, blocks must start on TMA's boundaries. */
static ir_value last_origin(const struct kernel *kernel, enum axis axis)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const bool contiguous = axis == AXIS_N || !plan_side_along(plan, AXIS_M)->k_major;
    const int step = contiguous ? TT_TMA_ALIGNMENT / sizeof(uint16_t) : 1; /* the least such type */
    ir_value end = ir_mul(ir, ir_div(ir, ir_add(ir, kernel->extent[axis], step - 1), step), step);
    return ir_sub_or_zero(ir, end, ir_i32(ir, plan->config.block[axis]));
}

struct tile schedule_tile(const struct kernel *kernel, const struct schedule *schedule,
                          ir_value number)
{
    struct ir *ir = kernel->ir;
    const struct config *config = &kernel->plan->config;
    ir_value band_tiles = ir_mul(ir, schedule->tiles[AXIS_N], config->group_m);
    ir_value band = ir_div(ir, number, band_tiles), within = ir_rem(ir, number, band_tiles);
    ir_value top = ir_mul(ir, band, config->group_m);
    ir_value height = ir_i32(ir, config->group_m);
    if (config->group_m > 1)
        height = ir_min(ir, height, ir_sub(ir, schedule->tiles[AXIS_M], top));
    ir_value across = ir_div(ir, within, height);

    /* Odd bands run backwards, and so start with the part of B that is still in L2. */
    ir_value backwards = ir_sub(ir, ir_sub(ir, schedule->tiles[AXIS_N], 1), across);
    struct tile tile = {.index = {
                            ir_add(ir, top, ir_sub(ir, within, ir_mul(ir, across, height))),
                            ir_select(ir, ir_eq(ir, ir_and(ir, band, 1), 0), across, backwards),
                        }};
    for (enum axis axis = AXIS_M; axis <= AXIS_N; axis++) {
        ir_value block =
            ir_add(ir, ir_mul(ir, tile.index[axis], config->cluster[axis]), kernel->place[axis]);
        tile.origin[axis] =
            ir_name(ir_min(ir, ir_mul(ir, block, config->block[axis]), last_origin(kernel, axis)),
                    axis == AXIS_M ? "m0" : "n0");
    }
    return tile;
}
