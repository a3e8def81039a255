/* What the commands that run kernels share: some options, and opening the GPUs. */
#pragma once

#include "search/fleet.h"
#include "src/invocation.h"

enum {
    OPTION_JOBS = 'j',
    OPTION_TIMEOUT = OPTION_FIRST_OWN,
    OPTION_MEMORY,
    OPTION_ALLOW_BUSY,
    OPTION_AFTER_LAB
};

/* For a command's list of options. */
#define LAB_OPTIONS                                                                                 \
    {"jobs", OPTION_JOBS, "N", 0, "Build N kernels at a time (default: one a core)", 0},            \
        {"timeout",                                                                                 \
         OPTION_TIMEOUT,                                                                            \
         "S",                                                                                       \
         0,                                                                                         \
         "Seconds that one launch may take, beyond 1,000 times the problem's time at the GPU's "    \
         "peak rates (default: 10)",                                                                \
         0},                                                                                        \
        {"memory", OPTION_MEMORY, "SIZE", 0, "Allocate at most this much on a GPU, such as 4G", 0}, \
        {"allow-busy",                                                                              \
         OPTION_ALLOW_BUSY,                                                                         \
         NULL,                                                                                      \
         0,                                                                                         \
         "Go on even if another job seems to use the GPU",                                          \
         0}

/* Reads one of LAB_OPTIONS. */
bool lab_option_parse(struct lab_options *options, int key, const char *value,
                      struct tt_error *error);

/* As fleet_open(), on the call's device and with its timing. */
bool fleet_open_for(const struct invocation *call, struct lab_options options, struct fleet *fleet,
                    struct tt_error *error);

/* The same for one lab. */
struct lab *lab_open_for(const struct invocation *call, struct lab_options options,
                         struct tt_error *error);
