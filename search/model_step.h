/* The part of the cost model that times a main loop. */
#pragma once

#include "search/model.h"

#include <math.h>

/* A little more than the larger: limits that are close to each other do not overlap fully. */
static inline double soft_max(double a, double b, double sharpness)
{
    const double larger = fmax(a, b);
    return larger * pow(1 + pow(fmin(a, b) / larger, sharpness), 1 / sharpness);
}

/* The cycles of a multiprocessor that one K tile of one CTA takes. */
double model_step_cycles(const struct model *model, const struct plan *plan,
                         const struct workshare *share);
