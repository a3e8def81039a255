/* What each thread of a plan holds: the instruction table's fragments, or simt's scanlines. */
#include "kernels/spec/fragments.h"
#include "kernels/plan.h"

static bool is_simt(const struct plan *plan)
{
    return plan->config.family == FAMILY_SIMT;
}

/* Lanes run along K first, then N, then M. Along an axis without a dimension they hold copies. */
static void spread_lanes(struct distribution *tile, const struct plan *plan, enum axis rows,
                         enum axis columns)
{
    for (int axis = AXIS_K; axis >= AXIS_M; axis--) {
        for (int lanes = plan->config.instr_shape[axis]; lanes > 1; lanes /= 2) {
            if (axis == (int)rows || axis == (int)columns)
                distribution_spread(tile, LEVEL_LANE, axis == (int)rows ? DIM_ROWS : DIM_COLUMNS,
                                    2);
            else
                distribution_add(tile, LEVEL_LANE, 0);
        }
    }
}

/* With `interleave`: each position of an instruction stands for so many rows and columns. */
static struct linear_map stretch(struct linear_map map, int rows, int columns)
{
    for (int bit = 0; bit < LINEAR_BITS; bit++)
        map.basis[bit] =
            LINEAR_AT(linear_row(map.basis[bit]) * rows, linear_column(map.basis[bit]) * columns);
    return map;
}

/* A thread's sums run through the interleaved columns, an instruction's own, and then the rows. */
static struct fragment amd_result(const struct plan *plan)
{
    const int rows = plan->sides[SIDE_ROWS].vector, columns = plan->sides[SIDE_COLUMNS].vector;
    const struct distribution own = fragment_result(
        plan->target, plan->instruction, plan->instruction->n_least, plan->config.transposed);
    const struct linear_map elements = stretch(own.maps[LEVEL_ELEMENT], rows, columns);
    struct distribution tile = DISTRIBUTION_EMPTY;
    distribution_spread(&tile, LEVEL_ELEMENT, DIM_COLUMNS, columns);
    for (int bit = 0; bit < own.bits[LEVEL_ELEMENT]; bit++)
        distribution_add(&tile, LEVEL_ELEMENT, elements.basis[bit]);
    for (int row = 1; row < rows; row *= 2)
        distribution_add(&tile, LEVEL_ELEMENT, LINEAR_AT(row, 0));
    return (struct fragment){stretch(own.maps[LEVEL_LANE], rows, columns),
                             tile.maps[LEVEL_ELEMENT]};
}

struct fragment plan_result(const struct plan *plan)
{
    if (!is_simt(plan))
        return target_is(plan->target, ISA_AMD) ? amd_result(plan) : *plan->instruction->result;
    struct distribution tile = DISTRIBUTION_EMPTY;
    distribution_spread(&tile, LEVEL_ELEMENT, DIM_COLUMNS, plan->sides[SIDE_COLUMNS].vector);
    distribution_spread(&tile, LEVEL_ELEMENT, DIM_ROWS, plan->sides[SIDE_ROWS].vector);
    spread_lanes(&tile, plan, AXIS_M, AXIS_N);
    return (struct fragment){.thread = tile.maps[LEVEL_LANE], .element = tile.maps[LEVEL_ELEMENT]};
}

struct distribution plan_operand(const struct plan *plan, enum side which)
{
    struct distribution tile = DISTRIBUTION_EMPTY;
    if (is_simt(plan)) {
        distribution_spread(&tile, LEVEL_ELEMENT, DIM_COLUMNS, plan->steps.k_width);
        distribution_spread(&tile, LEVEL_ELEMENT, DIM_ROWS, plan->sides[which].vector);
        spread_lanes(&tile, plan, plan->sides[which].axis, AXIS_K);
        return tile;
    }
    tile = fragment_operand(plan->target, plan->instruction, which == SIDE_ROWS ? TT_A : TT_B,
                            plan->steps.k_width);
    if (which == SIDE_COLUMNS)
        distribution_transpose(&tile);
    const int vector = plan->sides[which].vector;
    if (vector > 1)
        tile.maps[LEVEL_LANE] = stretch(tile.maps[LEVEL_LANE], vector, 1);
    for (int row = 1; row < vector; row *= 2)
        distribution_add(&tile, LEVEL_ELEMENT, LINEAR_AT(row, 0));
    return tile;
}

/* Lanes hold copies on gfx11, and of the narrow operand of a thin MFMA. */
int plan_step_elements(const struct plan *plan, enum side which)
{
    const struct side_plan *side = &plan->sides[which];
    if (is_simt(plan))
        return side->vector * plan->steps.k_width;
    return MAX(side->instruction * plan->steps.depth / plan->group_threads,
               side->vector * plan->steps.k_width);
}

struct shared_tile plan_panel(const struct plan *plan, const struct side_plan *side)
{
    struct shared_tile tile =
        swizzle_tile(side->swizzle, power_of_two_above(side->panel_rows), plan->element_bytes * 8);
    tile.panel_columns = side->row_bytes / plan->element_bytes;
    return tile;
}

struct access plan_access(const struct plan *plan, enum side which)
{
    const struct side_plan *side = &plan->sides[which];
    const struct staged_operand staged = {which == SIDE_ROWS ? TT_A : TT_B, plan->element_bytes * 8,
                                          side->k_major, plan->steps.k_width,
                                          plan_panel(plan, side)};
    if (!is_simt(plan) && side->vector == 1)
        return access_operand(plan->target, plan->instruction, &staged);
    struct distribution lanes = plan_operand(plan, which);
    if (!side->k_major)
        distribution_transpose(&lanes);
    return access_by_lanes(plan->target, &lanes, &staged.tile, staged.element_bits);
}
