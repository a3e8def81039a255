#include "reports/html/sketch.h"

#include "kernels/runtime/integers.h"

static void set_size(struct sketch *sketch, int rows, int columns)
{
    sketch->count[DIM_ROWS] = MIN(rows, SKETCH_ROWS);
    sketch->count[DIM_COLUMNS] = MIN(columns, SKETCH_COLUMNS);
    if (rows > SKETCH_ROWS || columns > SKETCH_COLUMNS)
        g_strlcat(sketch->caption, " This is the top left corner.", sizeof sketch->caption);
}

static void put(struct sketch *sketch, int row, int column, int number)
{
    if (row < sketch->count[DIM_ROWS] && column < sketch->count[DIM_COLUMNS])
        sketch->cells[row][column] = (int8_t)number;
}

/* For a part of the sums that is `rows` x `columns`, once `step` is set. */
static void frame_sums(struct sketch *sketch, const struct plan *plan, const char *part, int rows,
                       int columns)
{
    const int *step = sketch->step;
    g_strlcpy(sketch->corner, plan->config.swap ? "n\\m" : "m\\n", sizeof sketch->corner);
    g_snprintf(sketch->caption, sizeof sketch->caption, "%s has %d × %d sums; a cell is %d × %d.",
               part, rows, columns, step[DIM_ROWS], step[DIM_COLUMNS]);
    set_size(sketch, (int)tt_ceil_div(rows, step[DIM_ROWS]), columns / step[DIM_COLUMNS]);
}

static void sketch_groups(struct sketch *sketch, const struct plan *plan)
{
    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    g_snprintf(sketch->title, sizeof sketch->title, "%s over the block",
               plan_is_warp_level(plan) ? "Warps" : "Warpgroups");
    sketch->step[DIM_ROWS] = rows->instruction;
    sketch->step[DIM_COLUMNS] = columns->instruction;
    frame_sums(sketch, plan, "The block", rows->extent, columns->extent);
    for (int row = 0; row < sketch->count[DIM_ROWS]; row++) {
        for (int column = 0; column < sketch->count[DIM_COLUMNS]; column++) {
            const int down = row / rows->adjacent % rows->groups;
            const int across = column / columns->adjacent % columns->groups;
            put(sketch, row, column,
                plan_first_side(plan) == SIDE_COLUMNS ? down * columns->groups + across
                                                      : across * rows->groups + down);
        }
    }
}

static void sketch_lanes(struct sketch *sketch, const struct plan *plan)
{
    const struct fragment result = plan_result(plan);
    const int lanes = plan->target->warp_threads;
    int *step = sketch->step;
    step[DIM_ROWS] = step[DIM_COLUMNS] = 1;
    for (int bit = 0; 1 << bit < plan->fragment_size; bit++) {
        if (result.element.basis[bit] == LINEAR_AT(step[DIM_ROWS], 0))
            step[DIM_ROWS] *= 2;
        else if (result.element.basis[bit] == LINEAR_AT(0, step[DIM_COLUMNS]))
            step[DIM_COLUMNS] *= 2;
    }
    g_strlcpy(sketch->title, "Lanes over a warp's tile", sizeof sketch->title);
    frame_sums(sketch, plan, "The tile",
               plan->sides[SIDE_ROWS].instruction * lanes / plan->group_threads,
               plan->sides[SIDE_COLUMNS].instruction);
    for (int lane = lanes; lane-- > 0;) { /* of lanes that share a sum, the first stays */
        for (int element = 0; element < plan->fragment_size; element++) {
            const uint32_t at =
                linear_apply(&result.thread, lane) ^ linear_apply(&result.element, element);
            put(sketch, linear_row(at) / step[DIM_ROWS], linear_column(at) / step[DIM_COLUMNS],
                lane);
        }
    }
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
    const struct linear_map offset = shared_tile_map(&tile);
    const int width = tile.panel_columns, vec = MIN(tile.vec, width);
    *sketch = (struct sketch){"B in shared memory", .corner = "row", .step = {1, 1}};
    g_snprintf(sketch->caption, sizeof sketch->caption,
               "Where each row's pieces of %d elements lie.", vec);
    describe_conflicts(sketch, plan);
    set_size(sketch, MIN(side->panel_rows, MAX(tile.per_phase * tile.max_phase, SWIZZLE_ROWS)),
             width / vec);
    for (int row = 0; row < sketch->count[DIM_ROWS]; row++) {
        for (int column = 0; column < width; column += vec)
            put(sketch, row, (int)linear_apply(&offset, LINEAR_AT(row, column)) % width / vec,
                column / vec);
    }
}

struct sketch sketch_make(const struct plan *plan, enum sketch_kind kind)
{
    static void (*const makers[])(struct sketch *,
                                  const struct plan *) = {[SKETCH_GROUPS] = sketch_groups,
                                                          [SKETCH_LANES] = sketch_lanes,
                                                          [SKETCH_SWIZZLE] = sketch_swizzle};
    struct sketch sketch = {0};
    makers[kind](&sketch, plan);
    return sketch;
}

json_t *sketch_to_json(const struct sketch *sketch)
{
    json_t *cells = json_array();
    for (int row = 0; row < sketch->count[DIM_ROWS]; row++) {
        json_t *numbers = json_array();
        for (int column = 0; column < sketch->count[DIM_COLUMNS]; column++)
            json_array_append_new(numbers, json_integer(sketch->cells[row][column]));
        json_array_append_new(cells, numbers);
    }
    return json_pack("{s:s, s:s, s:s, s:[i, i], s:o}", "title", sketch->title, "caption",
                     sketch->caption, "corner", sketch->corner, "step", sketch->step[DIM_ROWS],
                     sketch->step[DIM_COLUMNS], "cells", cells);
}
