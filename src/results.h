/* The rows that `tune` and `bench` collect, one for each problem and kind of GPU. */
#pragma once

#include "reports/progress.h"
#include "reports/row.h"
#include "src/invocation.h"

struct results {
    const struct invocation *call;
    GArray *rows; /* of struct row, by kind and then in the workload's order */
    struct progress progress;
};

struct results results_begin(const struct invocation *call, size_t kinds);

/* Keeps a row in silence. */
const struct row *results_keep(struct results *results, size_t index, struct row row);

/* Each reports a problem's outcome as progress, and keeps it. */
void results_set(struct results *results, size_t index, struct row row);
void results_set_failure(struct results *results, size_t index, const char *reason);

/*
 * Prints and frees the rows, and fails with TT_NEGATIVE if a problem has no time. Unless the run is
 * `complete`, it prints only those with a time, returns false and leaves `error` alone.
 */
bool results_end(struct results *results, bool complete, struct tt_error *error);
