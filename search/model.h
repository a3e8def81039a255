/* The cost model: how long a plan will take. It ranks candidates; measurements choose among them.
 */
#pragma once

#include "kernels/plan.h"

/*
 * X(name, value, meaning). tests/benchmarks/fit_model.c fits the values to stored trials; these
 * come from an H100. Cycles are at the GPU's highest clock.
 */
#define MODEL_CONSTANTS(X)                                                                 \
    X(tensor_slowdown, 1.17, "tensor cycles over their nominal number, under load")        \
    X(operand_cycles, 1.1, "cycles for an instruction to read 128 bytes of shared memory") \
    X(instruction_cycles, 2, "extra cycles an instruction")                                \
    X(step_cycles, 30, "extra cycles a K tile, shared among the warpgroups")               \
    X(ingest_cycles, 2.2, "cycles for 128 bytes to reach a multiprocessor")                \
    X(row_cycles, 0.3, "extra cycles a row of a TMA box")                                  \
    X(latency_cycles, 1300, "cycles from releasing a stage to finding it full")            \
    X(step_sharpness, 5, "how well these limits overlap: the order of their norm")         \
    X(l2_cycles, 3.2, "cycles for L2 to deliver 128 bytes to every multiprocessor")        \
    X(memory_slowdown, 1.07, "time in memory over that at the peak rate")                  \
    X(narrow_slowdown, 0.02, "more of that, if a K tile has only 128 bytes of a row")      \
    X(total_sharpness, 8, "how well computing, L2 and memory overlap")                     \
    X(tma_store_cycles, 0.06, "cycles an output of a CTA, through TMA")                    \
    X(plain_store_cycles, 0.2, "the same from registers")                                  \
    X(swapped_store_cycles, 0.4, "the same from registers, with swap")                     \
    X(reduce_cycles, 0.2, "cycles a partial sum that a CTA sends")                         \
    X(split_us, 0.4, "fixed time of a reduction")                                          \
    X(cluster_us, 0.15, "fixed time of a launch with clusters")                            \
    X(launch_us, 1.2, "fixed time of any launch")                                          \
    X(exclusive_us, 0.1, "more of that, if the next kernel cannot start beside this one")

struct model {
#define X(name, value, meaning) double name;
    MODEL_CONSTANTS(X)
#undef X
};

extern const struct model model_fitted;

/* How a plan's work spreads over a GPU. */
struct workshare {
    int64_t tiles_m, tiles_n; /* of whole clusters */
    int64_t waves;            /* tiles that the busiest multiprocessor computes */
    int steps;                /* K tiles that a CTA takes for one of them */
};

struct workshare model_workshare(const struct gpu *gpu, const struct plan *plan);

double model_predict_us(const struct model *model, const struct gpu *gpu, const struct plan *plan);

/* No kernel is faster: the larger of the times at the peak rates of memory and of arithmetic. */
double model_floor_us(const struct gpu *gpu, const struct tt_problem *problem);

/* Whether the problem keeps the tensor cores busy enough for the power limit to matter. */
bool model_draws_full_power(const struct gpu *gpu, const struct tt_problem *problem);
