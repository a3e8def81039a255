/* What `check` says about a question. */
#pragma once

#include "kernels/check/verdict.h"

#include <stdio.h>

/*
 * The verdict as an object: for a legal question the instruction and what follows from it, else the
 * rule, its source and the nearest legal values. The caller owns the reference.
 */
json_t *verdict_to_json(const struct verdict *verdict);

/* The same facts, as lines for the terminal. */
void verdict_print(const struct verdict *verdict, FILE *out);
