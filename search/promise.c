#include "search/promise.h"

#include "kernels/runtime/integers.h"

enum {
    FEW_ROWS = 8,       /* for which dot products compete with matrix instructions */
    GOOD_K_BYTES = 128, /* of a K tile; warps are content with half */
    COARSEST_STEP = 64, /* by which a block may exceed the matrix */
};

static int element_bytes(const struct space *space)
{
    return tt_dtype_bits(space->problem.dtype[TT_A]) / 8;
}

static bool is_skinny(const struct space *space)
{
    return MIN(space->problem.m, space->problem.n) <= FEW_ROWS;
}

static bool has_matrix_units(const struct space *space)
{
    for (enum family family = 0; family < FAMILY_SIMT; family++) {
        if (plan_has_family(space->target, family, types_of(&space->problem)))
            return true;
    }
    return false;
}

/* Whether wgmma could serve instead, and the user has not asked for something else. */
static bool competes_with_wgmma(const struct space *space, const struct config *config)
{
    const uint32_t telling = KNOB_BIT(KNOB_FAMILY) | KNOB_BIT(KNOB_LOADER) |
                             KNOB_BIT(KNOB_INSTR_SHAPE) | KNOB_BIT(KNOB_WARPS_PER_CTA);
    return config->family != FAMILY_WGMMA && !(space->pins.knobs & telling) &&
           plan_has_family(space->target, FAMILY_WGMMA, types_of(&space->problem));
}

/*
 * Beside wgmma, warps can win only by realigning, or by tiles of few rows. Elsewhere registers are
 * the last resort, unless they realign; but on AMD they make up for a small LDS.
 */
static bool loader_is_promising(const struct space *space, const struct config *config)
{
    if (target_is(space->target, ISA_AMD))
        return true;
    if (competes_with_wgmma(space, config) && !config->realign)
        return config->loader == LOADER_TMA &&
               MIN(space->problem.m, space->problem.n) < COARSEST_STEP;
    if (config->loader != LOADER_REGISTERS || pins_have(&space->pins, KNOB_LOADER))
        return true;
    return config->realign || !plan_has_loader(space->target, config->family, LOADER_ASYNC);
}

static bool shape_is_promising(const struct space *space, const struct config *config)
{
    const int *shape = config->instr_shape;
    if (config->family == FAMILY_WGMMA)
        return true;
    if (config->family == FAMILY_SIMT) {
        const bool dots = shape[AXIS_K] > 1;
        return dots ? is_skinny(space)
                    : !has_matrix_units(space) || pins_have(&space->pins, KNOB_FAMILY);
    }
    if (config->family == FAMILY_MFMA && shape[AXIS_M] != shape[AXIS_N])
        return (shape[AXIS_M] < shape[AXIS_N] ? space->problem.m : space->problem.n) <= FEW_ROWS;
    /* Of the instructions with one tile, a shallower does the same in more steps. */
    const struct instruction *row = nullptr;
    do
        row = instruction_next(space->target, config->family, types_of(&space->problem), row);
    while (row->m != shape[AXIS_M] || row->n_least != shape[AXIS_N]);
    return row->k == shape[AXIS_K] || element_bytes(space) == 8;
}

/* Interleaved tiles gain nothing; nor do two wgmmas where one wider would do. */
static bool is_compact(const struct config *config)
{
    const int rows = config->block[config->swap ? AXIS_N : AXIS_M];
    const int columns = config->block[config->swap ? AXIS_M : AXIS_N];
    const int tile_rows = config->instr_shape[AXIS_M] * config->warps_per_cta[SIDE_ROWS];
    const int tile_columns = config->instr_shape[AXIS_N] * config->warps_per_cta[SIDE_COLUMNS];
    const int *adjacent = config->tiles_per_warp;
    if (config->family == FAMILY_WGMMA)
        return rows * WARPGROUP_WARPS <= tile_rows * adjacent[SIDE_ROWS] && columns == tile_columns;
    return rows / (tile_rows * adjacent[SIDE_ROWS]) % 2 &&
           columns / (tile_columns * adjacent[SIDE_COLUMNS]) % 2;
}

