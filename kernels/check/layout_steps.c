/* What Gluon, Triton and Mosaic GPU ask of their layouts. */
#include "kernels/check/steps.h"
#include "kernels/spec/limits.h"

/* Gluon */

static bool version(const struct reading *reading, struct rejection *why)
{
    const struct target *target = reading->target;
    return reading_get(reading, KEY_VERSION, target->gluon_version) == target->gluon_version ||
           reject(why, RULE_LAYOUT_VERSION, "%s has version %d of the %s layout", target->name,
                  target->gluon_version, family_name(reading->row->family));
}

static bool bitwidth(const struct reading *reading, enum key key, enum tt_dtype dtype,
                     struct rejection *why)
{
    const int bits = tt_dtype_bits(dtype);
    return reading_get(reading, key, bits) == bits ||
           reject(why, RULE_BITWIDTH, "%s must be %d, for %s", key_info(key).knob.key, bits,
                  tt_dtype_name(dtype));
}

static bool element_bitwidth(const struct reading *reading, struct rejection *why)
{
    return bitwidth(reading, KEY_ELEMENT_BITWIDTH, reading->types.accumulator, why);
}

static bool input_bitwidth(const struct reading *reading, struct rejection *why)
{
    return bitwidth(reading, KEY_INPUT_BITWIDTH, reading->types.a, why);
}

static bool tall_is_transposed(const struct reading *reading, struct rejection *why)
{
    return limit_tall_mfma(reading->row, reading_transposed(reading), why);
}

static bool bases_rank(const struct reading *reading, enum key key, enum rule rule,
                       struct rejection *why)
{
    return !reading_has(reading, key) || !reading_value(reading, key)->wrong_rank ||
           reject(why, rule, "every basis of %s must have two numbers, as the layout has rank 2",
                  key_info(key).knob.key);
}

static bool warp_bases_rank(const struct reading *reading, struct rejection *why)
{
    return bases_rank(reading, KEY_WARP_BASES, RULE_TILE_BASES, why);
}

static bool reg_bases_rank(const struct reading *reading, struct rejection *why)
{
    return bases_rank(reading, KEY_REG_BASES, RULE_TILE_BASES, why);
}

static bool cga_rank(const struct reading *reading, struct rejection *why)
{
    return bases_rank(reading, KEY_CGA_LAYOUT, RULE_CGA_LAYOUT, why);
}

static bool one_form_of_pattern(const struct reading *reading, struct rejection *why)
{
    return !reading_has_bases(reading) ||
           (!reading_has(reading, KEY_WARPS_PER_CTA) &&
            !reading_has(reading, KEY_TILES_PER_WARP)) ||
           reject(why, RULE_TILE_BASES,
                  "warp_bases and reg_bases replace warps_per_cta and tiles_per_warp; give one "
                  "form");
}

static bool bases_cover(const struct reading *reading, struct rejection *why)
{
    if (!reading_has_bases(reading))
        return true;
    const struct distribution bases = reading_bases(reading);
    return distribution_covers(&bases) ||
           reject(why, RULE_TILE_BASES,
                  "warp_bases and reg_bases reach only %d of the %dx%d tiles that they span",
                  1 << distribution_rank(&bases), bases.extent[DIM_ROWS],
                  bases.extent[DIM_COLUMNS]);
}

static bool cga_layout(const struct reading *reading, struct rejection *why)
{
    if (!reading_has(reading, KEY_CGA_LAYOUT))
        return true;
    const struct distribution ctas = reading_ctas(reading);
    int moves = 0;
    for (int bit = 0; bit < ctas.bits[LEVEL_WARP]; bit++)
        moves += __builtin_popcount(ctas.maps[LEVEL_WARP].basis[bit]);
    return (distribution_covers(&ctas) && moves == distribution_rank(&ctas)) ||
           reject(why, RULE_CGA_LAYOUT,
                  "along each dimension cga_layout must step by 1, 2, 4 and so on, once each and "
                  "one dimension a basis; [0,0] makes copies");
}

