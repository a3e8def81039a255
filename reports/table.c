#include "reports/table.h"

#include "reports/text.h"

enum { GAP = 2 };

struct table {
    const struct column *columns;
    size_t column_count;
    GPtrArray *cells; /* row after row; null where a cell is empty */
    int *widths;      /* of each column's widest cell */
};

struct table *table_new(const struct column *columns, size_t count)
{
    struct table *table = g_new(struct table, 1);
    *table =
        (struct table){columns, count, g_ptr_array_new_with_free_func(g_free), g_new0(int, count)};
    return table;
}

void table_free(struct table *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table->widths);
    g_free(table);
}

void table_add_row(struct table *table)
{
    g_ptr_array_set_size(table->cells, (int)(table->cells->len + table->column_count));
}

static int display_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar character = g_utf8_get_char(text);
        if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

void table_set(struct table *table, size_t column, const char *format, ...)
{
    g_assert(table->cells->len > 0 && column < table->column_count);
    va_list args;
    va_start(args, format);
    g_autofree char *raw = g_strdup_vprintf(format, args);
    va_end(args);

    char *text = text_printable(raw);
    gpointer *cell = &table->cells->pdata[table->cells->len - table->column_count + column];
    g_free(*cell);
    *cell = text;
    const int width = display_width(text);
    table->widths[column] = MAX(table->widths[column], width);
}

/* Prints the headings if `cells` is null. */
static void print_line(const struct table *table, const gpointer *cells, FILE *out)
{
    int owed = 0; /* spaces are written only before text, so that no line ends in them */
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->widths[i] == 0)
            continue;
        const struct column *column = &table->columns[i];
        const char *text = cells ? cells[i] : column->heading;
        const int heading_width = display_width(column->heading);
        const int width = MAX(table->widths[i], heading_width);
        if (text && *text) {
            const int slack = width - display_width(text);
            const int before = column->align == ALIGN_RIGHT ? slack : 0;
            fprintf(out, "%*s%s", owed + before, "", text);
            owed = slack - before + GAP;
        } else {
            owed += width + GAP;
        }
    }
    fputc('\n', out);
}

void table_print(const struct table *table, FILE *out)
{
    if (table->cells->len > 0)
        print_line(table, nullptr, out);
    for (size_t first = 0; first < table->cells->len; first += table->column_count)
        print_line(table, &table->cells->pdata[first], out);
}
