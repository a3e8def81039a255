#include "search/choices.h"

const enum knob choice_order[KNOB_COUNT] = {
    KNOB_FAMILY,         KNOB_LOADER,         KNOB_REALIGN,     KNOB_SWAP,
    KNOB_TRANSPOSED,     KNOB_INTERLEAVE,     KNOB_INSTR_SHAPE, KNOB_WARPS_PER_CTA,
    KNOB_PINGPONG,       KNOB_TILES_PER_WARP, KNOB_BLOCK,       KNOB_SWIZZLE,
    KNOB_CLUSTER,        KNOB_REDUCE_PASS,    KNOB_SPLIT_K,     KNOB_STORE_SLOTS,
    KNOB_STAGES,         KNOB_GROUP_M,        KNOB_PREFETCH,    KNOB_TRIGGER,
    KNOB_WAVES_PER_SIMD, KNOB_CHIPLETS,
};

/* Instruction tiles of one warpgroup: more could never fit its registers. */
enum { MOST_TILE_ROWS = 4, MOST_TILE_COLUMNS = 2, MOST_COLUMNS_IN_ALL = 512 };

bool choices_same_layout(const struct config *a, const struct config *b)
{
    uint32_t differences = config_differences(a, b);
    for (int i = LAYOUT_KNOBS; i < KNOB_COUNT; i++)
        differences &= ~KNOB_BIT(choice_order[i]);
    return differences == 0;
}

static void add(struct choices *choices, int first, int second, int third)
{
    g_assert(choices->count < CHOICES_MOST);
    int *value = choices->values[choices->count++];
    value[0] = first;
    value[1] = second;
    value[2] = third;
}

/* Adds the listed numbers, `length` to a value. */
#define ADD_ALL(choices, length, ...) \
    add_all(choices, length, (const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))

static void add_all(struct choices *choices, int length, const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i += length)
        add(choices, numbers[i], length > 1 ? numbers[i + 1] : 0, length > 2 ? numbers[i + 2] : 0);
}

static void add_range(struct choices *choices, int least, int most)
{
    for (int value = least; value <= most; value++)
        add(choices, value, 0, 0);
}

/* What a knob's values depend on. */
struct situation {
    const struct target *target;
    const struct tt_problem *problem;
    const struct config *config;
};

static void list_shapes(struct choices *choices, struct situation at)
{
    const int lanes = at.target->warp_threads;
    if (at.config->family == FAMILY_SIMT) {
        /* Outer products; and dot products, for few rows or few columns. */
        ADD_ALL(choices, 3, lanes / 8, 8, 1, lanes / 4, 4, 1, lanes / 16, 16, 1, 1, 1, lanes, 1,
                lanes / 8, 8, lanes / 8, 1, 8);
        return;
    }
    for (const struct instruction *row = nullptr;
         (row = instruction_next(at.target, at.config->family, types_of(at.problem), row));) {
        for (int n = row->n_least; row->result && n <= row->n_most; n += row->n_step)
            add(choices, row->m, n, row->k);
    }
}

/* Warpgroups */

static bool could_fit(const struct config *config, int tile_rows, int tile_columns)
{
    return tile_rows * tile_columns * config->instr_shape[AXIS_N] <= MOST_COLUMNS_IN_ALL;
}

static void list_adjacent_tiles(struct choices *choices, const struct config *config)
{
    for (int rows = 1; rows <= MOST_TILE_ROWS; rows++) {
        for (int columns = 1; columns <= MOST_TILE_COLUMNS && could_fit(config, rows, columns);
             columns++)
            add(choices, rows, columns, 0);
    }
}

static void add_block(struct choices *choices, const struct config *config, int rows, int columns)
{
    for (int k = 2 * config->instr_shape[AXIS_K]; k <= 16 * config->instr_shape[AXIS_K]; k *= 2)
        add(choices, config->swap ? columns : rows, config->swap ? rows : columns, k);
}

/*
 * The warps' pattern repeats only where there are several warpgroups; else it is the same kernel.
 */
static void list_blocks(struct choices *choices, const struct config *config)
{
    const int *shape = config->instr_shape, *adjacent = config->tiles_per_warp;
    const int group_rows = config->warps_per_cta[SIDE_ROWS] / WARPGROUP_WARPS;
    const int group_columns = config->warps_per_cta[SIDE_COLUMNS];
    if (group_rows == 0)
        return;
    const int most_rows = group_rows > 1 ? MOST_TILE_ROWS : adjacent[SIDE_ROWS];
    const int most_columns = group_columns > 1 ? MOST_TILE_COLUMNS : adjacent[SIDE_COLUMNS];
    for (int columns = adjacent[SIDE_COLUMNS]; columns <= most_columns;
         columns += adjacent[SIDE_COLUMNS]) {
        const int width = columns * group_columns * shape[AXIS_N];
        for (int rows = adjacent[SIDE_ROWS]; rows <= most_rows && could_fit(config, rows, columns);
             rows += adjacent[SIDE_ROWS])
            add_block(choices, config, rows * group_rows * shape[AXIS_M], width);
        for (int rows = 8; most_rows == 1 && rows < shape[AXIS_M]; rows += 8)
            add_block(choices, config, rows, width);
    }
}

