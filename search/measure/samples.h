/*
 * Times from interleaved samples.
 *
 * At its power limit a GPU's clock swings by a tenth within a second, which would drown differences
 * of a percent. But all lanes of one round see nearly the same clock. So each sample is taken to be
 * its lane's time multiplied by its round's pace, and both are estimated together.
 */
#pragma once

#include "db/records.h"

enum { SAMPLES_MAX_LANES = 32, SAMPLES_MAX_ROUNDS = 21 };

/* A lane has a sample in each round up to its count, which is at least 1 and largest for lane 0. */
struct samples {
    int lanes;
    int counts[SAMPLES_MAX_LANES];
    double us[SAMPLES_MAX_LANES][SAMPLES_MAX_ROUNDS];
};

/*
 * Each lane's median time at the rounds' mean pace, without stalls; and the spread of its samples
 * as they were.
 */
void samples_summarise(const struct samples *samples, struct duration *times);
