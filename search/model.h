/*
 * The cost model: how long a plan will take. It ranks candidates; measurements choose among them.
 */
#pragma once

#include "kernels/plan.h"

/*
 * X(name, value, meaning). tests/benchmarks/fit_model.c fits the values to timed races; these
 * come from an H100. Cycles are at the GPU's highest clock, and a line is 128 bytes.
 */
#define MODEL_CONSTANTS(X)                                                                     \
    X(tensor_slowdown, 1.29, "tensor cycles over their nominal number, under load")            \
    X(operand_cycles, 1.27, "cycles for an instruction to read a line of shared memory")       \
    X(ingest_cycles, 2.08, "cycles for a line to reach a multiprocessor")                      \
    X(narrow_power, 0.619, "how that grows as the swizzle narrows")                            \
    X(latency_cycles, 1140, "cycles from releasing a stage to its first new line")             \
    X(multicast_cycles, 190, "more of that with multicast")                                    \
    X(step_sharpness, 7.32, "how well these limits overlap: the order of their norm")          \
    X(tma_store_cycles, 0.092, "cycles an output of a CTA, through TMA")                       \
    X(plain_store_cycles, 0.286, "the same from registers")                                    \
    X(reduce_cycles, 0.369, "the same with split_k")                                           \
    X(pingpong_leak, 0.211, "the part of an epilogue that the other team does not hide")       \
    X(l2_cycles, 2.15, "cycles for L2 to deliver a line to every multiprocessor")              \
    X(empty_line_cycles, 16.3, "the same for a line of zeros beyond the matrix")               \
    X(narrow_store_cycles, 8.36, "the same for each extra piece in which a line is stored")    \
    X(chip_sharpness, 2.91, "how well computing and L2 overlap")                               \
    X(memory_slowdown, 1.08, "time in memory over that at the peak rate")                      \
    X(short_run_slowdown, 0.0437, "more of that, if a K tile has only one line of a row")      \
    X(reread_slowdown, 0.189, "more of that for an operand that several clusters read")        \
    X(write_weight, 0.022, "what a byte of C costs in memory, beside a byte read")             \
    X(total_sharpness, 2.46, "how well the chip and its memory overlap")                       \
    X(launch_us, 0.831, "fixed time of any launch")                                            \
    X(exclusive_us, 0.1, "more of that, if the next kernel cannot start beside this one")      \
    X(cluster_us, 0.256, "more of that with clusters")                                         \
    X(split_us, 0.05, "more of that for each wave of split_k")                                 \
    X(cta_us, 0.0038, "more of that for each CTA")                                             \
    X(pass_us, 1.5, "more of that for a reduction pass")                                       \
    X(pass_cycles, 12.9, "cycles for every multiprocessor to read a line of partial sums")     \
    X(matrix_slowdown, 1.19, "a warp's matrix instructions' cycles over their nominal number") \
    X(issue_slowdown, 1.27, "cycles for a scheduler to issue an instruction")                  \
    X(read_cycles, 1.39, "cycles for a warp to read a line of shared memory")                  \
    X(broadcast_share, 0.282, "the part of that which is left if lanes read the same bytes")   \
    X(copy_issues, 10, "instructions for each piece that a thread loads")                      \
    X(copy_cycles, 0.912, "cycles of shared memory for a line that threads load")              \
    X(warp_sharpness, 6.3, "how well these limits overlap")                                    \
    X(step_stall_cycles, 46.4, "cycles that a lone warp waits in each step")                   \
    X(late_stall_cycles, 137, "more of that, if it does not read ahead")                       \
    X(turn_stall_cycles, 50.8, "cycles that a CTA waits between K tiles, without TMA")         \
    X(copy_latency_cycles, 1080, "cycles for a thread's load to arrive")                       \
    X(patch_store_cycles, 0.07, "cycles an output of a CTA, through a warp's store slot")

struct model {
#define X(name, value, meaning) double name;
    MODEL_CONSTANTS(X)
#undef X
};

extern const struct model model_fitted;

/* How a plan's work spreads over a GPU. */
struct workshare {
    int64_t tiles_m, tiles_n; /* of whole clusters */
    int64_t tiles;            /* in the whole batch */
    int64_t waves;            /* tiles that the busiest multiprocessor computes */
    int together;             /* of those at the same time */
    int steps;                /* K tiles that a CTA takes for one of them */
};

struct workshare model_workshare(const struct gpu *gpu, const struct plan *plan);

/* The time of a launch, and of what makes it up. The first three overlap. */
struct estimate {
    double compute_us, l2_us, memory_us;
    double epilogue_us, fixed_us;
    double total_us;
    /* The total once the power limit has lowered the clock, so that little but cycles counts. */
    double throttled_us;
};

struct estimate model_estimate(const struct model *model, const struct gpu *gpu,
                               const struct plan *plan);

/* The total of that. */
double model_predict_us(const struct model *model, const struct gpu *gpu, const struct plan *plan);

/* No kernel is faster: the larger of the times at the peak rates of memory and of arithmetic. */
double model_floor_us(const struct gpu *gpu, const struct tt_problem *problem);

/* Whether the problem keeps the tensor cores busy enough for the power limit to matter. */
bool model_draws_full_power(const struct gpu *gpu, const struct tt_problem *problem);
