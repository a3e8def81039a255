/* The cost model on AMD's targets. Its constants are from published figures, not from races. */
#pragma once

#include "search/model.h"

/* `model`, with what differs for the plan's target. */
struct model model_for_amd(const struct model *model, const struct plan *plan);
