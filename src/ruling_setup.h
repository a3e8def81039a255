/* The command line that `check` and `layout` share. */
#pragma once

#include "kernels/check/ruling.h"
#include "src/invocation.h"

/*
 * Parses the command line into `question`, and judges it. `doc` is the command's help, as in
 * struct usage; the keys are appended to it. Fails only for bad usage.
 */
bool ruling_for(struct invocation *call, const char *doc, struct question *question,
                struct ruling *ruling, struct tt_error *error);

/* Prints the ruling as --json asks. Fails with TT_NEGATIVE unless it is legal. */
bool ruling_report(const struct invocation *call, const struct ruling *ruling,
                   struct tt_error *error);
