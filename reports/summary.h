/* The few lines that close a run of the tuner. */
#pragma once

#include "reports/row.h"

struct summary {
    const GArray *rows; /* of struct row; one with both a time and a reason is unfinished */
    int tried, failed[OUTCOME_COUNT]; /* candidates */
    bool narrowed;                    /* so that no problem counts as finished */
    double seconds;
    double compiling_s, verifying_s, timing_s; /* added up over the jobs and the GPUs */
    int jobs, gpus;
};

void summary_print(const struct summary *summary, FILE *out);
