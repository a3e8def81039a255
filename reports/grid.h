/* Layouts as grids of numbers, which `layout` prints and the report colours. */
#pragma once

#include "kernels/layout/distribution.h"
#include "kernels/layout/swizzle.h"

#include <stdio.h>

enum { GRID_SIDE = 32, GRID_EMPTY = -1 };

/* Plain data without padding, so grids can be compared as bytes. Arrays are by enum dimension. */
struct grid {
    int size[2];  /* in cells */
    int count[2]; /* the cells that are kept: of a large grid, the top left corner */
    int step[2];  /* the rows and columns that a cell stands for; the first is its label */
    int16_t cells[GRID_SIDE][GRID_SIDE];
};

/* An empty grid of `rows` x `columns` cells. */
struct grid grid_make(int rows, int columns, int row_step, int column_step);

/* Writes into the cell of this row and column, unless that has a number already or is not kept. */
void grid_put(struct grid *grid, int row, int column, int number);

/* Whether cells were left out. */
bool grid_is_cut(const struct grid *grid);

/*
 * The first of `lanes` that holds each part of a `rows` x `columns` tile, if each holds `elements`.
 * A cell is the neighbours that always belong to one lane.
 */
struct grid grid_of_lanes(const struct fragment *fragment, int lanes, int elements, int rows,
                          int columns);

/*
 * One period of the swizzle in the tile's first panel, but at most `rows`. A cell is a place in a
 * row, and holds the piece that lies there: its number if `by_pieces`, else its first column.
 */
struct grid grid_of_swizzle(const struct shared_tile *tile, int rows, bool by_pieces);

/* `corner` names the axes. */
void grid_print(const struct grid *grid, const char *corner, FILE *out);
