/*
 * Timing, as a race. Entrants take turns at one sample each, so that drift in the clocks hits all
 * alike. A sample is one replay of a graph of launches. Those that fall behind stop early.
 */
#pragma once

#include "search/measure/rotation.h"
#include "search/measure/samples.h"

enum { RACE_MAX_ENTRANTS = SAMPLES_MAX_LANES };
static_assert(2 * RACE_MAX_ENTRANTS <= DEVICE_MARKS, "each sample lies between two marks");

enum race_kind {
    RACE_HEAT,  /* a few short samples, to steer a search */
    RACE_FINAL, /* many, over the whole rotation and on settled clocks, to be reported */
};

/* Start from {}. */
struct track {
    struct rotation rotation;
    int64_t
        loaded_until; /* monotonic microseconds: when the clocks were last known to be settled */
};

/* Plain data. */
struct race_result {
    struct duration times[RACE_MAX_ENTRANTS];
    int64_t rotation_bytes;
};

/* The first runner never stops early. Fails with TT_KERNEL if any of them faults. */
bool race(struct track *track, const struct rig *rig, enum race_kind kind, enum timing timing,
          const struct runner *runners, int count, struct race_result *result,
          struct tt_error *error);
