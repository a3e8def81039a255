#include "src/readers/csv_rows.h"

#include <csv.h>
#include <string.h>

enum { MAX_ROW_BYTES = 1 << 20 };

struct csv_rows {
    struct csv_parser parser;
    csv_row_handler *handler;
    void *context;

    GString *text;    /* the cells of the row in hand, each with its final zero */
    GPtrArray *cells; /* pointers into `text`, made when the row is complete */
    int64_t line;     /* on which the row began */
    int64_t breaks;   /* line breaks inside its quoted cells */
    int last_end;     /* the character that ended the row before */

    struct tt_error *error;
    bool stopped;
};

struct csv_rows *csv_rows_new(char delimiter, csv_row_handler *handler, void *context)
{
    struct csv_rows *rows = g_new(struct csv_rows, 1);
    *rows = (struct csv_rows){
        .handler = handler,
        .context = context,
        .text = g_string_new(nullptr),
        .cells = g_ptr_array_new(),
        .line = 1,
    };
    csv_init(&rows->parser, CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&rows->parser, (unsigned char)delimiter);
    csv_set_blk_size(&rows->parser, 4096);
    return rows;
}

void csv_rows_free(struct csv_rows *rows)
{
    csv_free(&rows->parser);
    g_string_free(rows->text, TRUE);
    g_ptr_array_unref(rows->cells);
    g_free(rows);
}

int64_t csv_rows_line(const struct csv_rows *rows)
{
    return rows->line;
}

static void stop(struct csv_rows *rows, const char *why)
{
    if (!rows->stopped)
        tt_fail(rows->error, TT_BAD_INPUT, "%s", why);
    rows->stopped = true;
}

static void on_cell(void *data, size_t size, void *context)
{
    struct csv_rows *rows = context;
    const char *cell = data;
    if (strlen(cell) != size)
        stop(rows, "a cell holds a zero byte; save the file as CSV text");
    for (const char *c = strchr(cell, '\n'); c; c = strchr(c + 1, '\n'))
        rows->breaks++;
    g_string_append_len(rows->text, cell, (gssize)size + 1);
}

/* Removes white space, and the no-break spaces that come with text from web pages. */
static char *trim(char *cell)
{
    static const char no_break[] = "\u00a0";
    for (;;) {
        g_strstrip(cell);
        if (g_str_has_prefix(cell, no_break))
            cell += strlen(no_break);
        else if (g_str_has_suffix(cell, no_break))
            cell[strlen(cell) - strlen(no_break)] = '\0';
        else
            return cell;
    }
}

/* Files that were joined keep their byte-order marks, and one hides a quote from the parser. */
static char *skip_byte_order_mark(char *cell)
{
    static const char mark[] = "\ufeff";
    if (!g_str_has_prefix(cell, mark))
        return cell;
    cell += strlen(mark);
    if (*cell == '"' && g_str_has_suffix(cell + 1, "\"")) {
        cell[strlen(cell) - 1] = '\0';
        cell++;
    }
    return cell;
}

static bool handle_row(struct csv_rows *rows)
{
    size_t count = 0;
    g_ptr_array_set_size(rows->cells, 0);
    for (size_t at = 0; at < rows->text->len;) {
        char *cell = &rows->text->str[at];
        at += strlen(cell) + 1;
        cell = trim(skip_byte_order_mark(cell));
        g_ptr_array_add(rows->cells, cell);
        count = *cell ? rows->cells->len : count;
    }
    return rows->handler(rows->context, (char **)rows->cells->pdata, count, rows->error);
}

static void on_row(int end, void *context)
{
    struct csv_rows *rows = context;
    const bool completes_crlf = end == '\n' && rows->last_end == '\r' && rows->text->len == 0;
    rows->last_end = end;
    if (rows->stopped || completes_crlf)
        return;
    rows->stopped = !handle_row(rows);
    if (!rows->stopped)
        rows->line += 1 + rows->breaks;
    rows->breaks = 0;
    g_string_truncate(rows->text, 0);
}

bool csv_rows_feed(struct csv_rows *rows, const char *piece, size_t size, struct tt_error *error)
{
    rows->error = error;
    if (size == 0) {
        /* Only now strict: a stray quote within a cell is harmless, but an open one hides rows. */
        csv_set_opts(&rows->parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
        if (csv_fini(&rows->parser, on_cell, on_row, rows) != 0)
            stop(rows, "a quotation mark is never closed; close or remove it");
    } else if (csv_parse(&rows->parser, piece, size, on_cell, on_row, rows) != size ||
               csv_get_buffer_size(&rows->parser) + rows->text->len > MAX_ROW_BYTES) {
        stop(rows, "the row is longer than 1 MiB; look for a quotation mark that is not closed");
    }
    return !rows->stopped;
}
