/* The stored results that a command line asks about. Making one needs no GPU. */
#pragma once

#include "db/db.h"
#include "src/invocation.h"

struct selection {
    const struct invocation *call;
    bool is_named; /* the call has problems */
    struct db *db;
    struct db_device device;
    /*
     * Of struct db_entry. With problems, one for each, in their order, stored or not. Without, all
     * that agree with the problem options and the --timing that were given.
     */
    GArray *entries;
};

/* Opens the database for reading. Clear the selection whether or not this succeeds. */
bool selection_open(struct selection *selection, const struct invocation *call,
                    struct tt_error *error);
void selection_clear(struct selection *selection);

/* The group that the workload gives to the entry at `index`, or null. */
const char *selection_group(const struct selection *selection, guint index);

/*
 * Fails with TT_NEGATIVE if there is no winner, or a problem that was named has none. The message
 * tells how the closest tuned problem differs from it.
 */
bool selection_require_winners(const struct selection *selection, struct tt_error *error);
