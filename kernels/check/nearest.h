/* The legal question that is nearest to an illegal one. */
#pragma once

#include "kernels/check/ruling.h"

/*
 * Mends one broken rule after another, each by the least change to a key that the rule suspects,
 * or else by leaving such keys out. The rules themselves judge every change, so what this returns
 * true for is legal.
 */
bool nearest_legal(const struct question *question, struct question *nearest);
