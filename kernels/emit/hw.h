/* The hardware operations that GPUs of both makers have. Each maker's file fills in the table. */
#pragma once

#include "kernels/emit/ir.h"
#include "kernels/spec/instruction.h"

/* One warp-level matrix instruction. */
struct hw_product {
    const struct instruction *instruction;
    struct types types;
    /* Of the rows and of the columns, in the order of the fragments: i32s, or i64s for f64. */
    const ir_value *inputs[2];
    int input_counts[2];
    ir_value *sums; /* values, which it replaces; AMD has them all in one vector */
    int sum_count;
};

struct hw_operations {
    void (*kernel_begin)(struct ir *ir, const char *name, int map_count, int word_count,
                         int threads);
    void (*expect_residency)(struct ir *ir, int ctas);
    void (*multiply)(struct ir *ir, const struct hw_product *product);
    ir_value (*thread_index)(struct ir *ir);
    ir_value (*cta_index)(struct ir *ir);
    ir_value (*cta_count)(struct ir *ir);
    ir_value (*nanoseconds)(struct ir *ir);
    ir_value (*exp2)(struct ir *ir, ir_value x);
    ir_value (*reciprocal)(struct ir *ir, ir_value x);
    void (*prefetch)(struct ir *ir, ir_value address);
    void (*keep_load)(struct ir *ir, ir_value load);
    ir_value (*uniform)(struct ir *ir, ir_value value);
    ir_value (*shuffle_xor)(struct ir *ir, ir_value value, int lanes);
    void (*sync_warp)(struct ir *ir);
    void (*sync_cta)(struct ir *ir);
    void (*launch_dependents)(struct ir *ir);
    void (*wait_for_predecessor)(struct ir *ir);
};

/* Starts a kernel whose parameters are those of a struct tt_launch. End with ir_function_end(). */
void hw_kernel_begin(struct ir *ir, const char *name, int map_count, int word_count, int threads);

/* Leaves the kernel only as many registers as let so many CTAs share a multiprocessor. */
void hw_expect_residency(struct ir *ir, int ctas);

void hw_multiply(struct ir *ir, const struct hw_product *product);

ir_value hw_thread_index(struct ir *ir);
ir_value hw_cta_index(struct ir *ir);
ir_value hw_cta_count(struct ir *ir);

/* As i64s; the first two are for CTAs of so many threads. */
ir_value hw_thread_in_grid(struct ir *ir, int threads);
ir_value hw_threads_in_grid(struct ir *ir, int threads);
ir_value hw_nanoseconds(struct ir *ir);

/* Of f32s, good to about 22 bits. */
ir_value hw_exp2(struct ir *ir, ir_value x);
ir_value hw_reciprocal(struct ir *ir, ir_value x);

/* Starts fetching the line of a global address towards this multiprocessor. */
void hw_prefetch(struct ir *ir, ir_value address);

/* Makes a load whose value nobody uses happen all the same, and go through the caches. */
void hw_keep_load(struct ir *ir, ir_value load);

/* Lane 0's i32, which tells the compiler that it is the same in the whole warp. */
ir_value hw_uniform(struct ir *ir, ir_value value);

/* The value, of 32 or 64 bits, of the lane whose number differs in the bits of `lanes`. */
ir_value hw_shuffle_xor(struct ir *ir, ir_value value, int lanes);

/* Barriers, which also order accesses to shared memory. */
void hw_sync_warp(struct ir *ir);
void hw_sync_cta(struct ir *ir);

/*
 * Let the next kernel start; wait until the last has ended. Nothing where launches never overlap.
 */
void hw_launch_dependents(struct ir *ir);
void hw_wait_for_predecessor(struct ir *ir);
