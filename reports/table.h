/* Tables for the terminal, with aligned columns. */
#pragma once

#include <glib.h>
#include <stdio.h>

enum align { ALIGN_LEFT, ALIGN_RIGHT };

struct column {
    const char *heading;
    enum align align;
};

struct table;

/* `columns` must outlive the table. */
struct table *table_new(const struct column *columns, size_t count);
void table_free(struct table *table);

/* Starts a row of empty cells. */
void table_add_row(struct table *table);

/* Sets a cell of the last row. The text passes through text_printable(). */
[[gnu::format(printf, 3, 4)]]
void table_set(struct table *table, size_t column, const char *format, ...);

/* Leaves out the columns in which every cell is empty, and prints nothing if there is no row. */
void table_print(const struct table *table, FILE *out);
