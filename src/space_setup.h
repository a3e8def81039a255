/* What `space` and `emit` share: one problem on a target, with no GPU. */
#pragma once

#include "search/space.h"
#include "src/invocation.h"

enum { OPTION_TARGET = OPTION_FIRST_OWN, OPTION_AFTER_TARGET };

/* For a command's list of options. */
#define TARGET_OPTION \
    {"target", OPTION_TARGET, "TARGET", 0, "The GPU's architecture, such as sm_90", 0}

/* The call's only problem and its pins, on a typical GPU of the target, which may be NULL. */
bool space_for(const struct invocation *call, const char *target, struct space *space,
               struct tt_error *error);
