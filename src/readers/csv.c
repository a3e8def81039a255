#include "src/readers/csv.h"

#include "src/readers/aiter.h"
#include "src/readers/csv_rows.h"
#include "src/readers/number.h"

#include <inttypes.h>
#include <string.h>

/* What a column can hold: a field of the problem, or one of these. */
enum {
    ROLE_GROUP = FIELD_COUNT,
    ROLE_WEIGHT,
    ROLE_AITER, /* the first of enum aiter_column */
    ROLE_COUNT = ROLE_AITER + AITER_COLUMN_COUNT,
    ROLE_NONE = ROLE_COUNT,
};

/* The header of AITER's files for mixtures of experts has these in place of m, n and k. */
#define ROLES_EXPERTS (FIELD_BIT(ROLE_AITER + AITER_MODEL_DIM) | FIELD_BIT(ROLE_AITER + AITER_TOPK))

struct sheet {
    struct intake *intake;
    char delimiter;
    struct csv_rows *rows;

    size_t width;              /* of the header; 0 until it is found */
    size_t places[ROLE_COUNT]; /* each role's column, counted from 1; 0 if it has none */
    bool begins_with_label;    /* the first column is the group, or is ignored */
};

static int role_of(const char *heading)
{
    static const struct {
        const char *heading;
        int role;
    } others[] = {{"group", ROLE_GROUP},   {"weight", ROLE_WEIGHT},
                  {"b", FIELD_BATCH},      {"batch-invariant", FIELD_BATCH_INVARIANT},
                  {"outdtype", FIELD_OUT},
#define X(id, heading) {heading, ROLE_AITER + AITER_##id},
                  AITER_COLUMNS(X)
#undef X
    };
    if (*heading == '#') /* numpy.savetxt() writes the header as a comment */
        heading += 1 + strspn(heading + 1, " ");
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (g_ascii_strcasecmp(heading, field_name(field)) == 0)
            return (int)field;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (g_ascii_strcasecmp(heading, others[i].heading) == 0)
            return others[i].role;
    }
    return ROLE_NONE;
}

static bool is_number(const char *cell)
{
    return cell && g_ascii_isdigit(*cell);
}

static bool is_header(char **cells, size_t count)
{
    uint32_t roles = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_number(cells[i]))
            roles |= FIELD_BIT(role_of(cells[i]));
    }
    return (roles & FIELDS_SHAPE) == FIELDS_SHAPE || (roles & ROLES_EXPERTS) == ROLES_EXPERTS;
}

static bool read_header(struct sheet *sheet, char **cells, size_t count, struct tt_error *error)
{
    g_autoptr(GString) ignored = g_string_new(nullptr);
    sheet->width = count;
    sheet->begins_with_label = role_of(cells[0]) == ROLE_GROUP || role_of(cells[0]) == ROLE_NONE;
    memset(sheet->places, 0, sizeof sheet->places);
    for (size_t i = 0; i < count; i++) {
        const int role = role_of(cells[i]);
        if (g_ascii_strcasecmp(cells[i], "transA") == 0) {
            return tt_fail(error, TT_BAD_INPUT,
                           "%s is a column of column-major BLAS calls; exchange m with n, and give "
                           "a layout column instead",
                           cells[i]);
        }
        if (role != ROLE_NONE && sheet->places[role])
            return tt_fail(error, TT_BAD_INPUT, "two columns are named %s; keep one", cells[i]);
        if (role != ROLE_NONE)
            sheet->places[role] = i + 1;
        else if (*cells[i])
            g_string_append_printf(ignored, "%s%s", ignored->len ? ", " : "", cells[i]);
    }
    /* One of them may be a misspelling, or another tool's word for a field. */
    if (ignored->len > 0 && sheet->places[FIELD_M])
        intake_note(sheet->intake, "ignoring columns: %s", ignored->str);
    return true;
}

