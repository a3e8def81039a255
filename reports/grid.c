#include "reports/grid.h"

#include "kernels/runtime/integers.h"

#include <glib.h>
#include <string.h>

struct grid grid_make(int rows, int columns, int row_step, int column_step)
{
    struct grid grid = {.size = {rows, columns},
                        .count = {MIN(rows, GRID_SIDE), MIN(columns, GRID_SIDE)},
                        .step = {row_step, column_step}};
    memset(grid.cells, GRID_EMPTY, sizeof grid.cells);
    return grid;
}

void grid_put(struct grid *grid, int row, int column, int number)
{
    row /= grid->step[DIM_ROWS];
    column /= grid->step[DIM_COLUMNS];
    if (row < grid->count[DIM_ROWS] && column < grid->count[DIM_COLUMNS] &&
        grid->cells[row][column] == GRID_EMPTY)
        grid->cells[row][column] = (int16_t)number;
}

bool grid_is_cut(const struct grid *grid)
{
    return memcmp(grid->count, grid->size, sizeof grid->size) != 0;
}

struct grid grid_of_lanes(const struct fragment *fragment, int lanes, int elements, int rows,
                          int columns)
{
    int down = 1, across = 1;
    for (int bit = 0; 1 << bit < elements; bit++) {
        if (fragment->element.basis[bit] == LINEAR_AT(down, 0))
            down *= 2;
        else if (fragment->element.basis[bit] == LINEAR_AT(0, across))
            across *= 2;
    }
    struct grid grid = grid_make((int)tt_ceil_div(rows, down), columns / across, down, across);
    for (int lane = 0; lane < lanes; lane++) {
        for (int element = 0; element < elements; element++) {
            const uint32_t position =
                linear_apply(&fragment->thread, lane) ^ linear_apply(&fragment->element, element);
            grid_put(&grid, linear_row(position), linear_column(position), lane);
        }
    }
    return grid;
}

struct grid grid_of_swizzle(const struct shared_tile *tile, int rows, bool by_pieces)
{
    const struct linear_map offset = shared_tile_map(tile);
    const int width = tile->panel_columns, vec = MIN(tile->vec, width), unit = by_pieces ? vec : 1;
    const int period = MAX(tile->per_phase * tile->max_phase, SWIZZLE_ROWS);
    struct grid grid = grid_make(MIN(rows, period), width / vec, 1, vec / unit);
    for (int row = 0; row < grid.count[DIM_ROWS]; row++) {
        for (int column = 0; column < width; column += vec) {
            const int place = (int)linear_apply(&offset, LINEAR_AT(row, column)) % width;
            grid_put(&grid, row, place / unit, column / unit);
        }
    }
    return grid;
}

static int grid_width(const struct grid *grid)
{
    int largest = (grid->count[DIM_COLUMNS] - 1) * grid->step[DIM_COLUMNS];
    for (int i = 0; i < GRID_SIDE * GRID_SIDE; i++)
        largest = MAX(largest, grid->cells[i / GRID_SIDE][i % GRID_SIDE]);
    return 1 + MAX(snprintf(nullptr, 0, "%d", largest), 2);
}

void grid_print(const struct grid *grid, const char *corner, FILE *out)
{
    const int width = grid_width(grid), margin = MAX((int)strlen(corner), 4) + 2;
    fprintf(out, "%*s |", margin, corner);
    for (int column = 0; column < grid->count[DIM_COLUMNS]; column++)
        fprintf(out, "%*d", width, column * grid->step[DIM_COLUMNS]);
    g_autofree char *left = g_strnfill(margin - 1, '-');
    g_autofree char *right = g_strnfill((gsize)width * grid->count[DIM_COLUMNS], '-');
    fprintf(out, "\n  %s+%s\n", left, right);
    for (int row = 0; row < grid->count[DIM_ROWS]; row++) {
        fprintf(out, "%*d |", margin, row * grid->step[DIM_ROWS]);
        for (int column = 0; column < grid->count[DIM_COLUMNS]; column++) {
            if (grid->cells[row][column] == GRID_EMPTY)
                fprintf(out, "%*s", width, ".");
            else
                fprintf(out, "%*d", width, grid->cells[row][column]);
        }
        fputc('\n', out);
    }
    if (grid_is_cut(grid))
        fputs("  (the top left corner; --json has all of it)\n", out);
}
