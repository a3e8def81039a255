#include "search/surrogate.h"

#include "kernels/layout/swizzle.h"

#include <math.h>

enum { LAYOUT_FEATURES = 10 };

/* Standard deviations of the parts of the model's error, and of a measurement. */
static const double common_error = 0.2, layout_error = 0.04, schedule_error = 0.015,
                    joint_error = 0.025, noise = 0.006;

/* How many standard deviations of luck a config is given. */
static const double optimism = 1.5;

/* Each feature is scaled so that a difference of 1 means "hardly alike". */
void belief_init(struct belief *belief, const struct gpu *gpu, const struct plan *plan)
{
    const struct config *config = &plan->config;
    const struct workshare share = model_workshare(gpu, plan);
    const double prefetched = (double)MIN(config->prefetch, share.steps) * config->block[AXIS_K];
    const double features[SURROGATE_FEATURES] = {
        config->swap * 0.6,
        log2(config->block[AXIS_M]) * 0.8,
        log2(config->block[AXIS_N]) * 0.8,
        log2(config->block[AXIS_K]) * 0.5,
        plan->team_groups * 0.5,
        config->pingpong,
        log2(config->cluster[AXIS_M]) * 0.6,
        log2(config->cluster[AXIS_N]) * 0.6,
        log2(config->split_k) * 0.7 + (config->split_k > 1) * 0.3,
        log2(swizzle_row_bytes(config->swizzle)) * 0.7,

        log2(config->stages * plan->shared.stage_bytes) * 0.7 + (plan_residency(plan) < 2) * 0.7,
        config->store_slots ? 0.5 + config->store_slots * 0.15 : 0,
        log2((double)MIN(config->group_m, share.tiles_m)) * 0.4,
        log2(1 + prefetched / 128) * 0.5,
        config->trigger ? 0.4 + config->trigger / 100.0 : 0,
    };
    for (int i = 0; i < SURROGATE_FEATURES; i++)
        belief->features[i] = (float)features[i];
    belief->prior = log(model_predict_us(&model_fitted, gpu, plan));
}

double belief_hope(const struct belief *belief)
{
    return belief->mean - optimism * sqrt(fmax(belief->variance, 0));
}

static double likeness(const struct belief *a, const struct belief *b, int from, int to)
{
    float distance = 0;
    for (int i = from; i < to; i++)
        distance += (a->features[i] - b->features[i]) * (a->features[i] - b->features[i]);
    return expf(-distance);
}

static double prior_covariance(const struct belief *a, const struct belief *b)
{
    const double layout = likeness(a, b, 0, LAYOUT_FEATURES);
    const double schedule = likeness(a, b, LAYOUT_FEATURES, SURROGATE_FEATURES);
    return common_error * common_error + layout_error * layout_error * layout +
           schedule_error * schedule_error * schedule +
           joint_error * joint_error * layout * schedule;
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
