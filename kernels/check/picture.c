#include "kernels/check/picture.h"

#include "kernels/runtime/integers.h"

#include <string.h>

/* Lanes */

/* Lanes that are left out are those of a config's instr_shape, or else make one line. */
static int scanline_lanes(const struct reading *reading, enum dimension dimension)
{
    const int line = dimension == reading_team_order(reading) ? reading->target->warp_threads : 1;
    const bool shaped =
        reading->shape[AXIS_M] * reading->shape[AXIS_N] * reading->shape[AXIS_K] > 1;
    return question_get(reading->question, KEY_THREADS_PER_WARP, (int)dimension,
                        shaped ? reading->shape[dimension] : line);
}

static int scanline_elements(const struct reading *reading, enum dimension dimension)
{
    return question_get(reading->question, KEY_SIZE_PER_THREAD, (int)dimension, 1);
}

bool picture_is_possible(const struct reading *reading)
{
    for (enum dimension each = DIM_ROWS; reading_is_scanline(reading) && each <= DIM_COLUMNS;
         each++) {
        if (scanline_elements(reading, each) * scanline_lanes(reading, each) >
            DISTRIBUTION_MAX_EXTENT)
            return false;
    }
    return true;
}

static struct distribution scanline_tile(const struct reading *reading)
{
    struct distribution tile = DISTRIBUTION_EMPTY;
    for (int lanes = reading->shape[AXIS_K];
         lanes > 1 && !reading_has(reading, KEY_THREADS_PER_WARP); lanes /= 2)
        distribution_add(&tile, LEVEL_LANE, 0); /* lanes along K hold copies */
    for (int i = 0; i < 2; i++) {
        const enum dimension each = reading_team_order(reading) ^ i;
        distribution_spread(&tile, LEVEL_ELEMENT, each, scanline_elements(reading, each));
        distribution_spread(&tile, LEVEL_LANE, each, scanline_lanes(reading, each));
    }
    return tile;
}

static int k_width_of(const struct reading *reading)
{
    return reading_get(reading, KEY_K_WIDTH, reading->row->k_width);
}

static bool deal_tile(struct picture *picture)
{
    const struct reading *reading = &picture->reading;
    const struct instruction *row = reading->row;
    if (reading_is_scanline(reading))
        picture->tile = scanline_tile(reading);
    else if (picture->operand == TT_C && row->result)
        picture->tile = fragment_result(reading->target, row, reading->shape[AXIS_N],
                                        reading_transposed(reading));
    else if (row->k_width && (picture->operand == TT_A || !instruction_reads_shared(row)))
        picture->tile =
            fragment_operand(reading->target, row, picture->operand, k_width_of(reading));
    else
        return false;
    memcpy(picture->extent, picture->tile.extent, sizeof picture->extent);
    if (picture->operand == TT_C && !reading_is_scanline(reading))
        picture->extent[DIM_COLUMNS] = reading->shape[AXIS_N];
    return true;
}

/* Warps */

/* An operand's K is not divided among the warps, so their steps across it become copies. */
static bool is_divided(const struct picture *picture, enum dimension dimension)
{
    return reading_is_scanline(&picture->reading) ||
           operand_axis(picture->operand, dimension) != AXIS_K;
}

static void add_pattern(struct picture *picture, const struct distribution *pattern,
                        enum level level)
{
    for (int bit = 0; bit < pattern->bits[level]; bit++) {
        const uint32_t basis = pattern->maps[level].basis[bit];
        const int rows = is_divided(picture, DIM_ROWS) ? linear_row(basis) : 0;
        const int columns = is_divided(picture, DIM_COLUMNS) ? linear_column(basis) : 0;
        if (rows || columns || level == LEVEL_WARP)
            distribution_add(&picture->block, level,
                             LINEAR_AT(rows * picture->extent[DIM_ROWS],
                                       columns * picture->extent[DIM_COLUMNS]));
    }
}

