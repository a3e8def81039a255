/* A workload file, or a pipe, as pieces of UTF-8 text, so that its size does not matter. */
#pragma once

#include "kernels/runtime/error.h"

#include <glib.h>
#include <stdint.h>

enum { TEXT_FILE_MAX_BYTES = 1 << 30, TEXT_FILE_PIECE_BYTES = 64 << 10 };

struct text_file {
    const char *path;
    char piece[TEXT_FILE_PIECE_BYTES + 1]; /* a zero follows it, and it may hold others */
    size_t size;                           /* of the piece; 0 at the end of the file */

    GIOChannel *channel;
    int64_t bytes_read;
};

/*
 * Reads the first piece, without its byte-order mark. UTF-16 that has one is converted. `path` is
 * borrowed; "-" is standard input. Failures here are TT_BAD_INPUT.
 */
struct text_file *text_file_open(const char *path, struct tt_error *error);
bool text_file_advance(struct text_file *file, struct tt_error *error);
void text_file_close(struct text_file *file);
