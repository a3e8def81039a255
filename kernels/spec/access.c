#include "kernels/spec/access.h"

enum { PIECE_BITS = SWIZZLE_PIECE_BYTES * 8, HOPELESS_FACTOR = 4 };

static struct access access_at(const struct target *target, enum access_kind kind, int bytes,
                               const struct linear_map *offsets, int element_bits)
{
    struct access access = {.kind = kind, .bytes = bytes};
    for (int bit = 0; bit < LINEAR_BITS; bit++)
        access.address.basis[bit] = offsets->basis[bit] * (uint32_t)element_bits / 8;
    access.ways = banks_ways(&target->banks, &access.address, bytes);
    return access;
}

/* Whether one bit of the element index moves by `step`, and nothing else touches that bit. */
static bool steps_alone(const struct linear_map *elements, const struct linear_map *lanes,
                        uint32_t step)
{
    bool found = false;
    for (int bit = 0; bit < LINEAR_BITS; bit++) {
        const uint32_t element = elements->basis[bit];
        if ((lanes->basis[bit] & step) || (element != step && (element & step)))
            return false;
        found |= element == step;
    }
    return found;
}

struct access access_by_lanes(const struct target *target, const struct distribution *lanes,
                              const struct shared_tile *tile, int element_bits)
{
    const struct linear_map offset = shared_tile_map(tile);
    const struct linear_map of_element = linear_then(&lanes->maps[LEVEL_ELEMENT], &offset);
    const struct linear_map of_lane = linear_then(&lanes->maps[LEVEL_LANE], &offset);
    int together = 1;
    while (together * element_bits < BANK_WIDEST_ACCESS * 8 &&
           steps_alone(&of_element, &of_lane, together))
        together *= 2;
    return access_at(target, ACCESS_LOADS, MAX(together * element_bits / 8, 1), &of_lane,
                     element_bits);
}

static struct access access_by_matrix(const struct target *target,
                                      const struct staged_operand *staged)
{
    const struct linear_map offset = shared_tile_map(&staged->tile);
    struct linear_map of_row = {};
    for (int bit = 0; 1 << bit < SWIZZLE_ROWS; bit++)
        of_row.basis[bit] = linear_apply(&offset, LINEAR_AT(1 << bit, 0));
    return access_at(target, ACCESS_MATRIX, SWIZZLE_PIECE_BYTES, &of_row, staged->element_bits);
}

/* ldmatrix gives each lane 4 bytes of an unbroken piece, and transposes only 16-bit elements. */
static bool suits_ldmatrix(const struct target *target, const struct staged_operand *staged)
{
    const struct shared_tile *tile = &staged->tile;
    const int bits = staged->element_bits;
    const int unbroken =
        tile->max_phase > 1 ? MIN(tile->vec, tile->panel_columns) : tile->panel_columns;
    return target_is(target, ISA_NVIDIA) && staged->k_width * bits == 32 &&
           unbroken * bits >= PIECE_BITS && (staged->k_major || bits == 16);
}

struct access access_operand(const struct target *target, const struct instruction *row,
                             const struct staged_operand *staged)
{
    if (instruction_reads_shared(row))
        return access_by_matrix(target, staged);
    if (!row->k_width)
        return (struct access){.kind = ACCESS_UNKNOWN};
    if (suits_ldmatrix(target, staged))
        return access_by_matrix(target, staged);
    struct distribution lanes = fragment_operand(target, row, staged->operand, staged->k_width);
    if (staged->k_major != (staged->operand == TT_A))
        distribution_transpose(&lanes);
    return access_by_lanes(target, &lanes, &staged->tile, staged->element_bits);
}

struct shared_tile access_tile(const struct instruction *row, int swizzle, int rows, int columns,
                               int element_bits)
{
    struct shared_tile tile = swizzle_tile(swizzle, power_of_two_above(rows), element_bits);
    /* An odd factor in the length of a row only renames the banks, so it is left out. */
    if (swizzle == 0 && !instruction_reads_shared(row))
        tile.panel_columns = columns & -columns;
    return tile;
}

/* The ways of conflict under one swizzle mode, or 0 if the tile cannot have that mode. */
static int ways_with(const struct target *target, const struct instruction *row,
                     struct staged_operand staged, int swizzle, int extent, int depth)
{
    const int rows = staged.k_major ? extent : depth, columns = staged.k_major ? depth : extent;
    if (columns * staged.element_bits % (swizzle_row_bytes(swizzle) * 8))
        return 0;
    staged.tile = access_tile(row, swizzle, rows, columns, staged.element_bits);
    return access_operand(target, row, &staged).ways;
}

bool access_is_hopeless(const struct target *target, const struct instruction *row,
                        const struct tt_problem *problem, const struct config *config)
{
    if (instruction_reads_shared(row))
        return false;
    for (enum tt_operand operand = TT_A; operand <= TT_B; operand++) {
        const struct staged_operand staged = {
            .operand = (operand == TT_A) != config->swap ? TT_A : TT_B,
            .element_bits = tt_dtype_bits(problem->dtype[operand]),
            .k_major = tt_problem_k_major(problem, operand),
            .k_width = row->k_width,
        };
        const int extent = config->block[operand == TT_A ? AXIS_M : AXIS_N];
        const int depth = config->block[AXIS_K];
        const int own = ways_with(target, row, staged, config->swizzle, extent, depth);
        for (int other = 32; own >= HOPELESS_FACTOR && other <= SWIZZLE_WIDEST; other *= 2) {
            const int ways = ways_with(target, row, staged, other, extent, depth);
            if (ways && own >= HOPELESS_FACTOR * ways)
                return true;
        }
    }
    return false;
}
