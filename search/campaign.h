/*
 * Tuning many problems, in the order that keeps both the cores and the GPU busy.
 *
 * Several problems are searched at a time, so that one's builds hide behind another's timing. They
 * go from light to heavy. The finals of those that draw full power wait, and then run back to back,
 * so that the clocks need to settle only once for many.
 */
#pragma once

#include "search/tuning.h"

struct campaign {
    struct tuner tuner; /* campaign_run() fills in `run` and `batch` */
    const struct tt_problem *problems;
    size_t count;

    /* Called once for each problem, from any thread but one at a time. `failure` may be NULL. */
    void (*report)(void *data, size_t index, const struct tt_error *failure);
    void *data;
};

/* Fails only if the environment does; a problem's own failure goes to `report`. */
bool campaign_run(struct campaign *campaign, struct tt_error *error);
