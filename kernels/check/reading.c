#include "kernels/check/reading.h"

#include <string.h>

enum axis reading_axis(const struct reading *reading, enum axis axis)
{
    if (axis == AXIS_K || !reading_get(reading, KEY_SWAP, false))
        return axis;
    return axis_across(axis);
}

enum tt_operand reading_problem_operand(const struct reading *reading, enum tt_operand operand)
{
    if (operand == TT_C)
        return TT_C;
    return reading_axis(reading, operand == TT_A ? AXIS_M : AXIS_N) == AXIS_M ? TT_A : TT_B;
}

int reading_block(const struct reading *reading, enum axis axis)
{
    return question_get(reading->question, KEY_BLOCK, (int)reading_axis(reading, axis), 0);
}

enum axis operand_axis(enum tt_operand operand, enum dimension dimension)
{
    static const enum axis axes[][2] = {
        [TT_A] = {AXIS_M, AXIS_K}, [TT_B] = {AXIS_K, AXIS_N}, [TT_C] = {AXIS_M, AXIS_N}};
    return axes[operand][dimension];
}

enum tt_operand reading_subject(const struct reading *reading)
{
    return reading_get(reading, KEY_OPERAND, TT_C);
}

enum tt_operand reading_staged(const struct reading *reading)
{
    const enum tt_operand subject = reading_subject(reading);
    return subject == TT_C && !reading_is_scanline(reading) ? TT_A : subject;
}

enum tt_operand reading_covered(const struct reading *reading)
{
    return reading_is_scanline(reading) ? reading_subject(reading) : TT_C;
}

/* Whether the problem's own operand, as --layout describes it, is contiguous along K. */
static bool stored_k_major(const struct reading *reading, enum tt_operand operand)
{
    enum { LAYOUT_NT = 1 };
    if (reading_has(reading, KEY_LOADER) &&
        instruction_wants_k_major(reading->row, reading_bits(reading)))
        return true; /* a config of ours, whose kernel repacks it */
    const char *layout =
        key_info(KEY_LAYOUT).knob.words[reading_get(reading, KEY_LAYOUT, LAYOUT_NT)];
    return layout[operand] == (operand == TT_A ? 'n' : 't');
}

enum dimension reading_contiguous(const struct reading *reading, enum tt_operand operand)
{
    if (operand == reading_staged(reading) && reading_has(reading, KEY_ORDER))
        return reading_get(reading, KEY_ORDER, 0) ? DIM_COLUMNS : DIM_ROWS;
    if (operand == TT_C)
        return DIM_COLUMNS;
    const enum key key = operand == TT_A ? KEY_LAYOUT_A : KEY_LAYOUT_B;
    if (reading_has(reading, key))
        return reading_get(reading, key, 0) ? DIM_ROWS : DIM_COLUMNS;
    const bool k_major = stored_k_major(reading, reading_problem_operand(reading, operand));
    return k_major == (operand == TT_A) ? DIM_COLUMNS : DIM_ROWS;
}

bool reading_k_major(const struct reading *reading, enum tt_operand operand)
{
    return operand_axis(operand, reading_contiguous(reading, operand)) == AXIS_K;
}

bool reading_transposed(const struct reading *reading)
{
    const bool tall = reading->row->family == FAMILY_MFMA && reading->shape[AXIS_N] == 4;
    return reading_get(reading, KEY_TRANSPOSED, tall);
}

static void add_bases(struct distribution *tile, enum level level, const struct value *bases)
{
    for (int i = 0; bases->given && i < bases->count; i += 2)
        distribution_add(tile, level, LINEAR_AT(bases->numbers[i], bases->numbers[i + 1]));
}

struct distribution reading_ctas(const struct reading *reading)
{
    struct distribution ctas = DISTRIBUTION_EMPTY;
    add_bases(&ctas, LEVEL_WARP, reading_value(reading, KEY_CGA_LAYOUT));
    return ctas;
}

bool reading_has_bases(const struct reading *reading)
{
    return reading_has(reading, KEY_WARP_BASES) || reading_has(reading, KEY_REG_BASES);
}

struct distribution reading_bases(const struct reading *reading)
{
    struct distribution bases = DISTRIBUTION_EMPTY;
    add_bases(&bases, LEVEL_ELEMENT, reading_value(reading, KEY_REG_BASES));
    add_bases(&bases, LEVEL_WARP, reading_value(reading, KEY_WARP_BASES));
    return bases;
}

int reading_teams(const struct reading *reading, enum dimension dimension)
{
    if (reading->row->family == FAMILY_TCGEN05)
        return 1; /* one thread issues the instruction for the whole CTA */
    const int together = dimension == DIM_ROWS ? instruction_warps(reading->row) : 1;
    return question_get(reading->question, KEY_WARPS_PER_CTA, (int)dimension, together) / together;
}

