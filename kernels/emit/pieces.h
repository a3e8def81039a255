/* How a CTA's threads share out the operands' K tiles, and where each piece comes from and goes. */
#pragma once

#include "kernels/emit/schedule.h"
#include "kernels/emit/window.h"

/* One thread's share of one operand. Rows and columns are the stored ones. */
struct share {
    const struct side_plan *side;
    int64_t ld;
    int piece;                       /* elements */
    int rows, columns;               /* of the tile */
    int down, across;                /* the rows and columns that all threads cover at once */
    int count;                       /* pieces of a thread */
    ir_value row, column;            /* of its first piece in the tile */
    ir_value to;                     /* that piece's address in the first stage */
    ir_value from;                   /* a variable: its address in the next K tile */
    ir_value start;                  /* and that in the first */
    ir_value room;                   /* how far the matrix goes on from it, along the side */
    ir_value held[PLAN_MOST_COPIES]; /* variables, with loader=registers */
};

struct thread_loader {
    const struct kernel *kernel;
    struct share shares[SIDE_COUNT];
    /*
     * Variables: the signed rest of this CTA's K from the next tile on, and the next stage to fill.
     */
    ir_value k_left, stage;
};

/* Points the loader at the CTA's first K tile and at the first stage; and at the next of each. */
void pieces_begin(struct thread_loader *loader, const struct kernel *kernel,
                  const struct schedule *schedule, const struct tile *tile);
void pieces_advance(const struct thread_loader *loader);

/* One of a thread's pieces of the next K tile. */
struct piece {
    const struct share *share;
    int index;
    int row, column; /* from the thread's first */
    ir_value exists; /* the last pieces of some threads lie beyond the tile */
    ir_value inside; /* it starts within the matrix and this CTA's K */
    ir_value k_left; /* from its start */
};

struct piece piece_of(const struct thread_loader *loader, const struct share *share, int index);

/* The vector of words that holds one. */
ir_type piece_type(struct ir *ir, const struct share *share);

/* Its address in global memory, or on AMD its window; and its address in the stage. */
ir_value piece_source(const struct thread_loader *loader, const struct piece *piece);
struct window piece_window(const struct thread_loader *loader, const struct piece *piece);
ir_value piece_destination(const struct thread_loader *loader, const struct piece *piece);

/* The bytes before K's end of a piece that has `k_left`; null if that end never cuts one in two. */
ir_value piece_bytes_within_k(const struct thread_loader *loader, const struct share *share,
                              ir_value k_left);
