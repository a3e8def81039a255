/* Whether a question is legal on its target. */
#pragma once

#include "kernels/check/steps.h"

struct ruling {
    bool legal;
    /*
     * The legal reading, else the one that got furthest. It points to the question. If no
     * instruction fits at all, `row` is null and the rest is what was asked for.
     */
    struct reading reading;
    enum family family;

    /* If it is not legal: */
    struct rejection why;
    struct suspects suspects;
    int progress; /* greater for a question that breaks only a later rule */
};

/* Judges the readings whose family is among these FAMILY_BITs. `explain` asks for a message. */
struct ruling ruling_reach(const struct question *question, unsigned families, bool explain);

/* Where the broken rule comes from. */
const char *ruling_source(const struct ruling *ruling);

/* How far apart two shapes are: the factors by which M, N and K differ, as a sum of logarithms. */
double shape_distance(const int a[3], const int b[3]);
