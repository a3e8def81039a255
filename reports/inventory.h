/* What a database holds: its size, and each device's counts. */
#pragma once

#include "db/db.h"

#include <stdio.h>

/* Reads every trial. `folder` is the name to show. */
bool inventory_print(struct db *db, const char *folder, bool as_json, FILE *out,
                     struct tt_error *error);