static bool deal_block(struct picture *picture)
{
    struct distribution pattern;
    if (!reading_pattern(&picture->reading, &pattern))
        return false;
    int extent[2];
    for (enum dimension each = DIM_ROWS; each <= DIM_COLUMNS; each++) {
        const int least =
            picture->extent[each] * (is_divided(picture, each) ? pattern.extent[each] : 1);
        const int block = reading_block(&picture->reading, operand_axis(picture->operand, each));
        extent[each] = block ? block : least;
        if (!is_power_of_two(extent[each]) || extent[each] < least ||
            extent[each] > DISTRIBUTION_MAX_EXTENT)
            return false;
    }
    picture->block = picture->tile;
    add_pattern(picture, &pattern, LEVEL_ELEMENT);
    add_pattern(picture, &pattern, LEVEL_WARP);
    distribution_fill(&picture->block, LEVEL_ELEMENT, DIM_COLUMNS, extent[DIM_COLUMNS]);
    distribution_fill(&picture->block, LEVEL_ELEMENT, DIM_ROWS, extent[DIM_ROWS]);
    return true;
}

static void count_tiles(struct picture *picture)
{
    const struct reading *reading = &picture->reading;
    const struct coverage coverage = reading_coverage(reading);
    for (enum dimension each = DIM_ROWS; each <= DIM_COLUMNS; each++) {
        const int block = reading_block(reading, operand_axis(reading_covered(reading), each));
        const int tile = reading_is_scanline(reading) ? picture->extent[each] : coverage.tile[each];
        picture->tile_step[each] = tile;
        picture->tiles[each] = MAX((int)tt_ceil_div(block, tile), coverage.pattern[each]);
    }
}

static int team_by_bases(const struct distribution *bases, int row, int column)
{
    const uint32_t wanted =
        LINEAR_AT(row % bases->extent[DIM_ROWS], column % bases->extent[DIM_COLUMNS]);
    for (int team = 0; team < 1 << bases->bits[LEVEL_WARP]; team++) {
        for (int tile = 0; tile < 1 << bases->bits[LEVEL_ELEMENT]; tile++) {
            if (distribution_position(bases, team, tile) == wanted)
                return team;
        }
    }
    g_assert_not_reached();
}

int picture_team(const struct picture *picture, int row, int column)
{
    const struct reading *reading = &picture->reading;
    if (reading_has_bases(reading)) {
        const struct distribution bases = reading_bases(reading);
        return team_by_bases(&bases, row, column);
    }
    int team[] = {row, column};
    for (enum dimension each = DIM_ROWS; each <= DIM_COLUMNS; each++) {
        team[each] /= question_get(reading->question, KEY_TILES_PER_WARP, (int)each, 1);
        team[each] %= reading_teams(reading, each);
    }
    const enum dimension first = reading_team_order(reading);
    return team[first] + reading_teams(reading, first) * team[!first];
}

/* Shared memory */

/* The extent that the keys give to a dimension of the matrix, or 0. */
static int given_extent(const struct reading *reading, enum tt_operand operand,
                        enum dimension dimension)
{
    const struct value *shape = reading_value(reading, KEY_SHAPE);
    if (shape->given && operand == reading_staged(reading) && shape->count >= 2)
        return shape->numbers[shape->count - 2 + (int)dimension];
    return reading_block(reading, operand_axis(operand, dimension));
}

/* What one team reads at once, which a tile must hold. */
static int read_extent(const struct picture *picture, enum tt_operand operand,
                       enum dimension dimension)
{
    const struct reading *reading = &picture->reading;
    if (reading_is_scanline(reading))
        return picture->extent[dimension];
    if (instruction_reads_shared(reading->row) || !reading->row->k_width)
        return reading->shape[operand_axis(operand, dimension)];
    return fragment_operand(reading->target, reading->row, operand, k_width_of(reading))
        .extent[dimension];
}

