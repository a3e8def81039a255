/* Answers for problems that were never tuned, from the winners of others. They need no GPU. */
#pragma once

#include "db/records.h"

/* A winner's config, lent to another problem. Start from {0}. */
struct loan {
    const struct db_entry *lender; /* NULL if there is none */
    double us; /* the lender's time, scaled as the cost model's changes between the problems */
    double doubted_us; /* a little more, the further apart they are */
};

/* Takes the lender's winner if it is valid for the problem and promises more than the loan. */
void loan_consider(struct loan *loan, const struct db_entry *lender, const struct db_key *wanted);

/* The best of the nearby winners in a GArray of struct db_entry. */
struct loan nearest_winner(const GArray *entries, const struct db_key *wanted);

/* The cost model's first choice and its time. Fails with TT_NEGATIVE if there is no kernel. */
bool nearest_estimate(const struct db_key *wanted, struct config *config, double *us,
                      struct tt_error *error);

/* How often the smaller of two sizes must be doubled to reach the larger. */
double octaves_apart(int64_t a, int64_t b);
