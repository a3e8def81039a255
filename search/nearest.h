/* Answers for problems that were never tuned, from the winners of others. They need no GPU. */
#pragma once

#include "db/records.h"

/* A winner's config, lent to another problem. Start from {}. */
struct loan {
    const struct db_entry *lender; /* Null if there is none */
    struct config config;
    double us;    /* the lender's time, scaled as the cost model's changes between the problems */
    double waste; /* how much more the time has grown than the work; at least 1 */
    double cautious_us; /* what choices go by */
};

/* Takes the lender's winner if it is valid for the problem and promises more than the loan. */
void loan_consider(struct loan *loan, const struct db_entry *lender, const struct db_key *wanted);

/*
 * The best of the nearby winners in a GArray of struct db_entry. If the tiles of all cover M badly,
 * the loan's config may have a block of another height, and then no binary of it exists. Its time
 * is at least that of the next smaller M.
 */
struct loan nearest_winner(const GArray *entries, const struct db_key *wanted);

/* The cost model's first choice and its time. Fails with TT_NEGATIVE if there is no kernel. */
bool nearest_estimate(const struct db_key *wanted, struct config *config, double *us,
                      struct tt_error *error);

/* How much longer an ideal kernel takes for `to` than for `from`, its launch included. */
double work_ratio(const struct db_key *to, const struct db_key *from);

/* How often the smaller of two sizes must be doubled to reach the larger. */
double octaves_apart(int64_t a, int64_t b);
