#include "search/choices.h"

const enum knob choice_order[KNOB_COUNT] = {
    KNOB_FAMILY,         KNOB_SWAP,   KNOB_INSTR_SHAPE, KNOB_WARPS_PER_CTA, KNOB_PINGPONG,
    KNOB_TILES_PER_WARP, KNOB_BLOCK,  KNOB_SWIZZLE,     KNOB_CLUSTER,       KNOB_SPLIT_K,
    KNOB_STORE_SLOTS,    KNOB_STAGES, KNOB_GROUP_M,     KNOB_PREFETCH,      KNOB_TRIGGER,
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
        add(choices, numbers[i], length > 1 ? numbers[i + 1] : 0, 0);
}

static void add_range(struct choices *choices, int least, int most)
{
    for (int value = least; value <= most; value++)
        add(choices, value, 0, 0);
}

static void list_shapes(struct choices *choices, const struct target *target, struct types types)
{
    for (const struct instruction *row = NULL;
         (row = instruction_next(target, FAMILY_WGMMA, types, row));) {
        for (int n = row->n_least; n <= row->n_most; n += row->n_step)
            add(choices, row->m, n, row->k);
    }
}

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

/* The warps' pattern repeats only where there are several warpgroups; else it is the same kernel.
 */
static void list_blocks(struct choices *choices, const struct config *config)
{
    const int *shape = config->instr_shape, *adjacent = config->tiles_per_warp;
    const int group_rows = config->warps_per_cta[SIDE_ROWS] / WARPGROUP_WARPS;
    const int group_columns = config->warps_per_cta[SIDE_COLUMNS];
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

static void list_layout(struct choices *choices, enum knob knob, const struct target *target,
                        struct types types, const struct config *config)
{
    switch (knob) {
    case KNOB_FAMILY:
        add(choices, FAMILY_WGMMA, 0, 0);
        break;
    case KNOB_INSTR_SHAPE:
        list_shapes(choices, target, types);
        break;
    case KNOB_WARPS_PER_CTA:
        ADD_ALL(choices, 2, 4, 1, 8, 1, 4, 2, 12, 1, 8, 2, 16, 1);
        break;
    case KNOB_TILES_PER_WARP:
        list_adjacent_tiles(choices, config);
        break;
    case KNOB_BLOCK:
        list_blocks(choices, config);
        break;
    case KNOB_SWIZZLE:
        ADD_ALL(choices, 1, 128, 64, 32, 0);
        break;
    case KNOB_CLUSTER:
        ADD_ALL(choices, 2, 1, 1, 2, 1, 1, 2, 2, 2, 3, 1, 1, 3, 4, 1, 1, 4, 4, 2, 2, 4);
        break;
    case KNOB_SPLIT_K:
        add_range(choices, 1, TT_MAX_CLUSTER);
        break;
    default:
        add_range(choices, knob_info(knob)->least, knob_info(knob)->most);
    }
}

void choices_list(struct choices *choices, enum knob knob, const struct target *target,
                  struct types types, const struct config *config)
{
    choices->count = 0;
    switch (knob) {
    case KNOB_STORE_SLOTS:
        add_range(choices, 0, 4);
        break;
    case KNOB_STAGES:
        ADD_ALL(choices, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16);
        break;
    case KNOB_GROUP_M:
        ADD_ALL(choices, 1, 1, 2, 4, 8, 16, 32);
        break;
    case KNOB_PREFETCH:
        ADD_ALL(choices, 1, 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64);
        break;
    case KNOB_TRIGGER:
        ADD_ALL(choices, 1, 0, 25, 50, 75, 100);
        break;
    default:
        list_layout(choices, knob, target, types, config);
    }
}
