#include "search/model.h"

#include "kernels/runtime/integers.h"
#include "kernels/runtime/repack.h"
#include "search/model_amd.h"
#include "search/model_step.h"

const struct model model_fitted = {
#define X(name, value, meaning) .name = (value),
    MODEL_CONSTANTS(X)
#undef X
};

constexpr double line_bytes = TT_LINE_BYTES;

/* An H100 under lasting load runs this much slower than in a burst. Its memory does not. */
constexpr double throttling = 1.15;
constexpr double throttled_sharpness = 5;

struct workshare model_workshare(const struct gpu *gpu, const struct plan *plan)
{
    struct workshare share = {
        .tiles_m = tt_ceil_div(plan->problem.m, plan->recipe.tile_m),
        .tiles_n = tt_ceil_div(plan->problem.n, plan->recipe.tile_n),
        .steps = (int)tt_ceil_div(plan->k_tiles, plan->config.split_k),
    };
    share.tiles = share.tiles_m * share.tiles_n * plan->problem.batch;
    share.waves = tt_ceil_div(share.tiles * plan->recipe.parts,
                              MAX(gpu->resident_clusters[plan->recipe.cluster], 1));
    share.together = plan_is_warp_level(plan) && !plan->recipe.persistent
                         ? (int)MIN(plan_residency(plan), share.waves)
                         : 1;
    return share;
}

/* For each output. A multiprocessor does 128 additions or 16 special functions a cycle. */
static double finishing_cycles(uint32_t steps)
{
    return (2.0 * __builtin_popcount(steps) + (steps & (TT_GELU | TT_SILU | TT_BETA) ? 16 : 0)) /
           128;
}

static double store_cycles(const struct model *model, const struct plan *plan)
{
    const struct config *config = &plan->config;
    const double outputs = (double)config->block[AXIS_M] * config->block[AXIS_N];
    const double width = plan->output_bytes / 2.0; /* the constants are for 16 bits */
    if (config->reduce_pass)
        return outputs * plan->sum_bytes / 4 * model->plain_store_cycles;
    if (config->split_k > 1)
        return outputs * model->reduce_cycles;
    if (!config->store_slots) /* wider outputs waste less of each sector */
        return outputs * (plan_is_warp_level(plan) ? 1 : width) * model->plain_store_cycles;
    if (plan_is_warp_level(plan))
        return outputs * width * model->patch_store_cycles;
    const bool by_tma = plan->recipe.map_count > TT_C;
    return outputs * width * model->tma_store_cycles * (by_tma ? 1 : 2);
}

static double epilogue_cycles(const struct model *model, const struct plan *plan)
{
    const struct config *config = &plan->config;
    return store_cycles(model, plan) + finishing_cycles(plan->problem.epilogue) *
                                           config->block[AXIS_M] * config->block[AXIS_N] /
                                           config->split_k;
}

/* The busiest multiprocessor, up to its last epilogue. */
static double compute_cycles(const struct model *model, const struct plan *plan,
                             const struct workshare *share)
{
    const double exposed =
        epilogue_cycles(model, plan) * (plan->config.pingpong ? model->pingpong_leak : 1);
    const double starts =
        plan->config.loader == LOADER_TMA ? 0 : (double)share->waves / pow(share->together, 2);
    return (double)share->waves * share->steps * model_step_cycles(model, plan, share) +
           (double)(share->waves - 1) * exposed / share->together +
           starts * model->copy_latency_cycles;
}

static double l2_cycles(const struct model *model, const struct gpu *gpu, const struct plan *plan,
                        const struct workshare *share)
{
    const struct tt_recipe *recipe = &plan->recipe;
    const double m = (double)plan->problem.m, n = (double)plan->problem.n;
    const double tiles = (double)share->tiles;
    const int *block = plan->config.block;
    const double filled_m = fmin(1, m / block[AXIS_M]), filled_n = fmin(1, n / block[AXIS_N]);
    const double real_rows = tiles * (recipe->tile_m * filled_m + recipe->tile_n * filled_n);
    const double empty_m =
        plan_side_along(plan, AXIS_M)->k_major ? 0 : 1 - filled_m; /* not loaded */
    const bool makes_zeros = plan->config.loader == LOADER_TMA;
    const double empty_rows = tiles * (recipe->tile_m * empty_m + recipe->tile_n * (1 - filled_n));
    const double loads =
        (double)plan->problem.k *
        (model->l2_cycles * real_rows + makes_zeros * model->empty_line_cycles * empty_rows);
    const double pieces =
        recipe->map_count > TT_C ? line_bytes / swizzle_row_bytes(recipe->boxes[TT_C].swizzle) : 1;
    const double stores = (double)plan->problem.batch * m * n * model->narrow_store_cycles *
                          (pieces - 1) * plan->output_bytes;
    return (loads * plan->element_bytes + stores) / line_bytes / gpu->multiprocessors;
}

