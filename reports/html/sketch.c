#include "reports/html/sketch.h"

#include "kernels/runtime/integers.h"

/* More would be too narrow to read on the page. */
enum { MOST_COLUMNS = 16 };

/* Describes a grid of the sums, of which `part` has `rows` x `columns`. */
static void describe_sums(struct sketch *sketch, const struct plan *plan, const char *part,
                          int rows, int columns)
{
    const int *step = sketch->grid.step;
    g_strlcpy(sketch->corner, plan->config.swap ? "n\\m" : "m\\n", sizeof sketch->corner);
    g_snprintf(sketch->caption, sizeof sketch->caption, "%s has %d × %d sums; a cell is %d × %d.",
               part, rows, columns, step[DIM_ROWS], step[DIM_COLUMNS]);
}

static void sketch_groups(struct sketch *sketch, const struct plan *plan)
{
    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    g_snprintf(sketch->title, sizeof sketch->title, "%s over the block",
               plan_is_warp_level(plan) ? "Warps" : "Warpgroups");
    struct grid *grid = &sketch->grid;
    *grid =
        grid_make((int)tt_ceil_div(rows->extent, rows->instruction),
                  columns->extent / columns->instruction, rows->instruction, columns->instruction);
    for (int row = 0; row < grid->count[DIM_ROWS]; row++) {
        for (int column = 0; column < grid->count[DIM_COLUMNS]; column++) {
            const int down = row / rows->adjacent % rows->groups;
            const int across = column / columns->adjacent % columns->groups;
            const int group = plan_first_side(plan) == SIDE_COLUMNS
                                  ? down * columns->groups + across
                                  : across * rows->groups + down;
            grid->cells[row][column] = (int16_t)group;
        }
    }
    describe_sums(sketch, plan, "The block", rows->extent, columns->extent);
}

static void sketch_lanes(struct sketch *sketch, const struct plan *plan)
{
    const struct fragment result = plan_result(plan);
    const int lanes = plan->target->warp_threads;
    const int rows = plan->sides[SIDE_ROWS].instruction * lanes / plan->group_threads;
    const int columns = plan->sides[SIDE_COLUMNS].instruction;
    g_strlcpy(sketch->title, "Lanes over a warp's tile", sizeof sketch->title);
    sketch->grid = grid_of_lanes(&result, lanes, plan->fragment_size, rows, columns);
    describe_sums(sketch, plan, "The tile", rows, columns);
}

static void describe_conflicts(struct sketch *sketch, const struct plan *plan)
{
    const struct access accesses[] = {plan_access(plan, SIDE_ROWS),
                                      plan_access(plan, SIDE_COLUMNS)};
    for (enum side which = 0; which < SIDE_COUNT; which++) {
        const char name = (char)('A' + plan->sides[which].operand);
        const int ways = accesses[which].ways;
        g_autofree char *words =
            ways > 1 ? g_strdup_printf(" Reading %c has %d-way bank conflicts.", name, ways)
                     : g_strdup_printf(" Reading %c has no bank conflicts.", name);
        if (accesses[which].kind != ACCESS_UNKNOWN)
            g_strlcat(sketch->caption, words, sizeof sketch->caption);
    }
}

static void sketch_swizzle(struct sketch *sketch, const struct plan *plan)
{
    const struct side_plan *side = plan_side_along(plan, AXIS_N);
    const struct shared_tile tile = plan_panel(plan, side);
    *sketch = (struct sketch){"B in shared memory", .corner = "row",
                              .grid = grid_of_swizzle(&tile, side->panel_rows, true)};
    g_snprintf(sketch->caption, sizeof sketch->caption,
               "Where each row's pieces of %d elements lie.", MIN(tile.vec, tile.panel_columns));
    describe_conflicts(sketch, plan);
}

struct sketch sketch_make(const struct plan *plan, enum sketch_kind kind)
{
    static void (*const makers[])(struct sketch *,
                                  const struct plan *) = {[SKETCH_GROUPS] = sketch_groups,
                                                          [SKETCH_LANES] = sketch_lanes,
                                                          [SKETCH_SWIZZLE] = sketch_swizzle};
    struct sketch sketch = {};
    makers[kind](&sketch, plan);
    sketch.grid.count[DIM_COLUMNS] = MIN(sketch.grid.count[DIM_COLUMNS], MOST_COLUMNS);
    if (grid_is_cut(&sketch.grid))
        g_strlcat(sketch.caption, " This is the top left corner.", sizeof sketch.caption);
    return sketch;
}

json_t *sketch_to_json(const struct sketch *sketch)
{
    json_t *cells = json_array();
    for (int row = 0; row < sketch->grid.count[DIM_ROWS]; row++) {
        json_t *numbers = json_array();
        for (int column = 0; column < sketch->grid.count[DIM_COLUMNS]; column++)
            json_array_append_new(numbers, json_integer(sketch->grid.cells[row][column]));
        json_array_append_new(cells, numbers);
    }
    return json_pack("{s:s, s:s, s:s, s:[i, i], s:o}", "title", sketch->title, "caption",
                     sketch->caption, "corner", sketch->corner, "step", sketch->grid.step[DIM_ROWS],
                     sketch->grid.step[DIM_COLUMNS], "cells", cells);
}
