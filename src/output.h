/* Where -o sends a command's result. */
#pragma once

#include "kernels/runtime/error.h"

#include <stddef.h>

/*
 * Writes to standard output if `path` is NULL or "-". A file is replaced atomically, so that its
 * readers see all of the old content or all of the new. Fails with TT_ENVIRONMENT.
 */
bool output_write(const char *path, const void *data, size_t size, struct tt_error *error);
