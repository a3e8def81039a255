/* What the parts of a product kernel share: the plan, the parameters, and this CTA's place. */
#pragma once

#include "kernels/emit/element.h"
#include "kernels/emit/ptx.h"
#include "kernels/plan.h"

struct kernel {
    struct ir *ir;
    const struct plan *plan;

    ir_value maps[TT_OPERAND_COUNT];
    ir_value output;    /* the address of C */
    ir_value extent[2]; /* M and N */
    ir_value shared;    /* the address from which the plan's offsets count */
    ir_value thread;
    ir_value group; /* the thread's; the producer's comes after the compute groups */

    ir_value cta;      /* in the grid, in the order that the tiles follow */
    ir_value rank;     /* in the cluster */
    ir_value place[3]; /* the same by axis: M varies fastest, and K is the split */
};

/* Starts the kernel's function and computes the values above. */
struct kernel kernel_begin(struct ir *ir, const struct plan *plan, enum tt_pass pass);

/* The address of an offset in the plan, and of the `index`th barrier there. */
ir_value kernel_shared(const struct kernel *kernel, int offset);
ir_value kernel_barrier(const struct kernel *kernel, int offset, ir_value index);

/* One of the TT_PRODUCT_WORDS, as an i64. */
ir_value kernel_word(const struct kernel *kernel, int word, const char *name);

/* Whether C's rows consist of aligned runs of so many elements, each of which one store writes. */
bool kernel_stores_runs(const struct kernel *kernel, int length);

/* The difference in rank between neighbours along `axis`. */
int kernel_rank_stride(const struct kernel *kernel, enum axis axis);

/* The rank of the CTA that differs from this one only by being at `place` along `axis`. */
ir_value kernel_peer(const struct kernel *kernel, enum axis axis, ir_value place);

/* One compute thread's view of the tile. */
struct consumer {
    ir_value thread;             /* within its group */
    ir_value team;               /* 0, or 1 for the second set of warps with `pingpong` */
    ir_value start[SIDE_COUNT];  /* of its group's first instruction tile, in the block */
    ir_value corner[SIDE_COUNT]; /* of its own first accumulator, likewise */
    ir_value owns; /* an i1: false in lanes that hold only copies of another lane's sums */
    /* Variables: the fragments of the group's instruction tiles, in row-major order. */
    ir_value accumulators[PLAN_MAX_ACCUMULATORS];
};

struct consumer consumer_begin(const struct kernel *kernel);

/* How far a group's `index`th instruction tile along a side lies from its first. */
int consumer_tile_offset(const struct side_plan *side, int index);

/* The index of the first accumulator of an instruction tile. */
int consumer_fragment(const struct plan *plan, int row, int column);

/* How far an accumulator's place lies from the thread's `corner`, by side. */
struct spot {
    int along[SIDE_COUNT];
};

struct spot consumer_spot(const struct plan *plan, int accumulator);

/* How many accumulators in a row are neighbours along N: 1, 2 or PLAN_RUN. */
int consumer_run(const struct plan *plan);

/* Writes accumulators to shared memory as rows of C, `pitch` sums apart, the first at `address`. */
void consumer_write_sums(const struct kernel *kernel, const struct consumer *consumer, int first,
                         int count, ir_value address, int pitch);

/* The values of up to PLAN_RUN accumulators, as a vector. */
ir_value consumer_sums(struct ir *ir, const struct consumer *consumer, int first, int count);
