#include "reports/drawing.h"

#include "kernels/check/gluon.h"
#include "kernels/runtime/integers.h"
#include "reports/grid.h"

#include <string.h>

enum { LISTED_ELEMENTS = 16 };

static void print_matrix(const struct grid *grid, enum tt_operand operand, FILE *out)
{
    const enum axis rows = operand_axis(operand, DIM_ROWS),
                    columns = operand_axis(operand, DIM_COLUMNS);
    grid_print(grid, (char[]){"mnk"[rows], '\\', "mnk"[columns], '\0'}, out);
}

/* Registers */

static int thread_elements(const struct picture *picture)
{
    const struct distribution *tile = &picture->tile;
    return (1 << tile->bits[LEVEL_ELEMENT]) * picture->extent[DIM_COLUMNS] /
           tile->extent[DIM_COLUMNS];
}

static void print_first_lane(const struct picture *picture, FILE *out)
{
    const int count = thread_elements(picture);
    fprintf(out, "  Lane 0 holds %d:", count);
    for (int element = 0; element < MIN(count, LISTED_ELEMENTS); element++) {
        const uint32_t position = distribution_position(&picture->tile, 0, element);
        fprintf(out, " %d,%d", linear_row(position), linear_column(position));
    }
    fputs(count > LISTED_ELEMENTS ? " ...\n" : "\n", out);
    for (int bit = 0; bit < picture->tile.bits[LEVEL_LANE]; bit++) {
        if (!picture->tile.maps[LEVEL_LANE].basis[bit])
            fprintf(out, "  Lanes %d apart hold the same elements.\n", 1 << bit);
    }
}

/* The first warp's part, since the others' are shifted copies of it. */
static void print_lanes(const struct picture *picture, FILE *out)
{
    const struct distribution *tile = &picture->tile;
    const struct fragment warp = {tile->maps[LEVEL_LANE], tile->maps[LEVEL_ELEMENT]};
    const int rows = picture->extent[DIM_ROWS] >> tile->bits[LEVEL_WARP];
    const struct grid grid =
        grid_of_lanes(&warp, 1 << tile->bits[LEVEL_LANE], thread_elements(picture), rows,
                      picture->extent[DIM_COLUMNS]);
    fprintf(out, "\nLanes of %c, %d x %d; a cell is %d x %d elements\n", 'A' + picture->operand,
            picture->extent[DIM_ROWS], picture->extent[DIM_COLUMNS], grid.step[DIM_ROWS],
            grid.step[DIM_COLUMNS]);
    print_matrix(&grid, picture->operand, out);
    print_first_lane(picture, out);
    if (tile->bits[LEVEL_WARP])
        fprintf(out, "  Each further warp of the warpgroup holds the next %d rows.\n", rows);
}

static void print_no_lanes(const struct picture *picture, FILE *out)
{
    const struct instruction *row = picture->reading.row;
    const char *reason = "PTX does not say how this instruction deals it out as one tile";
    if (instruction_reads_shared(row))
        reason = picture->operand == TT_C ? "the sums lie in tensor memory"
                                          : "the instruction reads it from shared memory";
    fprintf(out, "\nNo lanes of %c to draw: %s.\n", 'A' + picture->operand, reason);
}

static void print_teams(const struct picture *picture, FILE *out)
{
    const struct reading *reading = &picture->reading;
    if (reading_coverage(reading).teams == 1)
        return;
    const int *step = picture->tile_step;
    fprintf(out, "\n%s over the block; a cell is %d x %d elements\n",
            instruction_warps(reading->row) > 1 ? "Warpgroups" : "Warps", step[DIM_ROWS],
            step[DIM_COLUMNS]);
    struct grid grid = grid_make(picture->tiles[DIM_ROWS], picture->tiles[DIM_COLUMNS],
                                 step[DIM_ROWS], step[DIM_COLUMNS]);
    for (int row = 0; row < grid.count[DIM_ROWS]; row++) {
        for (int column = 0; column < grid.count[DIM_COLUMNS]; column++)
            grid.cells[row][column] = (int16_t)picture_team(picture, row, column);
    }
    print_matrix(&grid, reading_covered(reading), out);
}

static void print_ctas(const struct reading *reading, FILE *out)
{
    const struct distribution ctas = reading_ctas(reading);
    if (!ctas.bits[LEVEL_WARP])
        return;
    fputs("\nCTAs over the cluster's tile; a cell is one block\n", out);
    struct grid grid = grid_make(ctas.extent[DIM_ROWS], ctas.extent[DIM_COLUMNS], 1, 1);
    for (int cta = 0; cta < 1 << ctas.bits[LEVEL_WARP]; cta++) {
        const uint32_t position = distribution_position(&ctas, cta, 0);
        grid_put(&grid, linear_row(position), linear_column(position), cta);
    }
    print_matrix(&grid, TT_C, out);
}