enum dimension reading_team_order(const struct reading *reading)
{
    if (reading_is_scanline(reading))
        return reading_contiguous(reading, reading_subject(reading));
    return reading->row->family == FAMILY_WGMMA ? DIM_ROWS : DIM_COLUMNS;
}

static int tile_extent(const struct reading *reading, enum dimension dimension)
{
    if (!reading_is_scanline(reading))
        return reading->shape[dimension] / (dimension == DIM_ROWS && reading->row->paired ? 2 : 1);
    return question_get(reading->question, KEY_SIZE_PER_THREAD, (int)dimension, 1) *
           question_get(reading->question, KEY_THREADS_PER_WARP, (int)dimension,
                        reading->shape[dimension]);
}

struct coverage reading_coverage(const struct reading *reading)
{
    const struct question *question = reading->question;
    struct coverage cover = {.teams = 1, .warps = 1, .team_tiles = 1};
    for (enum dimension each = DIM_ROWS; each <= DIM_COLUMNS; each++) {
        const int adjacent = question_get(question, KEY_TILES_PER_WARP, (int)each, 1);
        cover.tile[each] = tile_extent(reading, each);
        cover.pattern[each] = reading_teams(reading, each) * adjacent;
        cover.teams *= reading_teams(reading, each);
        cover.warps *= question_get(question, KEY_WARPS_PER_CTA, (int)each, 1);
        cover.team_tiles *= adjacent;
    }
    cover.warps = MAX(cover.warps, instruction_warps(reading->row));
    if (reading_has_bases(reading)) {
        const struct distribution bases = reading_bases(reading);
        memcpy(cover.pattern, bases.extent, sizeof cover.pattern);
        cover.teams = cover.warps = 1 << bases.bits[LEVEL_WARP];
        cover.team_tiles = 1 << bases.bits[LEVEL_ELEMENT];
    }
    return cover;
}

bool reading_pattern(const struct reading *reading, struct distribution *pattern)
{
    *pattern = reading_bases(reading);
    if (reading_has_bases(reading))
        return true;
    const struct coverage cover = reading_coverage(reading);
    for (int i = 0; i < 2; i++) {
        const enum dimension each = reading_team_order(reading) ^ i;
        if (!is_power_of_two(cover.pattern[each]) || cover.pattern[each] > DISTRIBUTION_MAX_EXTENT)
            return false;
        const int teams = reading_teams(reading, each);
        distribution_spread(pattern, LEVEL_ELEMENT, each, cover.pattern[each] / teams);
        distribution_spread(pattern, LEVEL_WARP, each, teams);
    }
    return true;
}

static bool phases_spell(const struct reading *reading, int swizzle)
{
    const struct shared_tile mode = swizzle_tile(swizzle, SWIZZLE_ROWS, reading_bits(reading));
    /* With one phase nothing moves, whatever the other two say. */
    return reading_get(reading, KEY_MAX_PHASE, mode.max_phase) == mode.max_phase &&
           (swizzle == 0 ||
            (reading_get(reading, KEY_VEC, mode.vec) == mode.vec &&
             reading_get(reading, KEY_PER_PHASE, mode.per_phase) == mode.per_phase));
}

int reading_phase_mode(const struct reading *reading)
{
    static const int modes[] = {128, 64, 32, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        if (reading_get(reading, KEY_SWIZZLE, modes[i]) == modes[i] &&
            phases_spell(reading, modes[i]))
            return modes[i];
    }
    return -1;
}

int reading_swizzle(const struct reading *reading)
{
    if (reading_has_phases(reading) && instruction_reads_shared(reading->row))
        return reading_phase_mode(reading);
    return reading_get(reading, KEY_SWIZZLE, -1);
}

/* The part of the block that one team computes along an axis, or 0 if it is free. */
static int fragment_extent(const struct reading *reading, enum axis axis)
{
    const int block = reading_block(reading, axis);
    if (axis == AXIS_K)
        return block;
    const enum dimension dimension = axis == AXIS_M ? DIM_ROWS : DIM_COLUMNS;
    return block / MAX(reading_teams(reading, dimension), 1);
}

static bool has_largest_k(const struct reading *reading, const struct instruction *row)
{
    for (const struct instruction *other = nullptr;
         (other = instruction_next(reading->target, row->family, reading->types, other));) {
        if (other->m == row->m && other->n_least == row->n_least && other->k > row->k)
            return false;
    }
    return true;
}

bool reading_default_shape(const struct reading *reading, int shape[3])
{
    for (const struct instruction *row = nullptr;
         (row = instruction_next(reading->target, reading->row->family, reading->types, row));) {
        if (!has_largest_k(reading, row) || fragment_extent(reading, AXIS_M) % row->m ||
            fragment_extent(reading, AXIS_K) % row->k)
            continue;
        for (int n = row->n_most; n >= row->n_least; n -= row->n_step) {
            if (fragment_extent(reading, AXIS_N) % n == 0) {
                memcpy(shape, (int[]){row->m, n, row->k}, 3 * sizeof *shape);
                return true;
            }
        }
    }
    return false;
}
