/* What each thread of a plan holds: the instruction table's fragments, or simt's scanlines. */
#include "kernels/plan.h"
#include "kernels/spec/fragments.h"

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

struct fragment plan_result(const struct plan *plan)
{
    struct distribution tile = DISTRIBUTION_EMPTY;
    if (is_simt(plan)) {
        distribution_spread(&tile, LEVEL_ELEMENT, DIM_COLUMNS, plan->sides[SIDE_COLUMNS].vector);
        distribution_spread(&tile, LEVEL_ELEMENT, DIM_ROWS, plan->sides[SIDE_ROWS].vector);
        spread_lanes(&tile, plan, AXIS_M, AXIS_N);
    } else if (plan->config.transposed) {
        tile = fragment_result(plan->target, plan->instruction, plan->instruction->n_least, true);
    } else {
        return *plan->instruction->result;
    }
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
    return tile;
}

/* Lanes hold copies on gfx11, and of the narrow operand of a thin MFMA. */
int plan_step_elements(const struct plan *plan, enum side which)
{
    const struct side_plan *side = &plan->sides[which];
    if (is_simt(plan))
        return side->vector * plan->steps.k_width;
    return MAX(side->instruction * plan->steps.depth / plan->group_threads, plan->steps.k_width);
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
    if (!is_simt(plan))
        return access_operand(plan->target, plan->instruction, &staged);
    struct distribution lanes = plan_operand(plan, which);
    if (!side->k_major)
        distribution_transpose(&lanes);
    return access_by_lanes(plan->target, &lanes, &staged.tile, staged.element_bits);
}
