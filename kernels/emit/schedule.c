#include "kernels/emit/schedule.h"

#include "kernels/runtime/integers.h"

/*
 * Along an axis that is contiguous in memory, blocks start on the boundaries of 16-byte accesses.
 */
static int origin_step(const struct plan *plan, enum axis axis)
{
    enum { FOR_16_BITS = TT_TMA_ALIGNMENT / sizeof(uint16_t) };
    if (!plan_side_along(plan, axis)->k_major)
        return MAX(TT_TMA_ALIGNMENT / plan->element_bytes, FOR_16_BITS);
    return axis == AXIS_N ? FOR_16_BITS : 1;
}

static bool is_batched(const struct plan *plan)
{
    return plan->problem.batch > 1;
}

static bool moves_blocks(const struct plan *plan)
{
    return !(plan->problem.epilogue & TT_BETA);
}

bool schedule_stays_within_columns(const struct plan *plan)
{
    const int64_t n = plan->problem.n;
    return n % plan->recipe.tile_n == 0 ||
           (moves_blocks(plan) && n % origin_step(plan, AXIS_N) == 0 &&
            n >= plan->config.block[AXIS_N]);
}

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
    const int ctas_a_tile = recipe->cluster * recipe->parts;
    ir_value tiles_m = ir_ceil_div(ir, kernel->extent[AXIS_M], recipe->tile_m);
    ir_value tiles_n = ir_i32(ir, tt_ceil_div(kernel->plan->problem.n, recipe->tile_n));
    ir_value tiles = ir_mul(ir, tiles_m, tiles_n);
    if (is_batched(kernel->plan))
        tiles =
            ir_mul(ir, tiles, ir_convert(ir, kernel_word(kernel, TT_WORD_BATCH, "batch"), ir->i32));
    return (struct schedule){
        .tiles = {ir_name(tiles_m, "tiles_m"), tiles_n},
        .first = ir_name(ir_div(ir, kernel->cta, ctas_a_tile), "cluster"),
        .end = ir_name(tiles, "tiles"),
        .step = ir_name(ir_div(ir, hw_cta_count(ir), ctas_a_tile), "clusters"),
        .k_begin = first_k_tile(kernel, kernel->place[AXIS_K]),
        .k_end = first_k_tile(kernel, ir_add(ir, kernel->place[AXIS_K], 1)),
    };
}

static ir_value last_origin(const struct kernel *kernel, enum axis axis)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int step = origin_step(plan, axis);
    ir_value end = ir_mul(ir, ir_ceil_div(ir, kernel->extent[axis], step), step);
    return ir_sub_or_zero(ir, end, ir_i32(ir, plan->config.block[axis]));
}

struct tile schedule_tile(const struct kernel *kernel, const struct schedule *schedule,
                          ir_value number)
{
    struct ir *ir = kernel->ir;
    const struct config *config = &kernel->plan->config;
    ir_value matrix = nullptr;
    if (is_batched(kernel->plan)) {
        ir_value tiles = ir_mul(ir, schedule->tiles[AXIS_M], schedule->tiles[AXIS_N]);
        matrix = ir_name(ir_div(ir, number, tiles), "matrix");
        number = ir_sub(ir, number, ir_mul(ir, matrix, tiles));
    }
    ir_value band_tiles = ir_mul(ir, schedule->tiles[AXIS_N], config->group_m);
    ir_value band = ir_div(ir, number, band_tiles), within = ir_rem(ir, number, band_tiles);
    ir_value top = ir_mul(ir, band, config->group_m);
    ir_value height = ir_i32(ir, config->group_m);
    if (config->group_m > 1)
        height = ir_min(ir, height, ir_sub(ir, schedule->tiles[AXIS_M], top));
    ir_value across = ir_div(ir, within, height);

    /* Odd bands run backwards, and so start with the part of B that is still in L2. */
    ir_value backwards = ir_sub(ir, ir_sub(ir, schedule->tiles[AXIS_N], 1), across);
    struct tile tile = {.matrix = matrix,
                        .index = {
                            ir_add(ir, top, ir_sub(ir, within, ir_mul(ir, across, height))),
                            ir_select(ir, ir_eq(ir, ir_and(ir, band, 1), 0), across, backwards),
                        }};
    for (enum axis axis = AXIS_M; axis <= AXIS_N; axis++) {
        ir_value block =
            ir_add(ir, ir_mul(ir, tile.index[axis], config->cluster[axis]), kernel->place[axis]);
        ir_value origin = ir_mul(ir, block, config->block[axis]);
        if (moves_blocks(kernel->plan))
            origin = ir_min(ir, origin, last_origin(kernel, axis));
        tile.origin[axis] = ir_name(origin, axis == AXIS_M ? "m0" : "n0");
    }
    return tile;
}

ir_value tile_output_address(const struct kernel *kernel, const struct tile *tile,
                             const ir_value at[2])
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_value row = ir_convert(ir, at[AXIS_M], ir->i64);
    if (tile->matrix)
        row = ir_add(
            ir, row,
            ir_mul(ir, ir_convert(ir, tile->matrix, ir->i64), kernel_word(kernel, TT_WORD_M, "m")));
    ir_value index =
        ir_add(ir, ir_mul(ir, row, plan->problem.ld[TT_C]), ir_convert(ir, at[AXIS_N], ir->i64));
    return ir_add(ir, kernel->output, ir_mul(ir, index, plan->output_bytes));
}
