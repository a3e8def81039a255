#include "search/surrogate.h"

#include "kernels/layout/swizzle.h"

#include <math.h>

enum { LAYOUT_FEATURES = 15 };

/*
 * Standard deviations of the parts of the model's error, and of a measurement. These and the scales
 * below are roughly those that make races on an H100 most likely.
 */
constexpr double common_error = 0.3;
constexpr double layout_error = 0.02;
constexpr double own_layout_error = 0.015;
constexpr double schedule_error = 0.015;
constexpr double joint_error = 0.035;
constexpr double noise = 0.005;

/* How many standard deviations of luck a config is given. */
constexpr double optimism = 1.75;

/* A difference of 1 in a feature means "hardly alike"; in a trend it is one standard deviation. */
void belief_init(struct belief *belief, const struct gpu *gpu, const struct plan *plan)
{
    const struct config *config = &plan->config;
    const struct workshare share = model_workshare(gpu, plan);
    const struct estimate estimate = model_estimate(&model_fitted, gpu, plan);
    const double floor_us = model_floor_us(gpu, &plan->problem);
    const double prefetched =
        (double)MIN(config->prefetch, share.steps) * config->block[AXIS_K] * plan->element_bytes;
    /* What happens between two launches matters only while that is a fair part of the time. */
    const double handover = fmin(1, 10 / (1 + floor_us));
    const bool warps = plan_is_warp_level(plan);
    const double features[SURROGATE_FEATURES] = {
        config->swap * 0.2 + config->transposed * 0.5 + config->interleave * 1.2,
        log2(config->block[AXIS_M]) * 0.4,
        log2(config->block[AXIS_N]) * 0.8,
        log2(config->block[AXIS_K]) * 0.4,
        plan->team_groups * 0.2,
        config->pingpong * 0.4,
        log2(config->cluster[AXIS_M]) * 1.2,
        log2(config->cluster[AXIS_N]) * 0.8,
        log2(config->split_k) * 1.5,
        log2(swizzle_row_bytes(config->swizzle)) * 0.8,
        config->family * 2.0,
        config->loader * 1.5 + config->realign * 4,
        config->reduce_pass * 1.5,
        warps * log2((double)plan->sides[SIDE_ROWS].groups / plan->sides[SIDE_COLUMNS].groups) *
            0.4,
        warps * log2(config->instr_shape[AXIS_M] * config->instr_shape[AXIS_K]) * 0.7,

        log2(config->stages * plan->shared.stage_bytes) * 0.7 + (plan_residency(plan) < 2) * 0.7 +
            config->waves_per_simd * 0.2,
        config->store_slots ? 0.2 + config->store_slots * 0.05 : 0,
        log2((double)MIN(config->group_m, share.tiles_m)) * 0.3 + config->chiplets * 0.15,
        log2(1 + prefetched / 256) * 0.4 * handover,
        (config->trigger ? 0.4 + config->trigger / 100.0 : 0) * handover,
    };
    const double trends[SURROGATE_TRENDS] = {
        0.25 * log(estimate.total_us / floor_us),
        0.3 * log(estimate.memory_us / floor_us),
        0.07 * log(estimate.l2_us / floor_us),
        0.6 * estimate.epilogue_us / estimate.total_us,
        0.05 * warps,
        0.05 * (config->loader != LOADER_TMA),
    };
    for (int i = 0; i < SURROGATE_FEATURES; i++)
        belief->features[i] = (float)features[i];
    for (int i = 0; i < SURROGATE_TRENDS; i++)
        belief->trends[i] = (float)trends[i];
    belief->prior = log(estimate.total_us);
}

double belief_hope(const struct belief *belief)
{
    return belief->mean - optimism * sqrt(fmax(belief->variance, 0));
}

static float distance(const struct belief *a, const struct belief *b, int from, int to)
{
    float sum = 0;
    for (int i = from; i < to; i++)
        sum += (a->features[i] - b->features[i]) * (a->features[i] - b->features[i]);
    return sum;
}

static double prior_covariance(const struct belief *a, const struct belief *b)
{
    const float layout_distance = distance(a, b, 0, LAYOUT_FEATURES);
    const double layout = expf(-layout_distance);
    const double schedule = expf(-distance(a, b, LAYOUT_FEATURES, SURROGATE_FEATURES));
    double covariance = common_error * common_error + layout_error * layout_error * layout +
                        own_layout_error * own_layout_error * (layout_distance == 0) +
                        schedule_error * schedule_error * schedule +
                        joint_error * joint_error * layout * schedule;
    for (int i = 0; i < SURROGATE_TRENDS; i++)
        covariance += (double)a->trends[i] * b->trends[i];
    return covariance;
}

struct surrogate surrogate_begin(struct belief **beliefs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        beliefs[i]->mean = beliefs[i]->prior;
        beliefs[i]->variance = prior_covariance(beliefs[i], beliefs[i]);
    }
    return (struct surrogate){beliefs, count, 0};
}

/* One step of a Cholesky factorisation: `weights` is each belief's row of the factor. */
void surrogate_learn(struct surrogate *surrogate, const struct belief *measured, double log_us)
{
    if (surrogate->facts == SURROGATE_MOST_FACTS)
        return;
    const int fact = surrogate->facts++;
    const double deviation = sqrt(fmax(measured->variance, 0) + noise * noise);
    const double surprise = (log_us - measured->mean) / deviation;
    for (size_t i = 0; i < surrogate->count; i++) {
        struct belief *belief = surrogate->beliefs[i];
        double covariance = prior_covariance(belief, measured);
        for (int earlier = 0; earlier < fact; earlier++)
            covariance -= (double)belief->weights[earlier] * measured->weights[earlier];
        const double weight = covariance / deviation;
        belief->weights[fact] = (float)weight;
        belief->mean += weight * surprise;
        belief->variance -= weight * weight;
    }
}
