/* The values of options. Each function fails with TT_BAD_INPUT, naming `option` ("--top"). */
#pragma once

#include "kernels/runtime/error.h"

#include <glib.h>
#include <stdint.h>

bool option_integer(const char *option, const char *text, int least, int most, int *value,
                    struct tt_error *error);

/* "1,16,4096". Appends to a GArray of int. */
bool option_integers(const char *option, const char *text, int least, int most, GArray *values,
                     struct tt_error *error);

/* "90", "90s", "2.5m", "1h30m", "2d": from a millisecond to a year. */
bool option_seconds(const char *option, const char *text, double *seconds, struct tt_error *error);

/* "4G", "1.5GiB", "512MB". Every unit is a power of 1,024, as in nvidia-smi and Slurm. */
bool option_bytes(const char *option, const char *text, int64_t *bytes, struct tt_error *error);
