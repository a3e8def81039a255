#include "src/option_values.h"

#include "src/readers/number.h"

#include <math.h>
#include <string.h>

bool option_integer(const char *option, const char *text, int least, int most, int *value,
                    struct tt_error *error)
{
    int64_t number = 0;
    if (!number_parse(option, text, least, most, &number, error))
        return false;
    *value = (int)number;
    return true;
}

bool option_integers(const char *option, const char *text, int least, int most, GArray *values,
                     struct tt_error *error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        int value = 0;
        if (!option_integer(option, g_strstrip(*word), least, most, &value, error))
            return false;
        g_array_append_val(values, value);
    }
    return true;
}

/* Moves `text` past digits with at most one point. NAN if it does not start with those. */
static double take_number(const char **text)
{
    const size_t length = strspn(*text, "0123456789.");
    g_autofree char *digits = g_strndup(*text, length);
    char *end = nullptr;
    const double number = g_ascii_strtod(digits, &end);
    *text += length;
    return length && !*end ? number : NAN;
}

/* NAN if it is malformed. A number may lack its unit only if it stands alone. */
static double add_up_seconds(const char *text)
{
    static const char units[] = "smhd";
    static const double lengths[] = {1, 60, 3600, 86400};
    double sum = 0;
    for (bool first = true; *text; first = false) {
        const double number = take_number(&text);
        if (!*text)
            return first ? number : NAN;
        const char *unit = strchr(units, *text++);
        sum += unit ? number * lengths[unit - units] : NAN;
    }
    return sum;
}

bool option_seconds(const char *option, const char *text, double *seconds, struct tt_error *error)
{
    *seconds = add_up_seconds(text);
    return (*seconds >= 0.001 && *seconds <= 365 * 86400) ||
           tt_fail(error, TT_BAD_INPUT,
                   "%s is '%s': give a time such as 90s, 20m or 1h30m, from 0.001s to 365d", option,
                   text);
}

bool option_bytes(const char *option, const char *text, int64_t *bytes, struct tt_error *error)
{
    static const char units[] = "kmgt";
    g_autofree char *lower = g_ascii_strdown(text, -1);
    const char *rest = lower;
    const double number = take_number(&rest);
    const char *unit = *rest ? strchr(units, *rest) : nullptr;
    const bool known = unit && g_strv_contains((const char *[]){"", "b", "ib", nullptr}, rest + 1);
    const double size = known ? ldexp(number, 10 * (int)(unit - units + 1)) : NAN;
    if (!(size >= 1 && size < 0x1p60))
        return tt_fail(error, TT_BAD_INPUT, "%s is '%s': give a size such as 4G or 1500M", option,
                       text);
    *bytes = (int64_t)size;
    return true;
}
