/* The best stored configs that a consumer can express. Nothing is ever rounded to fit. */
#pragma once

#include "reports/export/export.h"

enum { SHORTLIST_MOST = 3 };

struct shortlist {
    const struct target *target;
    const struct db_key *key; /* borrowed from the request */
    int count;                /* at least 1 */
    struct config configs[SHORTLIST_MOST];
};

static inline struct instance shortlist_instance(const struct shortlist *list, int index)
{
    return (struct instance){list->target, &list->key->problem, &list->configs[index]};
}

/* What the consumer looks a problem up by. The caller frees it. */
typedef char *lookup_key(const struct tt_problem *problem);

/*
 * One struct shortlist for each lookup key, in a GArray in the request's order. Problems that are
 * left out get a note; with `needs_all`, or if nothing is left, they fail with TT_NEGATIVE.
 */
GArray *shortlists_choose(const struct export_request *request, lookup_key *key_of,
                          struct tt_error *error);

/*
 * A format's `write`, for a consumer that has no table format of its own: each problem with its
 * configs as the format spells them. The Python package's `tables` module reads the file.
 */
bool shortlists_write(const struct export_request *request, GString *out, struct tt_error *error);
