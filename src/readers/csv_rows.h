/* Splits CSV text, given in pieces, into rows that know their line. */
#pragma once

#include "kernels/runtime/error.h"

#include <glib.h>
#include <stdint.h>

struct csv_rows;

/*
 * Called for each row with its cells, which have no white space around them, and which last until
 * it returns. Empty cells at the end are left out. Returning false stops the splitting.
 */
typedef bool csv_row_handler(void *context, char **cells, size_t count, struct tt_error *error);

struct csv_rows *csv_rows_new(char delimiter, csv_row_handler *handler, void *context);
void csv_rows_free(struct csv_rows *rows);

/* An empty piece ends the text. Fails as the handler does, or with TT_BAD_INPUT. */
bool csv_rows_feed(struct csv_rows *rows, const char *piece, size_t size, struct tt_error *error);

/* The line, from 1, on which the row in hand begins. */
int64_t csv_rows_line(const struct csv_rows *rows);
