/* What `space` and `emit` share: one problem on a target, with no GPU. */
#pragma once

#include "search/space.h"
#include "src/invocation.h"

/*
 * The call's only problem and its pins, on a typical GPU of its target. Fails with TT_BAD_INPUT if
 * there are several problems, and as plan_supports() does.
 */
bool space_for(const struct invocation *call, struct space *space, struct tt_error *error);
