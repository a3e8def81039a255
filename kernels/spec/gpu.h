/* One model of GPU: its architecture, and the properties that decide which kernel is fastest. */
#pragma once

#include "kernels/runtime/launch.h"

/* Plain data. A database tells devices apart by the first five fields. */
struct gpu {
    char target[16]; /* "sm_90" */
    bool simulated;
    int multiprocessors;
    int64_t l2_bytes, memory_bytes;

    double clock_hz;         /* the highest clock of the multiprocessors */
    double bytes_per_second; /* the peak rate of its memory */
    /* By cluster size: the clusters that run at once, with one CTA a multiprocessor. */
    int resident_clusters[TT_MAX_CLUSTER + 1];
};
