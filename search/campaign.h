/*
 * Tuning many problems on the GPUs of one kind, so that both the cores and the GPUs stay busy.
 *
 * Each GPU searches several problems at a time, so that one's builds hide behind another's timing;
 * agenda.h chooses them. The finals of those that draw full power wait, and then run back to back,
 * so that the clocks need to settle only once for many. When a GPU is lost, the others take over.
 */
#pragma once

#include "search/tuning.h"

struct goal {
    struct tt_problem problem;
    double weight;
};

struct campaign {
    struct tuner tuner; /* each GPU gets a copy, with `lab`, the runs and `batch` filled in */
    const GPtrArray *labs;
    int jobs; /* its share of the builds that run at a time */
    const struct goal *goals;
    size_t count;
    double deadline; /* see halt.h */

    /*
     * Called once for each goal, from any thread, with `tuner.data`. `failure` is null if the goal
     * is finished, and TT_HALTED if the run ended before that.
     */
    void (*report)(void *data, const struct tuner *tuner, size_t index,
                   const struct tt_error *failure);

    /* Set if the last GPU was lost, or if something else failed; that also halts the process. */
    struct tt_error failure;
};

/* Runs the campaigns side by side. Fails with the first `failure`, which is TT_ENVIRONMENT. */
bool campaigns_run(struct campaign *campaigns, size_t count, struct tt_error *error);