static void list_for_warpgroups(struct choices *choices, enum knob knob,
                                const struct config *config)
{
    switch (knob) {
    case KNOB_WARPS_PER_CTA:
        ADD_ALL(choices, 2, 4, 1, 8, 1, 4, 2, 12, 1, 8, 2, 16, 1);
        break;
    case KNOB_TILES_PER_WARP:
        list_adjacent_tiles(choices, config);
        break;
    case KNOB_BLOCK:
        list_blocks(choices, config);
        break;
    case KNOB_CLUSTER:
        ADD_ALL(choices, 2, 1, 1, 2, 1, 1, 2, 2, 2, 3, 1, 1, 3, 4, 1, 1, 4, 4, 2, 2, 4);
        break;
    case KNOB_SPLIT_K:
        add_range(choices, 1, TT_MAX_CLUSTER);
        break;
    case KNOB_STORE_SLOTS:
        add_range(choices, 0, 4);
        break;
    default:
        add_range(choices, 0, 1);
    }
}

/* Warps */

static bool warp_could_hold(struct situation at, int tile_rows, int tile_columns)
{
    const int *shape = at.config->instr_shape;
    const int outputs = shape[AXIS_M] * shape[AXIS_N], lanes = at.target->warp_threads;
    return tile_rows * tile_columns * MAX(outputs / lanes, 1) <= PLAN_MAX_ACCUMULATORS;
}

static void list_warp_tiles(struct choices *choices, struct situation at)
{
    const int most = at.config->family == FAMILY_SIMT ? 16 : 8;
    for (int rows = 1; rows <= most; rows *= 2) {
        for (int columns = 1; columns <= most && warp_could_hold(at, rows, columns); columns *= 2)
            add(choices, rows, columns, 0);
    }
}

/* The pattern repeats twice only for interleaving's sake: along one side, with several warps. */
static void list_warp_blocks(struct choices *choices, struct situation at)
{
    enum { LEAST_K_BYTES = 32, MOST_K_BYTES = 512 };
    static const int repeats[][2] = {{1, 1}, {3, 1}, {1, 3}, {2, 1}, {1, 2},
                                     {7, 1}, {1, 7}, {5, 1}, {1, 5}};
    /* The last four fit the tiles to the 304 or 104 multiprocessors of a CDNA. */
    const size_t count =
        at.config->family == FAMILY_MFMA ? G_N_ELEMENTS(repeats) : G_N_ELEMENTS(repeats) - 4;
    const struct config *config = at.config;
    const int bytes = tt_dtype_bits(at.problem->dtype[TT_A]) / 8;
    const int across_lanes =
        config->family == FAMILY_SIMT ? config->instr_shape[AXIS_K] * PLAN_WIDEST_ACCESS : 0;
    for (size_t i = 0; i < count; i++) {
        int tiles[SIDE_COUNT], extent[SIDE_COUNT];
        bool useful = true;
        for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
            tiles[which] = repeats[i][which] * config->tiles_per_warp[which];
            extent[which] =
                tiles[which] * config->warps_per_cta[which] * config->instr_shape[which];
            useful &= extent[which] <= knob_info(KNOB_BLOCK)->most &&
                      (repeats[i][which] != 2 || config->warps_per_cta[which] > 1);
        }
        if (!useful || !warp_could_hold(at, tiles[SIDE_ROWS], tiles[SIDE_COLUMNS]))
            continue;
        for (int k = MAX(LEAST_K_BYTES, across_lanes); k <= MAX(MOST_K_BYTES, 2 * across_lanes);
             k *= 2)
            add(choices, extent[config->swap], extent[!config->swap], k / bytes);
    }
}

static void list_for_warps(struct choices *choices, enum knob knob, struct situation at)
{
    const bool by_tma = at.config->loader == LOADER_TMA;
    switch (knob) {
    case KNOB_WARPS_PER_CTA:
        ADD_ALL(choices, 2, 2, 2, 1, 4, 4, 1, 2, 4, 4, 2, 1, 8, 8, 1, 4, 4);
        if (!by_tma)
            ADD_ALL(choices, 2, 1, 1, 1, 2, 2, 1);
        break;
    case KNOB_TILES_PER_WARP:
        list_warp_tiles(choices, at);
        break;
    case KNOB_BLOCK:
        list_warp_blocks(choices, at);
        break;
    case KNOB_CLUSTER:
        ADD_ALL(choices, 2, 1, 1, 2, 1, 1, 2);
        choices->count = by_tma ? choices->count : 1;
        break;
    case KNOB_SPLIT_K:
        ADD_ALL(choices, 1, 1, 2, 3, 4, 8);
        choices->count = by_tma && at.config->cluster[AXIS_M] * at.config->cluster[AXIS_N] == 1
                             ? choices->count
                             : 1;
        break;
    default:
        add_range(choices, 0,
                  knob == KNOB_STORE_SLOTS ||
                      (knob == KNOB_SWAP && at.config->family == FAMILY_MMA));
    }
}

