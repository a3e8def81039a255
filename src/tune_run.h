/* A run of `tune` once its database and GPUs are open: the campaigns, and all that is printed. */
#pragma once

#include "search/fleet.h"
#include "search/tuning.h"
#include "src/invocation.h"

struct tune_run {
    const struct invocation *call;
    const struct fleet *fleet;
    struct tuner tuner;       /* with the database and the user's choices */
    double started, deadline; /* see search/halt.h */
};

/* Fails with TT_NEGATIVE if a problem is left without a winner, or with TT_ENVIRONMENT. */
bool tune_run(const struct tune_run *run, struct tt_error *error);
