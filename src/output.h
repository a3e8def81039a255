/* Where -o sends a command's result. */
#pragma once

#include "kernels/runtime/error.h"

#include <stddef.h>

/*
 * Guards output that is not text for people. Fails with TT_BAD_INPUT, naming `what` ("a binary"),
 * if no path was given and standard output is a terminal.
 */
bool output_avoids_terminal(const char *path, const char *what, struct tt_error *error);

/*
 * Writes to standard output if `path` is null or "-". A file is replaced atomically, so that its
 * readers see all of the old content or all of the new. Fails with TT_ENVIRONMENT.
 */
bool output_write(const char *path, const void *data, size_t size, struct tt_error *error);

/*
 * The data is a JSON object. Each member becomes a file in the folder `path`, which is made if it
 * is missing; its other files stay. Standard output gets the object itself.
 */
bool output_write_folder(const char *path, const void *data, size_t size, struct tt_error *error);
