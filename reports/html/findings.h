/* What one problem's trials say about its search. */
#pragma once

#include "db/db.h"

/* The search found a faster config with its candidate of this number, counted from 1. */
struct improvement {
    int candidate;
    double us;
};

/*
 * What a knob was worth: each other value that was tried has a fastest config, and these are the
 * least and the greatest of their times, over the time of the fastest of all. 0 if there is none.
 */
struct knob_effect {
    double least, most;
};

/* Times are those of heats, which can be compared among all candidates. */
struct findings {
    GArray *candidates;   /* of struct trial: each config's last, in the order of their first */
    GArray *improvements; /* empty if the order was not stored */
    struct knob_effect effects[KNOB_COUNT];
};

/* From the trials that have the same versions as the newest. Clear it only after success. */
bool findings_make(struct findings *findings, struct db *db, const struct db_key *key,
                   struct tt_error *error);
void findings_clear(struct findings *findings);
