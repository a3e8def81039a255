/* Tuning one problem: from what the database already holds to a stored winner. */
#pragma once

#include "db/db.h"
#include "search/lab.h"

/* What all problems of a run share. */
struct tuner {
    struct db *db;
    struct lab *lab;
    struct run run;
    enum effort effort;
    struct pins pins;
    int max_candidates; /* 0 for no limit */
    bool retune;        /* disregards stored times */
    int batch;          /* candidates that are built and timed together */
};

struct tuning;

/* Failures are TT_ENVIRONMENT, or concern only this problem: TT_NEGATIVE and TT_NO_MEMORY. */

/* Sets `needed` to whether the database lacks a finished, current answer at this effort. */
bool tuning_is_needed(const struct tuner *tuner, const struct tt_problem *problem, bool *needed,
                      struct tt_error *error);

/* Searches, and certifies the finalists. A problem that had no winner gets a provisional one. */
struct tuning *tuning_search(const struct tuner *tuner, const struct tt_problem *problem,
                             struct tt_error *error);

/* Runs the final, and stores its winner. */
bool tuning_decide(struct tuning *tuning, struct tt_error *error);

void tuning_free(struct tuning *tuning);

struct db_key tuning_key(const struct lab *lab, const struct tt_problem *problem);
