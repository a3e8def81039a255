#include "kernels/spec/fragments.h"

enum { QUAD = 4 }; /* NVIDIA's lanes that share a row */

static struct distribution cut_result(const struct target *target, const struct instruction *row,
                                      int n)
{
    struct distribution tile = DISTRIBUTION_EMPTY;
    const int threads = target->warp_threads * instruction_warps(row);
    for (int bit = 0; 1 << bit < threads; bit++) {
        const enum level level = 1 << bit < target->warp_threads ? LEVEL_LANE : LEVEL_WARP;
        distribution_add(&tile, level, row->result->thread.basis[bit]);
    }
    for (int bit = 0; 1 << bit < row->m * n / threads; bit++)
        distribution_add(&tile, LEVEL_ELEMENT, row->result->element.basis[bit]);
    return tile;
}

/* The row that computes N x M where `row` computes M x N. */
static const struct instruction *mirror_of(const struct instruction *row)
{
    size_t count = 0;
    const struct instruction *rows = instruction_table(row->family, &count);
    const int shape[] = {row->n_least, row->m, row->k};
    for (size_t i = 0; i < count; i++) {
        if (rows[i].isas == row->isas && rows[i].inputs == row->inputs &&
            instruction_has_shape(&rows[i], shape))
            return &rows[i];
    }
    g_assert_not_reached();
}

struct distribution fragment_result(const struct target *target, const struct instruction *row,
                                    int n, bool transposed)
{
    if (!transposed)
        return cut_result(target, row, n);
    struct distribution tile = cut_result(target, mirror_of(row), row->m);
    distribution_transpose(&tile);
    return tile;
}

/* PTX ISA, the multiplicand fragments: a quad shares a row, and registers go down before across. */
static void deal_to_quads(struct distribution *tile, const struct instruction *row, int rows)
{
    distribution_spread(tile, LEVEL_LANE, DIM_COLUMNS, QUAD);
    distribution_spread(tile, LEVEL_LANE, DIM_ROWS, WARP_THREADS / QUAD);
    distribution_fill(tile, LEVEL_ELEMENT, DIM_ROWS, rows / instruction_warps(row));
    distribution_fill(tile, LEVEL_WARP, DIM_ROWS, rows);
}

/* AMD: a lane to a row. Further lanes go on along K, and where K is used up they hold copies. */
static void deal_to_rows(struct distribution *tile, const struct instruction *row, int rows,
                         int lanes)
{
    distribution_spread(tile, LEVEL_LANE, DIM_ROWS, rows);
    distribution_spread(tile, LEVEL_LANE, DIM_COLUMNS, MIN(lanes / rows, row->k / row->k_width));
    while (1 << tile->bits[LEVEL_LANE] < lanes)
        distribution_add(tile, LEVEL_LANE, 0);
}

/* B is dealt out as A is, with its columns for A's rows. */
struct distribution fragment_operand(const struct target *target, const struct instruction *row,
                                     enum tt_operand operand, int k_width)
{
    const int rows = operand == TT_A ? row->m : row->n_least;
    struct distribution tile = DISTRIBUTION_EMPTY;
    distribution_spread(&tile, LEVEL_ELEMENT, DIM_COLUMNS, k_width);
    if (target_is(target, ISA_NVIDIA))
        deal_to_quads(&tile, row, rows);
    else
        deal_to_rows(&tile, row, rows, target->warp_threads);
    distribution_fill(&tile, LEVEL_ELEMENT, DIM_COLUMNS, row->k);
    if (operand == TT_B)
        distribution_transpose(&tile);
    return tile;
}
