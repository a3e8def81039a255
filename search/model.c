#include "search/model.h"

#include "kernels/layout/swizzle.h"
#include "kernels/runtime/integers.h"

#include <math.h>

const struct model model_fitted = {
#define X(name, value, meaning) .name = (value),
    MODEL_CONSTANTS(X)
#undef X
};

enum { LINE_BYTES = 128 };

struct workshare model_workshare(const struct gpu *gpu, const struct plan *plan)
{
    struct workshare share = {
        .tiles_m = tt_ceil_div(plan->problem.m, plan->recipe.tile_m),
        .tiles_n = tt_ceil_div(plan->problem.n, plan->recipe.tile_n),
        .steps = (int)tt_ceil_div(plan->k_tiles, plan->config.split_k),
    };
    share.waves = tt_ceil_div(share.tiles_m * share.tiles_n,
                              MAX(gpu->resident_clusters[plan->recipe.cluster], 1));
    return share;
}

/* A little more than the largest: limits that are close to each other do not overlap fully. */
static double soft_max(double a, double b, double c, double sharpness)
{
    return pow(pow(a, sharpness) + pow(b, sharpness) + pow(c, sharpness), 1 / sharpness);
}

/* One K tile: the instructions, the loads' bandwidth and the loads' latency limit it. */
static double step_cycles(const struct model *model, const struct plan *plan)
{
    const struct config *config = &plan->config;
    const struct instruction *instruction = plan->instruction;
    const int rows = instruction->m, columns = config->instr_shape[AXIS_N];
    const double count = (double)plan->team_groups * plan->sides[SIDE_ROWS].tiles *
                         plan->sides[SIDE_COLUMNS].tiles * config->block[AXIS_K] / instruction->k;
    const double tensor =
        model->tensor_slowdown * 2 * rows * columns * instruction->k / instruction->flops_per_cycle;
    const double operands = model->operand_cycles * (rows + columns) * instruction->k *
                            plan->element_bytes / LINE_BYTES;
    const double compute = count * (fmax(tensor, operands) + model->instruction_cycles) +
                           model->step_cycles / plan->team_groups;
    const double bytes = plan->shared.stage_bytes;
    const double ingest = bytes / LINE_BYTES * model->ingest_cycles +
                          bytes / swizzle_row_bytes(config->swizzle) * model->row_cycles;
    /* Narrow swizzles cost both TMA and the instructions whole cycles for partial lines. */
    const double narrowness = sqrt((double)LINE_BYTES / swizzle_row_bytes(config->swizzle));
    return soft_max(compute, ingest * narrowness, model->latency_cycles / (config->stages - 1),
                    model->step_sharpness);
}

static double epilogue_cycles(const struct model *model, const struct plan *plan)
{
    const struct config *config = &plan->config;
    const double outputs = (double)plan->accumulators * plan->team_groups * WARPGROUP_THREADS;
    if (config->store_slots)
        return outputs * model->tma_store_cycles;
    const double store = config->swap ? model->swapped_store_cycles : model->plain_store_cycles;
    return outputs * (store + model->reduce_cycles * (config->split_k - 1)) / config->split_k;
}

static double l2_cycles(const struct model *model, const struct gpu *gpu, const struct plan *plan,
                        const struct workshare *share)
{
    const struct tt_problem *problem = &plan->problem;
    const double lines = (double)(problem->m * share->tiles_n + problem->n * share->tiles_m) *
                         (double)problem->k * plan->element_bytes / LINE_BYTES;
    return model->l2_cycles * lines / gpu->multiprocessors;
}

static double memory_floor_us(const struct gpu *gpu, const struct tt_problem *problem)
{
    return 1e6 * tt_problem_bytes(problem) / gpu->bytes_per_second;
}

static double fixed_us(const struct model *model, const struct plan *plan)
{
    return model->launch_us + (plan_residency(plan) < 2 ? model->exclusive_us : 0) +
           (plan->recipe.cluster > 1 ? model->cluster_us : 0) +
           (plan->config.split_k > 1 ? model->split_us : 0);
}

double model_predict_us(const struct model *model, const struct gpu *gpu, const struct plan *plan)
{
    const struct workshare share = model_workshare(gpu, plan);
    const double cycle_us = 1e6 / gpu->clock_hz;
    const double main_loop = share.steps * step_cycles(model, plan);
    const double epilogue = epilogue_cycles(model, plan);
    const double between_tiles = plan->config.pingpong ? fmax(epilogue - main_loop, 0) : epilogue;
    const double compute = (double)share.waves * (main_loop + between_tiles) - between_tiles;
    const double row_lines = (double)plan->config.block[AXIS_K] * plan->element_bytes / LINE_BYTES;
    const double memory_us = memory_floor_us(gpu, &plan->problem) *
                             (model->memory_slowdown + model->narrow_slowdown / row_lines);
    const double body_us =
        soft_max(compute * cycle_us, l2_cycles(model, gpu, plan, &share) * cycle_us, memory_us,
                 model->total_sharpness);
    return body_us + epilogue * cycle_us + fixed_us(model, plan);
}

static double arithmetic_floor_us(const struct gpu *gpu, const struct tt_problem *problem)
{
    const struct instruction *instruction =
        instruction_find(target_find(gpu->target, NULL), FAMILY_WGMMA, problem);
    return 1e6 * tt_problem_flops(problem) /
           (gpu->clock_hz * gpu->multiprocessors * instruction->flops_per_cycle);
}

double model_floor_us(const struct gpu *gpu, const struct tt_problem *problem)
{
    return fmax(memory_floor_us(gpu, problem), arithmetic_floor_us(gpu, problem));
}

bool model_draws_full_power(const struct gpu *gpu, const struct tt_problem *problem)
{
    /* Launches of a few microseconds are mostly latency, whatever their shape. */
    enum { LEAST_US = 2 };
    return arithmetic_floor_us(gpu, problem) > fmax(memory_floor_us(gpu, problem) / 2, LEAST_US);
}