static bool k_width(const struct reading *reading, struct rejection *why)
{
    if (!reading_has(reading, KEY_K_WIDTH))
        return true;
    const struct instruction *row = reading->row;
    if (!row->k_width)
        return reject(why, RULE_K_WIDTH, "PTX does not say which lane holds what for this %s",
                      family_name(row->family));
    if (instruction_reads_shared(row) && reading_subject(reading) == TT_B)
        return reject(why, RULE_K_WIDTH, "wgmma can take only A from registers");
    const int width = reading_get(reading, KEY_K_WIDTH, 0);
    const int least = target_is(reading->target, ISA_GFX1100) ? 8 : 4;
    return !target_is(reading->target, ISA_GFX1100 | ISA_GFX1200) ||
           (width >= least && width <= 16) ||
           reject(why, RULE_K_WIDTH, "on %s k_width must be from %d to 16", reading->target->name,
                  least);
}

/* Triton */

static bool scanline_lanes(const struct reading *reading, struct rejection *why)
{
    const struct value *lanes = reading_value(reading, KEY_THREADS_PER_WARP);
    const int count = lanes->numbers[0] * lanes->numbers[1];
    return !lanes->given || count == reading->target->warp_threads ||
           reject(why, RULE_SCANLINE, "threads_per_warp has %d lanes; a warp of %s has %d", count,
                  reading->target->name, reading->target->warp_threads);
}

static bool swizzle_mode(const struct reading *reading, struct rejection *why)
{
    return limit_swizzle(reading->target, reading_get(reading, KEY_SWIZZLE, 0), why);
}

static bool phases(const struct reading *reading, struct rejection *why)
{
    const bool named = reading_has(reading, KEY_SWIZZLE);
    if (!reading_has_phases(reading) || (!named && !instruction_reads_shared(reading->row)) ||
        reading_phase_mode(reading) >= 0)
        return true;
    const int swizzle = reading_get(reading, KEY_SWIZZLE, SWIZZLE_WIDEST);
    const struct shared_tile mode = swizzle_tile(swizzle, SWIZZLE_ROWS, reading_bits(reading));
    return reject(
        why, RULE_SHARED_LAYOUT, "%s; swizzle=%d is vec=%d per_phase=%d max_phase=%d for %s",
        named ? "the phases contradict the swizzle"
              : "a descriptor can name only the swizzle modes",
        swizzle, mode.vec, mode.per_phase, mode.max_phase, tt_dtype_name(reading->types.a));
}

static bool vec_suits_ldmatrix(const struct reading *reading, struct rejection *why)
{
    const int piece = reading_piece(reading);
    return !reading_has(reading, KEY_LDMATRIX) || reading_get(reading, KEY_VEC, piece) >= piece ||
           reading_get(reading, KEY_MAX_PHASE, 0) == 1 ||
           reject(why, RULE_SHARED_LAYOUT,
                  "ldmatrix reads %d elements of %s that vec must keep together", piece,
                  tt_dtype_name(reading->types.a));
}

/* Mosaic GPU */

/* The tile before any transform, with its contiguous dimension last. Not given if it is free. */
static struct value plain_shape(const struct reading *reading)
{
    if (reading_has(reading, KEY_SHAPE) || !reading_has(reading, KEY_BLOCK))
        return *reading_value(reading, KEY_SHAPE);
    const enum tt_operand operand = reading_staged(reading);
    const enum dimension minor = reading_contiguous(reading, operand);
    return (struct value){.given = true,
                          .count = 2,
                          .numbers = {reading_block(reading, operand_axis(operand, !minor)),
                                      reading_block(reading, operand_axis(operand, minor))}};
}

static bool tile_transform(const struct reading *reading, struct rejection *why)
{
    if (!reading_has(reading, KEY_TILING))
        return true;
    const struct value shape = plain_shape(reading), *tiling = reading_value(reading, KEY_TILING);
    if (shape.given && tiling->count > shape.count)
        return reject(why, RULE_TILE_TRANSFORM, "the tiling has %d dimensions, the tile only %d",
                      tiling->count, shape.count);
    for (int i = 0; shape.given && i < tiling->count; i++) {
        const int size = shape.numbers[shape.count - tiling->count + i], tile = tiling->numbers[i];
        if (size > tile && size % tile)
            return reject(why, RULE_TILE_TRANSFORM, "%d is neither below %d nor a multiple of it",
                          size, tile);
    }
    return true;
}

