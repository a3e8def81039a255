/* Completes a layout with a schedule: the knobs that choices.h puts after LAYOUT_KNOBS. */
#pragma once

#include "search/space.h"

/* Sets the schedule that asks for least: if a layout is invalid with it, it is with any. */
void completion_modest(const struct space *space, struct config *config);

/* The schedule that suits a valid layout, within `room` bytes of shared memory, if one fits. */
bool completion_schedule(const struct space *space, const struct plan *layout, int room,
                         struct plan *plan);

/* The `group_m` that makes the tiles in flight on one L2 a square, which needs the least data. */
int completion_group(const struct space *space, const struct plan *plan,
                     const struct workshare *share);
