/* What the commands that run kernels share: two options, and opening the lab. */
#pragma once

#include "search/lab.h"
#include "src/invocation.h"

enum { OPTION_JOBS = 'j', OPTION_TIMEOUT = OPTION_FIRST_OWN, OPTION_AFTER_LAB };

/* For a command's list of options. */
#define LAB_OPTIONS                                                                      \
    {"jobs", OPTION_JOBS, "N", 0, "Build N kernels at a time (default: one a core)", 0}, \
        {"timeout", OPTION_TIMEOUT, "S", 0, "Seconds that one launch may take (default: 10)", 0}

/* Reads one of LAB_OPTIONS. */
bool lab_option_parse(struct lab_options *options, int key, const char *value,
                      struct tt_error *error);

/* Opens the lab on the call's device, with its timing. */
struct lab *lab_open_for(const struct invocation *call, struct lab_options options,
                         struct tt_error *error);
