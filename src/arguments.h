/* The words of a command line that are not options: shapes, workload files and key=value. */
#pragma once

#include "src/invocation.h"

/*
 * Adds `words`, which end with null, to the call's workload and pins, and tells standard error what
 * the files hold that was left out. Fails with TT_NEGATIVE if that is everything.
 */
bool arguments_read(struct invocation *call, unsigned takes, char **words, struct tt_error *error);
