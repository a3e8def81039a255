/* What `check` says about a question. */
#pragma once

#include "kernels/check/ruling.h"

#include <stdio.h>

/*
 * The ruling as an object: for a legal question the instruction and what follows from it, else the
 * rule, its source and the nearest legal values. The caller owns the reference.
 */
json_t *ruling_to_json(const struct ruling *ruling);

/* The same facts, as lines for the terminal. */
void ruling_print(const struct ruling *ruling, FILE *out);
