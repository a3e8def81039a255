/*
 * The results database: one LMDB environment in a folder. Any number of processes may use it at
 * once, and one handle may be shared by threads. Failures are TT_ENVIRONMENT unless said otherwise.
 */
#pragma once

#include "db/records.h"

struct db;

enum db_access { DB_READ, DB_WRITE };

/*
 * DB_WRITE creates what is missing. DB_READ fails with TT_NEGATIVE where there is no database.
 * A newer or damaged database is refused and left untouched.
 */
struct db *db_open(const char *folder, enum db_access access, struct tt_error *error);
void db_close(struct db *db);

/* What one transaction adds under one key. */
struct db_update {
    const struct run *run;      /* the run that the trials and the winner name */
    const struct trial *trials; /* each replaces the trial of the same config and run */
    size_t trial_count;
    const struct winner *winner; /* replaces the key's winner; may be NULL */
    GBytes *binary;              /* the winner's verified binary */
    bool drop_winner;            /* the stored winner failed, and nothing takes its place */
};

/* Commits all of the update or none of it. It survives the death of the process at once. */
bool db_commit(struct db *db, const struct db_key *key, const struct db_update *update,
               struct tt_error *error);

/* Every trial under the key, from all runs, oldest run first: a GArray of struct trial. */
GArray *db_trials(struct db *db, const struct db_key *key, struct tt_error *error);

/* These three fail with TT_NEGATIVE if nothing is stored. */
bool db_winner(struct db *db, const struct db_key *key, struct winner *winner,
               struct tt_error *error);
GBytes *db_winner_binary(struct db *db, const struct db_key *key, struct tt_error *error);
bool db_run(struct db *db, uint64_t id, struct run *run, struct tt_error *error);