/* Shared memory */

static void print_swizzle(const struct staging *staging, FILE *out)
{
    const struct shared_tile *tile = &staging->tile;
    const int width = tile->panel_columns, vec = MIN(tile->vec, width);
    fprintf(out, "\n%c in shared memory, %d x %d: ", 'A' + staging->operand,
            staging->extent[DIM_ROWS], staging->extent[DIM_COLUMNS]);
    if (staging->swizzle >= 0)
        fprintf(out, "swizzle=%d, which is ", staging->swizzle);
    fprintf(out, "vec=%d per_phase=%d max_phase=%d\n", tile->vec,
            tile->max_phase > 1 ? tile->per_phase : 1, tile->max_phase);
    fprintf(
        out,
        "  Rows as they are stored; a cell is the first %c of the %d elements that lie there.\n",
        "mnk"[staging->axes[DIM_COLUMNS]], vec);

    const struct grid grid = grid_of_swizzle(tile, tile->rows, false);
    grid_print(&grid, (char[]){"mnk"[staging->axes[DIM_ROWS]], '\0'}, out);
    if (width < staging->extent[DIM_COLUMNS])
        fprintf(out, "  That is the first panel; each holds %d columns of all rows.\n", width);
}

/* Each lane of the first group goes into the first cycle in which its banks are free. */
static void print_banks(const struct banks *banks, const struct access *access, FILE *out)
{
    const int words = (int)tt_ceil_div(access->bytes, BANK_BYTES);
    const struct linear_map group = banks_group(banks, access->bytes);
    struct grid grid = grid_make(access->ways, banks->count / words, 1, words);
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_autofree int *cycles = g_new0(int, banks->count);
    for (int i = 0; i < 1 << linear_rank(&group); i++) {
        const uint32_t lane = linear_apply(&group, i);
        const uint32_t word = linear_apply(&access->address, lane) / BANK_BYTES;
        const int bank = (int)word % banks->count;
        if (g_hash_table_add(seen, GUINT_TO_POINTER(word)))
            grid_put(&grid, cycles[bank]++, bank, (int)lane);
    }
    grid_print(&grid, "cycle\\bank", out);
}

static void print_access(const struct reading *reading, const struct staging *staging, FILE *out)
{
    const struct access *access = &staging->access;
    fprintf(out, "\nReading %c", 'A' + staging->operand);
    if (access->kind == ACCESS_UNKNOWN) {
        fputs(": the conflicts are unknown, as its lanes are\n", out);
        return;
    }
    if (access->kind == ACCESS_MATRIX)
        fprintf(out, " by %s, 8 rows of 16 bytes at once: ",
                instruction_reads_shared(reading->row) ? "descriptor" : "ldmatrix");
    else
        fprintf(out, " by loads of %d byte%s a lane: ", access->bytes,
                access->bytes > 1 ? "s" : "");
    if (access->ways == 1)
        fputs("no bank conflicts\n", out);
    else
        fprintf(out, "%d-way bank conflicts\n", access->ways);
    fprintf(out, "  The %s that are served together, by their first bank:\n",
            access->kind == ACCESS_MATRIX ? "rows" : "lanes");
    print_banks(&reading->target->banks, access, out);
}

static void print_heading(const struct reading *reading, FILE *out)
{
    g_autofree char *product = types_to_text(reading->types);
    g_autofree char *gluon = gluon_constructor(reading);
    if (reading_is_scanline(reading))
        fprintf(out, "A scanline layout of %s", tt_dtype_name(reading->types.a));
    else
        fprintf(out, "%s %d,%d,%d, %s,", family_name(reading->row->family), reading->shape[AXIS_M],
                reading->shape[AXIS_N], reading->shape[AXIS_K], product);
    fprintf(out, " on %s\n", reading->target->name);
    if (gluon)
        fprintf(out, "%s\n", gluon);
    if (reading_get(reading, KEY_SWAP, false))
        fputs("With swap, A and m below are the problem's B and n, and the reverse.\n", out);
}

void drawing_print(const struct picture *picture, FILE *out)
{
    print_heading(&picture->reading, out);
    if (picture->has_lanes)
        print_lanes(picture, out);
    else
        print_no_lanes(picture, out);
    print_teams(picture, out);
    print_ctas(&picture->reading, out);
    const struct staging *stagings = picture->stagings;
    for (int i = 0; i < picture->staging_count; i++) {
        /* B's rows are mostly permuted as A's are, and once is enough. */
        if (i == 0 || stagings[i].tile.panel_columns != stagings[0].tile.panel_columns)
            print_swizzle(&stagings[i], out);
        print_access(&picture->reading, &stagings[i], out);
    }
}
