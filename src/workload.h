/* A workload: the distinct problems that the user named, in the order of first appearance. */
#pragma once

#include "kernels/problem_fields.h"

enum { WORKLOAD_MAX_PROBLEMS = 100000 };

struct workload_item {
    struct tt_problem problem;
    char *group;    /* the first that was given for the problem, or NULL */
    int64_t weight; /* how often the problem was named */
};

struct workload;

struct workload *workload_new(void);
void workload_free(struct workload *workload);

/*
 * Finishes the draft and counts the problem once more. `group` is copied, and may be NULL.
 * Fails with TT_BAD_INPUT, also beyond WORKLOAD_MAX_PROBLEMS.
 */
bool workload_add(struct workload *workload, const struct problem_draft *draft, const char *group,
                  struct tt_error *error);

size_t workload_count(const struct workload *workload);

/* The item lives as long as the workload. */
const struct workload_item *workload_item(const struct workload *workload, size_t index);

/* Removes the items whose `problem` does not have its address in the set. */
void workload_retain(struct workload *workload, GHashTable *problems);
