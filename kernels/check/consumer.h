/*
 * A consumer is another program's kernel that takes its configs from our results. Exports pass on
 * only the trials that it can express, and `tune --for` searches only among those.
 */
#pragma once

#include "kernels/plan.h"

/* A config for a problem. It may come from another version, so no plan need exist for it. */
struct instance {
    const struct target *target;
    const struct tt_problem *problem;
    const struct config *config;
};

/* False if this version cannot make the kernel. */
bool instance_plan(struct instance instance, struct plan *plan);

struct consumer {
    const char *name; /* for messages: "Inductor" */
    /* Whether it computes such problems. Ask through consumer_takes(). */
    bool (*takes)(const struct target *target, const struct tt_problem *problem,
                  struct tt_error *error);
    /* Whether it can divide the work of a problem that it takes as the config does. */
    bool (*expresses)(struct instance instance);
};

/* Fails with TT_NEGATIVE and the reason. */
bool consumer_takes(const struct consumer *consumer, const struct target *target,
                    const struct tt_problem *problem, struct tt_error *error);
