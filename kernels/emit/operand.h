/*
 * A warp's inputs, on their way from shared memory to its registers.
 *
 * A thread holds them as "units": i32s of one or more neighbours along K; or i64s for f64, and
 * narrower integers for simt. The units of a step are numbered through the warp's instruction
 * tiles, and within a tile in the order in which its instructions take them.
 */
#pragma once

#include "kernels/emit/kernel.h"

struct operand {
    const struct kernel *kernel;
    const struct side_plan *side;
    int unit_elements;
    int run_units;        /* that an instruction takes from one row before it goes on to the next */
    int rows, tile_units; /* of a thread in one tile */
    int units;            /* in all tiles */
    struct linear_map of_row, of_depth; /* from the number of a thread's row or K to its position */
    int matrices;   /* that one ldmatrix reads, or 0 if lanes read for themselves */
    ir_value first; /* this lane's first address in the first stage */
};

struct operand operand_begin(const struct kernel *kernel, const struct consumer *consumer,
                             enum side which);

/* One step's units, each of which is read when it is first asked for. */
struct operand_step {
    const struct operand *operand;
    ir_value address;
    int k;
    ir_value *units; /* Null until read */
};

/* `stage` is an offset from the first. Free the result with operand_step_clear(). */
struct operand_step operand_step_begin(const struct operand *operand, ir_value stage, int step);
void operand_step_clear(struct operand_step *step);

/* Makes sure that `count` units are read, and points to the first. */
const ir_value *operand_read(const struct operand_step *step, int first, int count);
