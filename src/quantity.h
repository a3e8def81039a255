/* Durations and sizes, as options take them. Both fail with TT_BAD_INPUT, naming the option. */
#pragma once

#include "kernels/runtime/error.h"

#include <stdint.h>

/* "90", "90s", "2.5m", "1h30m", "2d": from a millisecond to a year. */
bool quantity_seconds(const char *option, const char *text, double *seconds,
                      struct tt_error *error);

/* "4G", "1.5GiB", "512MB". Every unit is a power of 1,024, as in nvidia-smi and Slurm. */
bool quantity_bytes(const char *option, const char *text, int64_t *bytes, struct tt_error *error);