/* Null if the cell is empty or missing. */
static char *cell_of(const struct sheet *sheet, char **cells, size_t count, int role)
{
    const size_t place = sheet->places[role];
    return place > 0 && place <= count && *cells[place - 1] ? cells[place - 1] : nullptr;
}

/* `row` has a cell, or null, for each role. */
static bool read_fields(char **row, struct problem_draft *draft, struct tt_error *error)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (!row[field] && (FIELD_BIT(field) & FIELDS_SHAPE))
            return tt_fail(error, TT_BAD_INPUT, "%s is empty; fill it in", field_name(field));
        if (row[field] && !problem_draft_set(draft, field, row[field], error))
            return false;
    }
    return true;
}

static bool add_row(struct intake *intake, char **row, struct tt_error *error)
{
    int64_t weight = 1;
    if (row[ROLE_WEIGHT] && !number_parse("weight", row[ROLE_WEIGHT], 1, INT64_MAX, &weight, error))
        return false;
    const struct aiter_row aiter = {&row[ROLE_AITER], row[FIELD_DTYPE], row[FIELD_OUT]};
    g_autofree char *obstacle = aiter_obstacle(intake, &aiter);
    if (obstacle) {
        intake_leave_out(intake, weight, obstacle);
        return true;
    }
    struct problem_draft draft = *intake->options;
    return read_fields(row, &draft, error) && aiter_complete(intake, &aiter, &draft, error) &&
           intake_add(intake, &draft, row[ROLE_GROUP], weight, error);
}

static bool read_problem(struct sheet *sheet, char **cells, size_t count, struct tt_error *error)
{
    if (count > sheet->width) {
        return tt_fail(error, TT_BAD_INPUT,
                       "the row has %zu cells and the header %zu; quote any value that has a '%c'",
                       count, sheet->width, sheet->delimiter);
    }
    char *row[ROLE_COUNT];
    for (int role = 0; role < ROLE_COUNT; role++) {
        row[role] = cell_of(sheet, cells, count, role);
        /* Where decimals have a comma, spreadsheets put something else between cells. */
        if (row[role] && role != ROLE_GROUP &&
            !number_make_plain(row[role], sheet->delimiter == ',', error))
            return false;
    }
    return add_row(sheet->intake, row, error);
}

/* Whether the text has three numbers, whatever sets them apart. A date or a time is none. */
static bool looks_like_sizes(const char *text)
{
    static const char separators[] = " \t\r\n,;|\"xX*\u00d7";
    int numbers = 0;
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        numbers += g_ascii_isdigit(*text) && strspn(text, "0123456789.") == length;
        text += length;
    }
    return numbers >= 3;
}

/* Two stray quotation marks make one cell of all the rows between them. */
static bool check_quotes(const struct sheet *sheet, char **cells, size_t count,
                         struct tt_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const char *rest = strpbrk(cells[i], "\r\n");
        if (rest && strchr(rest, sheet->delimiter) && looks_like_sizes(rest)) {
            return tt_fail(error, TT_BAD_INPUT,
                           "a quoted cell takes in the next row; close its quotation mark");
        }
    }
    return true;
}

/* A row with nothing under m, n and k is a title or a footnote, unless it has sizes elsewhere. */
static bool skip_text(const struct sheet *sheet, char **cells, size_t count, struct tt_error *error)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < count; i++)
        g_string_append_c(g_string_append(text, cells[i]), ' ');
    if (!looks_like_sizes(text->str))
        return true;
    if (sheet->width == 0) {
        return tt_fail(error, TT_BAD_INPUT,
                       "the row has sizes, but is above the header; move the header up, or begin "
                       "the row with '# '");
    }
    return tt_fail(error, TT_BAD_INPUT,
                   "the row has sizes, but not under m, n and k; separate its cells with %s as the "
                   "header does, or begin it with '# '",
                   sheet->delimiter == '\t' ? "tabs" : (char[]){'\'', sheet->delimiter, '\'', 0});
}

