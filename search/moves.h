/* The ways to configs that the enumeration of a space does not visit. */
#pragma once

#include "search/space.h"

/* Visits the valid configs that differ in one knob, and in what has to follow that knob. */
void moves_neighbours(const struct space *space, const struct plan *centre, space_visitor *visit,
                      void *data);

/* Gives `config` the prefetch distance and trigger of `model`, as far as the pins allow. */
struct config moves_borrow_timing(const struct space *space, struct config config,
                                  const struct config *model);

/* Draws a valid config at random. Fails, after many draws, only if there is hardly any. */
bool moves_sample(const struct space *space, GRand *random, struct plan *plan);
