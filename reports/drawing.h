/* What `layout` shows: who holds which element, the swizzle, and the bank conflicts. */
#pragma once

#include "kernels/check/picture.h"

#include <stdio.h>

/* Grids of numbers for the terminal. Of a large one, the top left corner is drawn. */
void drawing_print(const struct picture *picture, FILE *out);

/* The whole layouts, as Triton's bases. The caller owns the reference. */
json_t *drawing_to_json(const struct picture *picture);
