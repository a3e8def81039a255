#include "src/readers/number.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

static const char digits[] = "0123456789";

bool number_parse(const char *name, const char *text, int64_t least, int64_t most, int64_t *number,
                  struct tt_error *error)
{
    return g_ascii_string_to_signed(text, 10, least, most, number, nullptr) ||
           tt_fail(error, TT_BAD_INPUT,
                   "%s is '%.60s': give a whole number from %" PRId64 " to %" PRId64, name, text,
                   least, most);
}

/* The length of the mark between thousands that `text` begins with, or 0. */
static size_t mark_length(const char *text)
{
    static const char *const marks[] = {",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (g_str_has_prefix(text, marks[i]))
            return strlen(marks[i]);
    }
    return 0;
}

/* Passes the digits at the start of `text`, and any groups of three that one mark sets apart. */
static char *skip_whole_part(char *text, int *groups)
{
    const size_t leading = strspn(text, digits);
    char *end = text + leading;
    const size_t mark = leading <= 3 && *text != '0' ? mark_length(end) : 0;
    while (mark && strncmp(end, text + leading, mark) == 0 && strspn(end + mark, digits) == 3) {
        end += mark + 3;
        ++*groups;
    }
    return end;
}

static bool is_zero_fraction(const char *text)
{
    return (*text == '.' || *text == ',') && text[1 + strspn(text + 1, "0")] == '\0';
}

bool number_make_plain(char *text, bool comma_groups, struct tt_error *error)
{
    if (!g_ascii_isdigit(*text))
        return true;
    int groups = 0;
    const char *end = skip_whole_part(text, &groups);
    const char mark = text[strspn(text, digits)];
    if (*end && (!is_zero_fraction(end) || (groups > 0 && *end == mark)))
        return true;
    if (groups == 1 && !*end && (mark == '.' || (mark == ',' && !comma_groups))) {
        return tt_fail(error, TT_BAD_INPUT,
                       "'%s' is ambiguous, since '%c' may mark thousands or decimals; write plain "
                       "digits",
                       text, mark);
    }
    char *out = text;
    for (const char *c = text; c < end; c++) {
        if (g_ascii_isdigit(*c))
            *out++ = *c;
    }
    *out = '\0';
    return true;
}
