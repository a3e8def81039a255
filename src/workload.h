/* A workload: the distinct problems that the user named, in the order of first appearance. */
#pragma once

#include "kernels/problem_fields.h"
#include "kernels/spec/target.h"

enum { WORKLOAD_MAX_PROBLEMS = 100000 };

struct workload_item {
    struct tt_problem problem;
    const char *group; /* the first that was given for the problem, or null */
    int64_t weight;    /* how often the problem was named or called */
    bool any_fp8;      /* it said just "fp8", so the target's encoding is meant */
};

/* Weights stop growing where they would overflow. */
static inline int64_t weight_sum(int64_t a, int64_t b)
{
    return a + MIN(b, INT64_MAX - a);
}

struct workload;

struct workload *workload_new(void);
void workload_free(struct workload *workload);

/*
 * Adds a copy of the item, or merges it into the one that has its problem. Fails with TT_BAD_INPUT
 * beyond WORKLOAD_MAX_PROBLEMS.
 */
bool workload_add(struct workload *workload, const struct workload_item *item,
                  struct tt_error *error);

size_t workload_count(const struct workload *workload);

/* The item lasts until one of the two functions below is called. */
const struct workload_item *workload_item(const struct workload *workload, size_t index);

/* Gives problems that have `any_fp8` the target's encoding, and merges those that then agree. */
void workload_settle_fp8(struct workload *workload, const struct target *target);

/* Removes the items whose flag is false. `keep` has one for each. */
void workload_retain(struct workload *workload, const bool *keep);
