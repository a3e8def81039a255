/*
 * The report: one HTML page that loads nothing. It carries its data as JSON, from which its
 * scripts draw whatever is in view.
 */
#pragma once

#include "db/db.h"

struct report_problem {
    const struct db_entry *entry;
    const char *group; /* may be null */
    double peak_flops; /* a second, of the GPU for this problem's types; 0 if unknown */
};

/* `problems` is a GArray of struct report_problem. Fails only if the database does. */
GString *report_make(struct db *db, const struct db_device *device, const GArray *problems,
                     struct tt_error *error);
