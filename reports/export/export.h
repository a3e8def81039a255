/* Stored results in the formats that other programs load. */
#pragma once

#include "db/db.h"

/* X(name): the format is the function export_NAME() in NAME.c. The first is the default. */
#define EXPORT_FORMATS(X) X(table)

struct export_request {
    struct db *db; /* for a format that needs more than the winners: trials, binaries */
    const struct db_device *device;
    const GArray *entries; /* of struct db_entry; not all have a winner */
};

/* Appends the whole file to `out`. The same request gives the same bytes. */
typedef bool export_format(const struct export_request *request, GString *out,
                           struct tt_error *error);

#define X(name) export_format export_##name;
EXPORT_FORMATS(X)
#undef X

/* The default if `name` is NULL. Fails with TT_BAD_INPUT. */
export_format *export_format_named(const char *name, struct tt_error *error);
