/*
 * The results database: a folder with an LMDB environment or, on a network file system, with
 * snapshots (see replica.h). Any number of processes may use it at once, and one handle may be
 * shared by threads. Failures are TT_ENVIRONMENT unless said otherwise.
 */
#pragma once

#include "db/records.h"

struct db;

enum db_access { DB_READ, DB_WRITE };

/*
 * DB_WRITE creates what is missing. DB_READ fails with TT_NEGATIVE where there is no database.
 * A newer or damaged database is refused and left untouched. A process has a folder open at most
 * once, and does not use the handle after fork().
 */
struct db *db_open(const char *folder, enum db_access access, struct tt_error *error);

/*
 * Lets other hosts see all commits, if the database is shared with any. Commits do this by
 * themselves once a minute. So does closing, which however cannot report a failure.
 */
bool db_publish(struct db *db, struct tt_error *error);
void db_close(struct db *db);

/*
 * LMDB trusts its pages, so an overwritten one can raise SIGSEGV, SIGBUS or SIGABRT. For handlers
 * of those: the message for the user if this thread was inside a database, else null.
 */
const char *db_crash_cause(void);

/* What one transaction adds under one key. */
struct db_update {
    const struct run *run;      /* the run that the trials and the winner name */
    const struct trial *trials; /* each replaces the trial of the same config and run */
    size_t trial_count;
    const struct winner *winner; /* replaces the key's winner; may be null */
    GBytes *binary;              /* the winner's verified binary; may be null */
    bool drop_winner;            /* the stored winner failed, and nothing takes its place */
};

/*
 * Commits all of the update or none of it. It survives the death of the process at once. A crash
 * of the machine may undo the last commit, but leaves the database sound; that costs one flush.
 */
bool db_commit(struct db *db, const struct db_key *key, const struct db_update *update,
               struct tt_error *error);

/* Deletes the trials and winners under a GArray of struct db_key: all of them or none. */
bool db_forget(struct db *db, const GArray *keys, struct tt_error *error);

/*
 * Adds all results of `source`, even those that `db` had forgotten, and sets `changed` to the
 * number of keys that gained something. Neither order nor repetition matters; election.h says who
 * wins. After a failure, each key has all of the source's results or none.
 */
bool db_merge(struct db *db, struct db *source, size_t *changed, struct tt_error *error);

/*
 * Every trial under the key, by run and then by place, the oldest first: a GArray of struct trial.
 */
GArray *db_trials(struct db *db, const struct db_key *key, struct tt_error *error);

/* A GArray of struct db_device. */
GArray *db_devices(struct db *db, struct tt_error *error);

/* All keys of one device, in order of M, N and K: a GArray of struct db_entry. */
GArray *db_entries(struct db *db, const struct gpu *gpu, struct tt_error *error);

/* Only the keys, and only those with a winner, which is much quicker: a GArray of struct db_key. */
GArray *db_tuned_keys(struct db *db, const struct gpu *gpu, struct tt_error *error);

/* An entry without trials or a winner if nothing is stored. */
bool db_entry(struct db *db, const struct db_key *key, struct db_entry *entry,
              struct tt_error *error);

/* These three fail with TT_NEGATIVE if nothing is stored. */
bool db_winner(struct db *db, const struct db_key *key, struct winner *winner,
               struct tt_error *error);
GBytes *db_winner_binary(struct db *db, const struct db_key *key, struct tt_error *error);
bool db_run(struct db *db, uint64_t id, struct run *run, struct tt_error *error);

/* What the folder holds. */
struct db_footprint {
    bool is_shared; /* it works by snapshots */
    int snapshots;
    int64_t bytes;
};

bool db_footprint(struct db *db, struct db_footprint *footprint, struct tt_error *error);
