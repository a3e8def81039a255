/*
 * The loader for GPUs without TMA: all threads copy the operands, each its own pieces of every K
 * tile, either asynchronously or through its registers. What lies beyond K's end becomes zeros.
 */
#pragma once

#include "kernels/emit/schedule.h"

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
    /* Variables: the signed rest of this CTA's K from the next tile on, and the next stage to fill.
     */
    ir_value k_left, stage;
};

/* Starts loading the first K tiles, and returns when the first stage can be read. */
void thread_loader_begin(struct thread_loader *loader, const struct kernel *kernel,
                         const struct schedule *schedule, const struct tile *tile);

/* Does one of several parts of the work that must happen between two turns. */
void thread_loader_work(const struct thread_loader *loader, int part, int parts);

/* Once a thread has read all of a stage. Returns when the next can be read. */
void thread_loader_turn(const struct thread_loader *loader);

/* Returns when the stages are free for other uses. */
void thread_loader_end(const struct thread_loader *loader);
