/* CSV workloads: a header that names the columns, and then one problem a row. */
#include "src/readers/csv_rows.h"
#include "src/readers/number.h"
#include "src/readers/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* What a column can hold: a field of the problem, or one of these. */
enum { ROLE_GROUP = FIELD_COUNT, ROLE_COUNT, ROLE_NONE = ROLE_COUNT };

struct sheet {
    const char *path;
    const struct problem_draft *defaults;
    struct workload *workload;
    char delimiter;
    struct csv_rows *rows;

    size_t width;              /* of the header; 0 until it is found */
    size_t places[ROLE_COUNT]; /* each role's column, counted from 1; 0 if it has none */
    bool has_problems;
};

static int role_of(const char *heading)
{
    if (*heading == '#') /* numpy.savetxt() writes the header as a comment */
        heading += 1 + strspn(heading + 1, " ");
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (g_ascii_strcasecmp(heading, field_name(field)) == 0)
            return (int)field;
    }
    return g_ascii_strcasecmp(heading, "group") == 0 ? ROLE_GROUP : ROLE_NONE;
}

static bool is_header(char **cells, size_t count)
{
    uint32_t roles = 0;
    for (size_t i = 0; i < count; i++) {
        if (!g_ascii_isdigit(*cells[i]))
            roles |= FIELD_BIT(role_of(cells[i]));
    }
    return (roles & FIELDS_SHAPE) == FIELDS_SHAPE;
}

static bool read_header(struct sheet *sheet, char **cells, size_t count, struct tt_error *error)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    sheet->width = count;
    memset(sheet->places, 0, sizeof sheet->places);
    for (size_t i = 0; i < count; i++) {
        const int role = role_of(cells[i]);
        if (role != ROLE_NONE && sheet->places[role])
            return tt_fail(error, TT_BAD_INPUT, "two columns are named %s; keep one", cells[i]);
        if (role != ROLE_NONE)
            sheet->places[role] = i + 1;
        else if (*cells[i])
            g_string_append_printf(ignored, "%s%s", ignored->len ? ", " : "", cells[i]);
    }
    /* One of them may be a misspelling, or another tool's word for a field. */
    if (ignored->len > 0) {
        fprintf(stderr, "tiletune: %s:%" PRId64 ": ignoring columns: %.200s\n", sheet->path,
                csv_rows_line(sheet->rows), g_strdelimit(ignored->str, "\r\n\x1b", ' '));
    }
    return true;
}

/* NULL if the cell is empty or missing. */
static char *cell_of(const struct sheet *sheet, char **cells, size_t count, int role)
{
    const size_t place = sheet->places[role];
    return place > 0 && place <= count && *cells[place - 1] ? cells[place - 1] : NULL;
}

static bool read_problem(struct sheet *sheet, char **cells, size_t count, struct tt_error *error)
{
    if (count > sheet->width) {
        return tt_fail(error, TT_BAD_INPUT,
                       "the row has %zu cells and the header %zu; quote any value that has a '%c'",
                       count, sheet->width, sheet->delimiter);
    }
    struct problem_draft draft = *sheet->defaults;
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        char *cell = cell_of(sheet, cells, count, (int)field);
        if (!cell && (FIELD_BIT(field) & FIELDS_SHAPE))
            return tt_fail(error, TT_BAD_INPUT, "%s is empty; fill it in", field_name(field));
        /* Where decimals have a comma, spreadsheets put something else between cells. */
        if (cell && !(number_make_plain(cell, sheet->delimiter == ',', error) &&
                      problem_draft_set(&draft, field, cell, error)))
            return false;
    }
    sheet->has_problems = true;
    return workload_add(sheet->workload, &draft, cell_of(sheet, cells, count, ROLE_GROUP), error);
}

static bool read_row(void *context, char **cells, size_t count, struct tt_error *error)
{
    struct sheet *sheet = context;
    const char *m = cell_of(sheet, cells, count, FIELD_M);
    /* Files that were joined have several headers. */
    if (!(m && g_ascii_isdigit(*m)) && is_header(cells, count))
        return read_header(sheet, cells, count, error);
    const bool has_sizes =
        m || cell_of(sheet, cells, count, FIELD_N) || cell_of(sheet, cells, count, FIELD_K);
    if (!has_sizes || *cells[0] == '#' || g_ascii_strcasecmp(cells[0], "total") == 0)
        return true; /* a title, a blank row, a comment, or a spreadsheet's sums */
    return read_problem(sheet, cells, count, error);
}

static bool stop_at_header(void *found, char **cells, size_t count,
                           G_GNUC_UNUSED struct tt_error *error)
{
    *(bool *)found = is_header(cells, count);
    return !*(bool *)found;
}

/* The delimiter with which the first piece of the file has a header, or 0. */
static char find_delimiter(const struct text_file *file)
{
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        bool found = false;
        struct csv_rows *rows = csv_rows_new(*delimiter, stop_at_header, &found);
        if (csv_rows_feed(rows, file->piece, file->size, NULL))
            csv_rows_feed(rows, NULL, 0, NULL);
        csv_rows_free(rows);
        if (found)
            return *delimiter;
    }
    return 0;
}

static bool recognises(const struct text_file *file)
{
    return find_delimiter(file) != 0;
}

static bool read_rows(struct sheet *sheet, struct text_file *file, struct tt_error *error)
{
    while (csv_rows_feed(sheet->rows, file->piece, file->size, error)) {
        if (file->size == 0) {
            return sheet->has_problems ||
                   tt_fail(error, TT_BAD_INPUT, "%s has no problem below its header", file->path);
        }
        if (!text_file_advance(file, error))
            return false;
    }
    return tt_error_prefix(error, "%s:%" PRId64, file->path, csv_rows_line(sheet->rows));
}

static bool read_file(struct text_file *file, const struct problem_draft *defaults,
                      struct workload *workload, struct tt_error *error)
{
    struct sheet sheet = {
        .path = file->path,
        .defaults = defaults,
        .workload = workload,
        .delimiter = find_delimiter(file),
    };
    sheet.rows = csv_rows_new(sheet.delimiter, read_row, &sheet);
    const bool done = read_rows(&sheet, file, error);
    csv_rows_free(sheet.rows);
    return done;
}

const struct reader csv_reader = {
    .description = "a CSV file whose header names the columns m, n and k",
    .recognises = recognises,
    .read = read_file,
};