/* All families */

static void list_families(struct choices *choices, struct situation at)
{
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        if (plan_has_family(at.target, family, types_of(at.problem)))
            add(choices, (int)family, 0, 0);
    }
}

static void list_loaders(struct choices *choices, struct situation at)
{
    for (enum loader loader = 0; loader < LOADER_COUNT; loader++) {
        if (plan_has_loader(at.target, at.config->family, loader))
            add(choices, (int)loader, 0, 0);
    }
}

static bool could_realign(struct situation at)
{
    return at.config->loader != LOADER_TMA &&
           !(tt_rows_are_aligned(at.problem, TT_A) && tt_rows_are_aligned(at.problem, TT_B));
}

/* False for a knob that is not AMD's own, or has the same values there. */
static bool list_for_amd(struct choices *choices, enum knob knob, struct situation at)
{
    const bool amd = target_is(at.target, ISA_AMD);
    if (knob == KNOB_TRANSPOSED) {
        add_range(choices, 0, amd && at.config->family != FAMILY_SIMT);
    } else if (knob == KNOB_INTERLEAVE) {
        add_range(
            choices, 0,
            amd && at.config->family != FAMILY_SIMT &&
                !(tt_problem_k_major(at.problem, TT_A) && tt_problem_k_major(at.problem, TT_B)));
    } else if (knob == KNOB_WAVES_PER_SIMD) {
        ADD_ALL(choices, 1, 0, 2, 3, 4, 6, 8);
        choices->count = amd ? choices->count : 1;
    } else if (knob == KNOB_CHIPLETS) {
        ADD_ALL(choices, 1, 0, 2, 4, 6, 8);
        choices->count = at.target->chiplet_multiprocessors ? choices->count : 1;
    } else if (knob == KNOB_STAGES && amd && at.config->loader == LOADER_REGISTERS) {
        ADD_ALL(choices, 1, 2, 1);
    } else if (knob == KNOB_SWIZZLE && at.target->banks.count * BANK_BYTES > SWIZZLE_WIDEST) {
        ADD_ALL(choices, 1, 256, 128, 64, 32, 0);
    }
    return choices->count > 0;
}

/* False for a knob that it does not list. */
static bool list_schedule(struct choices *choices, enum knob knob, struct situation at)
{
    const bool by_tma = at.config->loader == LOADER_TMA;
    if (knob == KNOB_STAGES)
        ADD_ALL(choices, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16);
    else if (knob == KNOB_GROUP_M)
        ADD_ALL(choices, 1, 1, 2, 4, 8, 16, 32);
    else if (knob == KNOB_PREFETCH)
        ADD_ALL(choices, 1, 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64);
    else if (knob == KNOB_TRIGGER)
        ADD_ALL(choices, 1, 0, 100, 25, 50, 75);
    if ((knob == KNOB_STAGES && at.config->loader == LOADER_REGISTERS) ||
        (knob == KNOB_PREFETCH && !by_tma))
        choices->count = 1;
    if (knob == KNOB_TRIGGER && !by_tma)
        choices->count = target_is(at.target, ISA_SINCE_SM90) ? 2 : 1;
    return choices->count > 0;
}

void choices_list(struct choices *choices, enum knob knob, const struct target *target,
                  const struct tt_problem *problem, const struct config *config)
{
    const struct situation at = {target, problem, config};
    choices->count = 0;
    if (list_for_amd(choices, knob, at) || list_schedule(choices, knob, at))
        return;
    if (knob == KNOB_FAMILY)
        list_families(choices, at);
    else if (knob == KNOB_LOADER)
        list_loaders(choices, at);
    else if (knob == KNOB_REALIGN)
        add_range(choices, 0, could_realign(at));
    else if (knob == KNOB_INSTR_SHAPE)
        list_shapes(choices, at);
    else if (knob == KNOB_SWIZZLE)
        ADD_ALL(choices, 1, 128, 64, 32, 0);
    else if (knob == KNOB_REDUCE_PASS)
        add_range(choices, 0,
                  config->cluster[AXIS_M] * config->cluster[AXIS_N] <= 2 && !config->pingpong);
    else if (knob == KNOB_SPLIT_K && config->reduce_pass)
        ADD_ALL(choices, 1, 2, 3, 4, 6, 8, 16, 32);
    else if (config->family == FAMILY_WGMMA)
        list_for_warpgroups(choices, knob, config);
    else
        list_for_warps(choices, knob, at);
}
