/*
 * Where readers put what they find. Every call in a file either becomes a problem of the workload
 * or is left out for a stated reason; none is dropped, or replaced by a similar one.
 */
#pragma once

#include "src/readers/serving.h"
#include "src/workload.h"

struct intake {
    struct workload *workload;
    const struct problem_draft *options; /* --dtype and its like */
    const struct serving *serving;

    const char *path; /* of the latest file; null before the first */
    int64_t line;     /* in it, from 1; 0 for the file as a whole */
    int64_t calls;    /* how often something was added or left out */
    bool has_model;

    GPtrArray *remarks;
};

/* The arguments are borrowed until intake_end(). */
struct intake intake_begin(struct workload *workload, const struct problem_draft *options,
                           const struct serving *serving);
void intake_end(struct intake *intake);

/* Both count a problem `weight` times, and fail with TT_BAD_INPUT. `group` may be null. */
bool intake_add(struct intake *intake, const struct problem_draft *draft, const char *group,
                int64_t weight, struct tt_error *error);
bool intake_add_item(struct intake *intake, const struct workload_item *item,
                     struct tt_error *error);

/* Counts `weight` calls that no problem can express. `obstacle` names why: "complex types". */
void intake_leave_out(struct intake *intake, int64_t weight, const char *obstacle);

/* Something else about the place in hand that the user should know. Repeats are said once. */
[[gnu::format(printf, 2, 3)]]
void intake_note(struct intake *intake, const char *format, ...);

/* A line for each obstacle and note, with the place where it was first met. The caller frees it. */
char *intake_remarks(const struct intake *intake);