/* The widest mode that a row of so many bits allows. */
static int widest_swizzle(int row_bits)
{
    int swizzle = SWIZZLE_WIDEST;
    while (swizzle > SWIZZLE_PIECE_BYTES && row_bits % (swizzle * 8))
        swizzle /= 2;
    return swizzle > SWIZZLE_PIECE_BYTES ? swizzle : 0;
}

/*
 * A tile of no given size has rows that go once round the swizzle, and enough to show its period.
 */
static void size_staging(const struct picture *picture, struct staging *staging,
                         enum dimension minor)
{
    const struct reading *reading = &picture->reading;
    const int swizzle = reading_swizzle(reading) > 0 ? reading_swizzle(reading) : SWIZZLE_WIDEST;
    const int phases = reading_get(reading, KEY_MAX_PHASE, 1),
              per_phase = reading_get(reading, KEY_PER_PHASE, 1);
    const int usual[] = {
        MAX(SWIZZLE_ROWS, phases * per_phase),
        MAX(swizzle * 8 / staging->element_bits / (reading_swizzle(reading) > 0 ? 1 : per_phase),
            phases * reading_get(reading, KEY_VEC, 1))};
    for (enum dimension each = DIM_ROWS; each <= DIM_COLUMNS; each++) {
        const enum dimension own = each == DIM_COLUMNS ? minor : !minor;
        const int given = given_extent(reading, staging->operand, own);
        const int least = read_extent(picture, staging->operand, own);
        staging->axes[each] = operand_axis(staging->operand, own);
        staging->extent[each] =
            given ? given : MIN(MAX(usual[each], least), DISTRIBUTION_MAX_EXTENT);
    }
}

static void swizzle_staging(const struct reading *reading, struct staging *staging)
{
    const int rows = MAX(staging->extent[DIM_ROWS], SWIZZLE_ROWS),
              columns = staging->extent[DIM_COLUMNS];
    staging->swizzle = reading_swizzle(reading);
    if (staging->swizzle < 0 && !reading_has_phases(reading))
        staging->swizzle = widest_swizzle(columns * staging->element_bits);
    staging->tile =
        access_tile(reading->row, MAX(staging->swizzle, 0), rows, columns, staging->element_bits);
    if (staging->swizzle < 0) {
        staging->tile.vec = reading_get(reading, KEY_VEC, staging->tile.vec);
        staging->tile.per_phase = reading_get(reading, KEY_PER_PHASE, 1);
        staging->tile.max_phase = reading_get(
            reading, KEY_MAX_PHASE, MAX(staging->tile.panel_columns / staging->tile.vec, 1));
    }
}

static struct staging stage(const struct picture *picture, enum tt_operand operand)
{
    const struct reading *reading = &picture->reading;
    const enum dimension minor = reading_contiguous(reading, operand);
    struct staging staging = {.operand = operand, .element_bits = reading_bits(reading)};
    size_staging(picture, &staging, minor);
    swizzle_staging(reading, &staging);
    if (reading_is_scanline(reading)) {
        struct distribution lanes = picture->tile;
        if (minor == DIM_ROWS)
            distribution_transpose(&lanes);
        staging.access =
            access_by_lanes(reading->target, &lanes, &staging.tile, staging.element_bits);
    } else {
        const struct staged_operand staged = {operand, staging.element_bits,
                                              reading_k_major(reading, operand),
                                              k_width_of(reading), staging.tile};
        staging.access = access_operand(reading->target, reading->row, &staged);
    }
    return staging;
}

struct picture picture_make(const struct reading *reading)
{
    struct picture picture = {.reading = *reading, .operand = reading_subject(reading)};
    picture.has_lanes = deal_tile(&picture);
    picture.has_block = picture.has_lanes && deal_block(&picture);
    count_tiles(&picture);
    picture.stagings[picture.staging_count++] = stage(&picture, reading_staged(reading));
    if (reading_staged(reading) != picture.operand)
        picture.stagings[picture.staging_count++] = stage(&picture, TT_B);
    return picture;
}