static bool block_is_promising(const struct space *space, const struct config *config)
{
    const bool wgmma = config->family == FAMILY_WGMMA;
    const int good_k = GOOD_K_BYTES / element_bytes(space) / (wgmma ? 1 : 2);
    const int64_t extents[] = {space->problem.m, space->problem.n};
    for (enum axis axis = AXIS_M; axis <= AXIS_N; axis++) {
        const int step =
            wgmma ? COARSEST_STEP : config->instr_shape[config->swap ? axis_across(axis) : axis];
        const bool k_major = tt_problem_k_major(&space->problem, axis == AXIS_M ? TT_A : TT_B);
        const bool needs_two = config->family == FAMILY_MMA && element_bytes(space) == 8;
        const int64_t widest = k_major ? 1 : PLAN_WIDEST_ACCESS / element_bytes(space);
        const int64_t least = needs_two ? 2 * (int64_t)step : widest; /* see plan/tiles.c */
        if (config->block[axis] >
            tt_round_up(wgmma ? extents[axis] : MAX(extents[axis] * 3 / 2, least), step))
            return false;
    }
    return config->block[AXIS_K] >= good_k &&
           config->block[AXIS_K] <= tt_round_up(space->problem.k, good_k) && is_compact(config);
}

/* A wider swizzle is never slower; but f64's reads suit 64 bytes, and dot products' whole rows. */
static bool swizzle_is_promising(const struct space *space, const struct config *config)
{
    if ((config->swizzle == 64 && element_bytes(space) == 8) ||
        (config->swizzle == 0 && config->family == FAMILY_SIMT && config->instr_shape[AXIS_K] > 1))
        return true;
    struct config wider = *config;
    struct plan plan;
    wider.swizzle = 2 * swizzle_row_bytes(config->swizzle);
    wider.cluster[AXIS_M] = wider.cluster[AXIS_N] = wider.split_k = 1;
    wider.reduce_pass = false;
    return !plan_make(&plan, space->target, &space->problem, &wider, &(struct rejection){});
}

/* The knobs that are chosen once the block is known. */
static bool division_is_promising(const struct space *space, const struct config *config,
                                  enum knob knob)
{
    const int64_t down = tt_ceil_div(space->problem.m, config->block[AXIS_M]);
    const int64_t across = tt_ceil_div(space->problem.n, config->block[AXIS_N]);
    const double tiles = (double)space->problem.batch * (double)(down * across);
    const int multiprocessors = space->gpu->multiprocessors;
    if (knob == KNOB_BLOCK)
        return block_is_promising(space, config) && (!config->pingpong || tiles > multiprocessors);
    if (knob == KNOB_CLUSTER && competes_with_wgmma(space, config))
        return config->cluster[AXIS_M] * config->cluster[AXIS_N] == 1;
    if (knob == KNOB_CLUSTER)
        return config->cluster[AXIS_M] <= down && config->cluster[AXIS_N] <= across;
    const double ctas = tiles * config->split_k;
    if (config->reduce_pass && ctas < 0.5 * multiprocessors && config->split_k < TT_MAX_CLUSTER)
        return false;
    return config->split_k == 1 || ctas <= (config->loader == LOADER_TMA ? 2 : 4) * multiprocessors;
}

bool knob_is_promising(const struct space *space, const struct config *config, enum knob knob)
{
    if (pins_have(&space->pins, knob))
        return true;
    switch (knob) {
    case KNOB_REALIGN:
        return loader_is_promising(space, config);
    case KNOB_SWAP: /* for warps it only makes the tiles finer along M */
        return !config->swap || config->family == FAMILY_WGMMA || space->problem.m < COARSEST_STEP;
    case KNOB_TRANSPOSED: /* it gives wider stores, but the best 4x64 has no such form */
        return config->transposed || config->family == FAMILY_SIMT ||
               !target_is(space->target, ISA_AMD) || is_skinny(space) ||
               pins_have(&space->pins, KNOB_INSTR_SHAPE);
    case KNOB_INSTR_SHAPE:
        return shape_is_promising(space, config);
    case KNOB_SWIZZLE:
        return swizzle_is_promising(space, config);
    case KNOB_BLOCK:
    case KNOB_CLUSTER:
    case KNOB_SPLIT_K:
        return division_is_promising(space, config, knob);
    default:
        return true;
    }
}
