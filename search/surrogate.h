/*
 * What measurements say about configs that have not been measured.
 *
 * The cost model is wrong in ways that similar configs share. A Gaussian process over its error, in
 * the logarithm of time, carries each measurement over to similar configs, and knows how unsure it
 * still is about each.
 */
#pragma once

#include "search/model.h"

enum { SURROGATE_FEATURES = 20, SURROGATE_TRENDS = 6, SURROGATE_MOST_FACTS = 160 };

/* One config, as the process sees it. */
struct belief {
    float features[SURROGATE_FEATURES]; /* configs that are near in these err alike */
    float trends[SURROGATE_TRENDS];     /* the error may rise or fall with these */
    double prior;                       /* the model's log time */
    double mean, variance;              /* of the log time, given the facts so far */
    float weights[SURROGATE_MOST_FACTS];
};

void belief_init(struct belief *belief, const struct gpu *gpu, const struct plan *plan);

/* The log time that the config may plausibly reach. */
double belief_hope(const struct belief *belief);

/* Beliefs that learn together. */
struct surrogate {
    struct belief **beliefs;
    size_t count;
    int facts;
};

/* Starts from the cost model alone. The array is borrowed. */
struct surrogate surrogate_begin(struct belief **beliefs, size_t count);

/*
 * Adds the fact that one of the beliefs took `log_us`. Beyond SURROGATE_MOST_FACTS it is ignored.
 */
void surrogate_learn(struct surrogate *surrogate, const struct belief *measured, double log_us);
