/* How warps cover a block, and how CTAs cover the problem. */
#include "kernels/plan/steps.h"
#include "kernels/runtime/integers.h"
#include "kernels/spec/limits.h"

/* Where neighbours along the side lie together, a thread can take adjacent tiles in one read. */
static int side_vector(const struct plan *plan, const struct side_plan *side, int adjacent)
{
    if ((plan->config.family != FAMILY_SIMT && !plan->config.interleave) ||
        plan_stages_k_major(plan, side->operand))
        return 1;
    return MIN(MIN(adjacent, PLAN_RUN), PLAN_WIDEST_ACCESS / plan->element_bytes);
}

static bool cover_side(struct plan *plan, enum side which, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct side_plan *side = &plan->sides[which];
    const int adjacent = config->tiles_per_warp[which];
    side->axis = (which == SIDE_ROWS) != config->swap ? AXIS_M : AXIS_N;
    side->operand = side->axis == AXIS_M ? TT_A : TT_B;
    side->extent = config->block[side->axis];
    side->groups = config->warps_per_cta[which] /
                   (which == SIDE_ROWS ? instruction_warps(plan->instruction) : 1);
    /* Then a warp's place, a tile's and a lane's never set the same bit, and addresses are XORs. */
    if (plan_is_warp_level(plan) && !(is_power_of_two(side->groups) && is_power_of_two(adjacent)))
        return reject(why, RULE_POWER_OF_TWO,
                      "%s needs powers of two in warps_per_cta and tiles_per_warp",
                      family_name(config->family));
    side->vector = side_vector(plan, side, adjacent);
    side->instruction = config->instr_shape[which] * side->vector;
    side->adjacent = adjacent / side->vector;
    side->tiles = (int)tt_ceil_div(side->extent, (int64_t)side->instruction * side->groups);

    return limit_block_tiling(side->axis, side->extent, side->instruction,
                              side->groups * side->adjacent,
                              which == SIDE_ROWS && !plan_is_warp_level(plan), why);
}

bool plan_cover_block(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    if (!cover_side(plan, SIDE_ROWS, why) || !cover_side(plan, SIDE_COLUMNS, why) ||
        !limit_block_tiling(AXIS_K, config->block[AXIS_K], MAX(plan->steps.depth, SWIZZLE_ROWS), 1,
                            false, why))
        return false;

    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    if (config->interleave && rows->vector * columns->vector == 1)
        return reject(
            why, RULE_OPERAND_TILING,
            "interleave needs adjacent tiles of an operand that is contiguous along M or N");
    plan->k_tiles = (int)tt_ceil_div(plan->problem.k, config->block[AXIS_K]);
    plan->team_groups = rows->groups * columns->groups;
    plan->groups = plan->team_groups * (config->pingpong ? 2 : 1);
    plan->fragment_size = config->family == FAMILY_SIMT
                              ? rows->vector * columns->vector
                              : rows->instruction * columns->instruction / plan->group_threads;
    plan->accumulators = rows->tiles * columns->tiles * plan->fragment_size;
    /* ptxas 13.0 omits the wait if a loop's first f64 mma needs the result of its last. */
    if (config->family == FAMILY_MMA && plan->element_bytes == 8 &&
        rows->tiles * columns->tiles == 1)
        return reject(why, RULE_PIPELINE, "f64 needs at least two instruction tiles a warp");
    const int warps = plan->groups * instruction_warps(plan->instruction);
    if (config->loader != LOADER_TMA)
        return limit_threads(plan->target, warps, why);
    /* The producer may become one more warpgroup. */
    return (warps % WARPGROUP_WARPS == 0 ||
            reject(why, RULE_LOADER, "loader=tma needs a multiple of %d warps", WARPGROUP_WARPS)) &&
           limit_threads(plan->target, warps + WARPGROUP_WARPS, why);
}

bool plan_divide_among_ctas(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct tt_recipe *recipe = &plan->recipe;
    recipe->parts = config->reduce_pass ? config->split_k : 1;
    recipe->cluster =
        config->cluster[AXIS_M] * config->cluster[AXIS_N] * config->split_k / recipe->parts;
    recipe->tile_m = config->block[AXIS_M] * config->cluster[AXIS_M];
    recipe->tile_n = config->block[AXIS_N] * config->cluster[AXIS_N];
    recipe->persistent = config->split_k == 1 && config->loader == LOADER_TMA;
    if (!limit_cluster(plan->target, recipe->cluster, why))
        return false;
    if (config->split_k == 1)
        return !config->reduce_pass || reject(why, RULE_SPLIT_K, "reduce_pass needs split_k");
    if (config->split_k > plan->k_tiles)
        return reject(why, RULE_SPLIT_K, "split_k is %d, but K has only %d tiles", config->split_k,
                      plan->k_tiles);
    if (config->pingpong)
        return reject(why, RULE_SPLIT_K,
                      "with split_k a CTA has one tile, so pingpong cannot work");
    plan->slices.pitch = plan_sums_pitch(plan, config->block[AXIS_N]);
    plan->slices.rows = (int)tt_ceil_div(config->block[AXIS_M], config->split_k);
    return config->block[AXIS_N] % PLAN_RUN == 0 ||
           reject(why, RULE_SPLIT_K, "split_k needs a multiple of %d columns in a block", PLAN_RUN);
}

bool plan_check_index_range(struct plan *plan, struct rejection *why)
{
    const struct tt_recipe *recipe = &plan->recipe;
    const int64_t tiles_m = tt_ceil_div(plan->problem.m, recipe->tile_m);
    const int64_t tiles_n = tt_ceil_div(plan->problem.n, recipe->tile_n);
    const int64_t end = INT64_C(1) << 31;
    if (tiles_m * recipe->tile_m > end || tiles_n * recipe->tile_n > end ||
        (int64_t)plan->k_tiles * plan->config.block[AXIS_K] > end ||
        plan->config.group_m * tiles_n >= end ||
        tiles_m * tiles_n > (end - 1) / recipe->cluster / recipe->parts / plan->problem.batch)
        return reject(why, RULE_INDEX_RANGE, "the tiles' coordinates or their number exceed 2^31");
    const int64_t ctas = tiles_m * tiles_n * recipe->parts * plan->problem.batch;
    return !target_is(plan->target, ISA_AMD) || ctas * plan_compute_threads(plan) <= UINT32_MAX ||
           reject(why, RULE_INDEX_RANGE, "HIP launches fewer than 2^32 threads");
}