/* Values begin with # too: a spreadsheet's #N/A, #REF! or ####, and a label such as #1. */
static bool is_comment(const struct sheet *sheet, char **cells, size_t count)
{
    if (*cells[0] != '#')
        return false;
    if (sheet->begins_with_label && is_number(cells[0] + 1))
        return false;
    const bool is_rule = count == 1 && cells[0][1] == '#';
    return is_rule || !g_regex_match_simple("^#(#+|N/?[A-Z]|\\S+[!?])$", cells[0], G_REGEX_RAW, 0);
}

/* The reason why the row is not meant as a problem, or null. */
static const char *reason_to_skip(const struct sheet *sheet, char **cells, size_t count)
{
    if (is_comment(sheet, cells, count))
        return "rows that begin with #, which are comments";
    if (g_ascii_strcasecmp(cells[0], "total") == 0)
        return "rows that begin with Total, which are taken for sums";
    return nullptr;
}

static bool read_row(void *context, char **cells, size_t count, struct tt_error *error)
{
    struct sheet *sheet = context;
    sheet->intake->line = csv_rows_line(sheet->rows);
    if (count == 0)
        return true;
    if (!check_quotes(sheet, cells, count, error))
        return false;
    const char *m = cell_of(sheet, cells, count, FIELD_M);
    const char *n = cell_of(sheet, cells, count, FIELD_N);
    const char *k = cell_of(sheet, cells, count, FIELD_K);
    /* Files that were joined have several headers. */
    if (!is_number(m) && is_header(cells, count))
        return read_header(sheet, cells, count, error);

    const char *reason = reason_to_skip(sheet, cells, count);
    if (reason) {
        if (is_number(m) + is_number(n) + is_number(k) >= 2)
            intake_leave_out(sheet->intake, 1, reason);
        return true;
    }
    if (m || n || k || cell_of(sheet, cells, count, ROLE_AITER + AITER_TOPK))
        return read_problem(sheet, cells, count, error);
    return skip_text(sheet, cells, count, error);
}

static bool stop_at_header(void *found, char **cells, size_t count, struct tt_error *)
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
        if (csv_rows_feed(rows, file->piece, file->size, nullptr))
            csv_rows_feed(rows, nullptr, 0, nullptr);
        csv_rows_free(rows);
        if (found)
            return *delimiter;
    }
    return 0;
}

/* A list of MxNxK is a sheet without a header, whose delimiter is the x. Else 0. */
static char find_times_sign(const struct text_file *file)
{
    g_autoptr(GRegex) start =
        g_regex_new("\\A(?:\\s|#.*+)*+\\d++([xX])\\d++\\1\\d++[ \\t]*+(?:[\\r\\n]|\\z)",
                    G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    int sign = 0;
    if (!g_regex_match(start, file->piece, 0, &match))
        return 0;
    g_match_info_fetch_pos(match, 1, &sign, nullptr);
    return file->piece[sign];
}

bool csv_recognises(const struct text_file *file)
{
    return find_delimiter(file) || find_times_sign(file);
}

static bool read_rows(struct sheet *sheet, struct text_file *file, struct tt_error *error)
{
    while (csv_rows_feed(sheet->rows, file->piece, file->size, error)) {
        if (file->size == 0)
            return true;
        if (!text_file_advance(file, error))
            return false;
    }
    return tt_error_prefix(error, "%s:%" PRId64, file->path, csv_rows_line(sheet->rows));
}

bool csv_read(struct intake *intake, struct text_file *file, struct tt_error *error)
{
    struct sheet sheet = {.intake = intake, .delimiter = find_delimiter(file)};
    if (!sheet.delimiter) {
        sheet.delimiter = find_times_sign(file);
        read_header(&sheet, (char *[]){(char *)"m", (char *)"n", (char *)"k"}, 3, nullptr);
    }
    sheet.rows = csv_rows_new(sheet.delimiter, read_row, &sheet);
    const bool done = read_rows(&sheet, file, error);
    csv_rows_free(sheet.rows);
    return done;
}
