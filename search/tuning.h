/* Tuning one problem: from what the database already holds to a stored winner. */
#pragma once

#include "db/db.h"
#include "kernels/check/consumer.h"
#include "search/lab.h"

#include <stdatomic.h>

/* Where a problem's tuning stands. */
struct standing {
    int trials;     /* configs that were tried with the present versions */
    double best_us; /* 0 if there is no answer */
    bool decided;   /* the stored winner is current, and has won a final */
    bool finished;  /* the search has nothing more to try */
};

/* Candidates that were tried, and those that failed. Threads share it. */
struct trial_counts {
    atomic_int tried, failed[OUTCOME_COUNT];
    atomic_bool any_built;
    struct trial first_unbuilt; /* to be read once the threads have ended */
};

/* What all problems share on one GPU. */
struct tuner {
    struct db *db;
    struct lab *lab;
    struct run run;
    const GArray
        *own_runs; /* the ids, as uint64_t, of this invocation's runs on GPUs of this kind */
    enum effort effort;
    struct pins pins;
    const struct consumer *consumer; /* of --for, or null */
    int max_candidates;              /* 0 for no limit */
    bool retune;                     /* disregards the times of other invocations */
    int batch;                       /* candidates that are built and timed together */

    struct trial_counts *counts;
    /* Called after each heat, from any thread. */
    void (*on_heat)(void *data, const struct tt_problem *problem, struct standing standing);
    void *data;
};

/* Whether it leaves out part of the search, and so marks no problem as finished. */
bool tuner_is_narrowed(const struct tuner *tuner);

/* A limited piece of a search. All that it finds is stored, and the next goes on from there. */
struct stint {
    int candidates;
    double until;  /* it starts no heat after this; see halt.h */
    bool to_final; /* it ends in a final even if the search is not finished */
};

struct tuning;

/*
 * Failures are TT_ENVIRONMENT and TT_HALTED, or concern only this problem: TT_NEGATIVE and
 * TT_NO_MEMORY.
 */

/* The standing by the database, where `finished` means at this effort or a higher one. */
bool tuning_look_up(const struct tuner *tuner, const struct tt_problem *problem,
                    struct standing *standing, struct tt_error *error);

/*
 * Searches a problem that plan_supports(), for one stint. Unless a final has chosen a winner, the
 * leader is certified and stored as a provisional one.
 */
struct tuning *tuning_search(const struct tuner *tuner, const struct tt_problem *problem,
                             struct stint stint, struct tt_error *error);

struct standing tuning_standing(const struct tuning *tuning);

/* Whether the stint has certified finalists, and tuning_decide() comes next. */
bool tuning_awaits_final(const struct tuning *tuning);

/* Runs the final, and stores its winner. */
bool tuning_decide(struct tuning *tuning, struct tt_error *error);

void tuning_free(struct tuning *tuning);

struct db_key tuning_key(const struct lab *lab, const struct tt_problem *problem);
