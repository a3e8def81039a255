/* Which layouts are worth ranking: it leaves out those that plainly waste the GPU on a problem. */
#pragma once

#include "search/space.h"

/* Judges the knob that was just chosen, given those before it in choice_order. */
bool knob_is_promising(const struct space *space, const struct config *config, enum knob knob);
