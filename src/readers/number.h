/* Whole numbers in files. */
#pragma once

#include "kernels/runtime/error.h"

#include <stdint.h>

/* Reads plain digits. Fails with TT_BAD_INPUT, and a message that calls the value `name`. */
bool number_parse(const char *name, const char *text, int64_t least, int64_t most, int64_t *number,
                  struct tt_error *error);

/*
 * Rewrites a spreadsheet's "4096.0", "4 096" or "1,048,576" in place as plain digits, and leaves
 * other text alone. Fails with TT_BAD_INPUT on "1.024", whose mark may be a decimal point. So may
 * that of "1,024", unless `comma_groups` says that it is not.
 */
bool number_make_plain(char *text, bool comma_groups, struct tt_error *error);
