/* A database in a temporary folder, and records to put in it. */
#pragma once

#include "db/db.h"
#include "tests/unit/support.h"

struct scratch {
    char *folder, *data_file;
    struct db *db; /* open for writing at the start; closed at the end unless it is NULL */
    struct tt_error error;
};

/* A test whose state is a struct scratch. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)
int scratch_setup(void **state);
int scratch_teardown(void **state);

void scratch_close(struct scratch *scratch);
void scratch_reopen(struct scratch *scratch, enum db_access access);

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