static double memory_us(const struct model *model, const struct gpu *gpu, const struct plan *plan,
                        const struct workshare *share)
{
    const double m = (double)plan->problem.m, n = (double)plan->problem.n,
                 k = (double)plan->problem.k;
    const double read = k * (m * (1 + (share->tiles_n > 1) * model->reread_slowdown) +
                             n * (1 + (share->tiles_m > 1) * model->reread_slowdown));
    const double run_lines = (double)plan->config.block[AXIS_K] * plan->element_bytes / line_bytes;
    const double elements =
        read * (model->memory_slowdown + model->short_run_slowdown / run_lines) +
        m * n * model->write_weight;
    return 1e6 * (double)plan->problem.batch * elements * plan->element_bytes /
           gpu->bytes_per_second;
}

static double fixed_us(const struct model *model, const struct plan *plan,
                       const struct workshare *share)
{
    const double waves = (double)share->waves;
    const double clusters =
        (double)share->tiles * plan->recipe.parts / (plan->recipe.persistent ? waves : 1);
    return model->launch_us + (plan_residency(plan) < 2) * model->exclusive_us +
           (plan->recipe.cluster > 1) * model->cluster_us +
           plan_splits_in_cluster(plan) * waves * model->split_us +
           clusters * plan->recipe.cluster * model->cta_us;
}

/* The copy is written as well as read. */
static double repack_us(const struct model *model, const struct gpu *gpu, const struct plan *plan)
{
    const double bytes = (double)tt_repack_bytes(&plan->recipe, &plan->problem);
    return bytes > 0
               ? model->launch_us + 2e6 * bytes * model->memory_slowdown / gpu->bytes_per_second
               : 0;
}

static double reduce_us(const struct model *model, const struct gpu *gpu, const struct plan *plan)
{
    if (!plan->config.reduce_pass)
        return 0;
    const double lines =
        (double)tt_matrix_bytes(tt_partial_sums(&plan->problem)) * plan->recipe.parts / line_bytes;
    return model->pass_us + 1e6 * lines * model->pass_cycles / gpu->multiprocessors / gpu->clock_hz;
}

static struct estimate estimate_with(const struct model *model, const struct gpu *gpu,
                                     const struct plan *plan)
{
    const struct workshare share = model_workshare(gpu, plan);
    const double cycle_us = 1e6 / gpu->clock_hz;
    struct estimate estimate = {
        .compute_us = cycle_us * compute_cycles(model, plan, &share),
        .l2_us = cycle_us * l2_cycles(model, gpu, plan, &share),
        .memory_us = memory_us(model, gpu, plan, &share),
        .epilogue_us = cycle_us * epilogue_cycles(model, plan),
        .fixed_us = fixed_us(model, plan, &share) + repack_us(model, gpu, plan) +
                    reduce_us(model, gpu, plan),
    };
    const double chip_us = soft_max(estimate.compute_us, estimate.l2_us, model->chip_sharpness);
    estimate.total_us = soft_max(chip_us, estimate.memory_us, model->total_sharpness) +
                        estimate.epilogue_us + estimate.fixed_us;
    const double others_us = fmax(estimate.l2_us, estimate.memory_us);
    estimate.throttled_us =
        soft_max(throttling * estimate.compute_us, others_us, throttled_sharpness) +
        throttling * estimate.epilogue_us + estimate.fixed_us;
    return estimate;
}

struct estimate model_estimate(const struct model *model, const struct gpu *gpu,
                               const struct plan *plan)
{
    if (!target_is(plan->target, ISA_AMD))
        return estimate_with(model, gpu, plan);
    const struct model amd = model_for_amd(model, plan);
    return estimate_with(&amd, gpu, plan);
}

double model_predict_us(const struct model *model, const struct gpu *gpu, const struct plan *plan)
{
    return model_estimate(model, gpu, plan).total_us;
}

static double memory_floor_us(const struct gpu *gpu, const struct tt_problem *problem)
{
    return 1e6 * tt_problem_bytes(problem) / gpu->bytes_per_second;
}

static double arithmetic_floor_us(const struct gpu *gpu, const struct tt_problem *problem)
{
    const struct target *target = target_find(gpu->target, nullptr);
    int rate = 1;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        const struct instruction *row = instruction_find(target, family, problem);
        if (row && plan_has_family(target, family, types_of(problem)))
            rate = MAX(rate, instruction_rate(target, row));
    }
    return 1e6 * tt_problem_flops(problem) / (gpu->clock_hz * gpu->multiprocessors * rate);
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
