/* A problem's stored trials, as rows. */
#pragma once

#include "db/db.h"
#include "reports/row.h"

/*
 * The rows that follow the winner's, best first: `all` trials, or else each correct config's
 * latest. A GArray of struct row.
 */
GArray *trial_rows(struct db *db, const struct db_device *device, const struct db_entry *entry,
                   bool all, struct tt_error *error);
