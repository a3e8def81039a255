/* A transformer's linear layers, as tensor parallelism divides them. */
#pragma once

#include "src/readers/model/architecture.h"
#include "src/readers/model/precision.h"

/*
 * Adds each for every number of tokens, with its name as the group and the layers that have it as
 * the weight. Fails with TT_BAD_INPUT.
 */
bool projections_add(struct intake *intake, const struct architecture *model,
                     const struct precision *precision, struct tt_error *error);
