/* A database in a temporary folder, and records to put in it. */
#pragma once

#include "db/db.h"
#include "tests/unit/support.h"

#include <sys/types.h>

struct scratch {
    char *folder, *data_file;
    struct db *db; /* open for writing at the start; closed at the end unless it is null */
    GPtrArray *siblings;
    struct tt_error error;
};

/* A test whose state is a struct scratch. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)
int scratch_setup(void **state);
int scratch_teardown(void **state);

void scratch_close(struct scratch *scratch);
void scratch_reopen(struct scratch *scratch, enum db_access access);

/* One more empty database, open for writing until the test ends. */
struct db *scratch_sibling(struct scratch *scratch);

/* The bytes of the data file that take room on disk. */
int64_t scratch_bytes(const struct scratch *scratch);

extern const struct run sample_run;

/* The problem Mx4096x4096 on an H100. */
struct db_key sample_key(int m);

/* A correct trial of sample_run, with a config that differs for each number below 65,536. */
struct trial sample_trial(int number);

/* Commits `count` sample trials, numbered from `first`, in one transaction. */
bool commit_samples(struct db *db, int m, int first, int count, struct tt_error *error);

/* How many trials sample_key(m) has; -1 on failure. */
int count_trials(struct db *db, int m);

/*
 * Makes a sample trial the winner of sample_key(m), with a binary. Runs are numbered from 1; some
 * share a date, and they alternate between two power limits.
 */
void commit_final(struct db *db, int m, int run_number, int number);

/* The number of the sample trial that is the winner of sample_key(m); -1 without one. */
int winning_number(struct db *db, int m);

void forget_sample(struct db *db, int m);

/* Compares all that two databases with one device hold. */
void assert_same_results(struct db *a, struct db *b);

/* Waits for it. */
void assert_child_succeeds(pid_t child);
