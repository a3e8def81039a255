/* The cost model: how long a plan will take. It ranks candidates; measurements choose among them.
 */
#pragma once

#include "kernels/plan.h"

/*
 * X(name, value, meaning). tests/benchmarks/fit_model.c fits the values to timed races; these
 * come from an H100. Cycles are at the GPU's highest clock, and a line is 128 bytes.
 */
#define MODEL_CONSTANTS(X)                                                                     \
    X(tensor_slowdown, 1.15, "tensor cycles over their nominal number, under load")            \
    X(operand_cycles, 1.2, "cycles for an instruction to read a line of shared memory")        \
    X(step_cycles, 20, "extra cycles a K tile, shared among the warpgroups")                   \
    X(ingest_cycles, 2.1, "cycles for a line to reach a multiprocessor")                       \
    X(narrow_power, 0.7, "how that grows as the swizzle narrows")                              \
    X(latency_cycles, 750, "cycles from releasing a stage to its first new line")              \
    X(multicast_cycles, 90, "more of that with multicast")                                     \
    X(late_release, 0.5, "the part of a step by which a release is late")                      \
    X(step_sharpness, 8, "how well these limits overlap: the order of their norm")             \
    X(tma_store_cycles, 0.15, "cycles an output of a CTA, through TMA")                        \
    X(plain_store_cycles, 0.35, "the same from registers")                                     \
    X(reduce_cycles, 0.2, "the same with split_k")                                             \
    X(pingpong_leak, 0.4, "the part of an epilogue that the other team does not hide")         \
    X(l2_cycles, 2.0, "cycles for L2 to deliver a line to every multiprocessor")               \
    X(empty_line_cycles, 7, "the same for a line of zeros beyond the matrix")                  \
    X(narrow_store_cycles, 6, "the same for each extra piece in which a line is stored")       \
    X(chip_sharpness, 3, "how well computing and L2 overlap")                                  \
    X(memory_slowdown, 1.03, "time in memory over that at the peak rate")                      \
    X(short_run_slowdown, 0.01, "more of that, if a K tile has only one line of a row")        \
    X(reread_slowdown, 0.1, "more of that for an operand that several clusters read")          \
    X(write_weight, 0.3, "what a byte of C costs in memory, beside a byte read")               \
    X(total_sharpness, 3.5, "how well the chip and its memory overlap")                        \
    X(crowding_slowdown, 0.04, "lost if CTAs share a multiprocessor, as they spread unevenly") \
    X(launch_us, 1.1, "fixed time of any launch")                                              \
    X(exclusive_us, 0.2, "more of that, if the next kernel cannot start beside this one")      \
    X(cluster_us, 0.15, "more of that with clusters")                                          \
    X(split_us, 0.3, "more of that for each wave of split_k")                                  \
    X(cta_us, 0.0012, "more of that for each CTA")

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
