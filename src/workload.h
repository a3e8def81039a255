/* A workload: the distinct problems that the user named, in the order of first appearance. */
#pragma once

#include "kernels/problem_fields.h"
#include "kernels/spec/target.h"

enum { WORKLOAD_MAX_PROBLEMS = 100000 };

struct workload_item {
    struct tt_problem problem;
    char *group;    /* the first that was given for the problem, or NULL */
    int64_t weight; /* how often the problem was named or called */
    bool any_fp8;   /* as in a draft */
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
 * Counts the problem `weight` more times. `group` is copied, and may be NULL. Fails with
 * TT_BAD_INPUT beyond WORKLOAD_MAX_PROBLEMS.
 */
bool workload_add(struct workload *workload, const struct tt_problem *problem, const char *group,
                  int64_t weight, struct tt_error *error);

/* Marks a problem of the workload as one that takes any target's fp8. */
void workload_allow_any_fp8(struct workload *workload, const struct tt_problem *problem);

/* Gives those problems the target's encoding. Earlier items are no longer valid. */
void workload_settle_fp8(struct workload *workload, const struct target *target);

size_t workload_count(const struct workload *workload);

/* The item lives as long as the workload. */
const struct workload_item *workload_item(const struct workload *workload, size_t index);

/* Removes the items whose `problem` does not have its address in the set. */
void workload_retain(struct workload *workload, GHashTable *problems);
