/*
 * The loader for GPUs without TMA: all threads copy the operands, each its own pieces of every K
 * tile, either asynchronously or through its registers. What lies beyond K's end becomes zeros.
 */
#pragma once

#include "kernels/emit/pieces.h"

/* Starts loading the first K tiles, and returns when the first stage can be read. */
void thread_loader_begin(struct thread_loader *loader, const struct kernel *kernel,
                         const struct schedule *schedule, const struct tile *tile);

/* Does one of several parts of the work that must happen between two turns. */
void thread_loader_work(const struct thread_loader *loader, int part, int parts);

/* Once a thread has read all of a stage. Returns when the next can be read. */
void thread_loader_turn(const struct thread_loader *loader);

/* Returns when the stages are free for other uses. */
void thread_loader_end(const struct thread_loader *loader);