/* Tiling adds the tile's own dimensions at the end. */
static bool transpose_transform(const struct reading *reading, struct rejection *why)
{
    const struct value *permutation = reading_value(reading, KEY_PERMUTATION);
    if (!permutation->given)
        return true;
    const struct value shape = plain_shape(reading), *tiling = reading_value(reading, KEY_TILING);
    const int rank =
        shape.given ? shape.count + (tiling->given ? tiling->count : 0) : permutation->count;
    unsigned seen = 0;
    for (int i = 0; i < permutation->count; i++)
        seen |= permutation->numbers[i] < rank ? 1U << permutation->numbers[i] : 0;
    return (permutation->count == rank && seen == (1U << rank) - 1) ||
           reject(why, RULE_TRANSPOSE_TRANSFORM,
                  "permutation must name each of the dimensions 0 to %d once", rank - 1);
}

/* A swizzle acts on rows of exactly its width. Descriptors need panels even without one. */
static bool tiling_suits_swizzle(const struct reading *reading, struct rejection *why)
{
    const struct value *tiling = reading_value(reading, KEY_TILING);
    const bool panels = instruction_reads_shared(reading->row);
    const int swizzle = reading_swizzle(reading);
    if (!tiling->given || swizzle < 0 || (swizzle == 0 && !panels))
        return true;
    const int width = swizzle_row_bytes(swizzle) * 8 / reading_bits(reading);
    if (tiling->numbers[tiling->count - 1] != width)
        return reject(why, RULE_OPERAND_TILING,
                      "with swizzle=%d the tiling must end with %d for %s", swizzle, width,
                      tt_dtype_name(reading->types.a));
    return !panels || (tiling->count == 2 && tiling->numbers[0] % SWIZZLE_ROWS == 0) ||
           reject(why, RULE_OPERAND_TILING,
                  "%s reads tiles of two dimensions, in groups of %d rows",
                  family_name(reading->row->family), SWIZZLE_ROWS);
}

const struct step layout_steps[] = {
    {version, SUSPECTS(KEY_VERSION)},
    {element_bitwidth, SUSPECTS(KEY_ELEMENT_BITWIDTH)},
    {input_bitwidth, SUSPECTS(KEY_INPUT_BITWIDTH)},
    {tall_is_transposed, SUSPECTS(KEY_TRANSPOSED)},
    {warp_bases_rank, SUSPECTS(KEY_WARP_BASES)},
    {reg_bases_rank, SUSPECTS(KEY_REG_BASES)},
    {cga_rank, SUSPECTS(KEY_CGA_LAYOUT)},
    {one_form_of_pattern,
     SUSPECTS(KEY_WARPS_PER_CTA, KEY_TILES_PER_WARP, KEY_WARP_BASES, KEY_REG_BASES)},
    {bases_cover, SUSPECTS(KEY_WARP_BASES, KEY_REG_BASES)},
    {cga_layout, SUSPECTS(KEY_CGA_LAYOUT)},
    {k_width, SUSPECTS(KEY_K_WIDTH, KEY_OPERAND)},
    {scanline_lanes, SUSPECTS(KEY_THREADS_PER_WARP)},
    {swizzle_mode, SUSPECTS(KEY_SWIZZLE)},
    {phases, SUSPECTS(KEY_VEC, KEY_PER_PHASE, KEY_MAX_PHASE, KEY_SWIZZLE)},
    {vec_suits_ldmatrix, SUSPECTS(KEY_VEC)},
    {tile_transform, SUSPECTS(KEY_SHAPE, KEY_TILING)},
    {transpose_transform, SUSPECTS(KEY_PERMUTATION)},
    {tiling_suits_swizzle, SUSPECTS(KEY_TILING, KEY_SWIZZLE)},
    {},
};
