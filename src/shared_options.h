/* The options that several commands have: their help, and what they set in an invocation. */
#pragma once

#include "src/invocation.h"

/* Appends those that the bits of enum takes ask for to a GArray of struct argp_option. */
void shared_options_append(GArray *options, unsigned takes);

/* Reads one of them. `value` is null for a flag, and is borrowed. Fails with TT_BAD_INPUT. */
bool shared_option_parse(struct invocation *call, int key, const char *value,
                         struct tt_error *error);
