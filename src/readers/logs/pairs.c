#include "src/readers/logs/pairs.h"

#include "src/readers/first_failure.h"
#include "src/readers/number.h"

#include <glib.h>
#include <string.h>

void pairs_init(struct pairs *pairs, struct tt_error *error)
{
    pairs->error = error;
    pairs->count = 0;
}

/* The count if the key is missing. */
static int index_of(const struct pairs *pairs, const char *key)
{
    int i = 0;
    while (i < pairs->count &&
           (*pairs->items[i].key != *key || strcmp(pairs->items[i].key, key) != 0))
        i++;
    return i;
}

void pairs_add(struct pairs *pairs, const char *key, const char *value)
{
    const int i = index_of(pairs, key);
    if (i == PAIRS_MAX) {
        tt_fail(first_failure(pairs->error), TT_BAD_INPUT, "the call has more than %d values",
                PAIRS_MAX);
        return;
    }
    pairs->items[i].key = key;
    pairs->items[i].value = value;
    pairs->count = MAX(pairs->count, i + 1);
}

const char *pairs_text(const struct pairs *pairs, const char *key, const char *fallback)
{
    const int i = index_of(pairs, key);
    return i < pairs->count ? pairs->items[i].value : fallback;
}

int64_t pairs_number(const struct pairs *pairs, const char *key, int64_t most, int64_t fallback)
{
    const char *text = pairs_text(pairs, key, nullptr);
    int64_t number = fallback;
    if (text)
        number_parse(key, text, 0, most, &number, first_failure(pairs->error));
    else if (fallback == PAIRS_REQUIRED)
        tt_fail(first_failure(pairs->error), TT_BAD_INPUT, "%s is missing; mend or remove the line",
                key);
    return number;
}

bool pairs_factor(const struct pairs *pairs, const char *key, double neutral)
{
    const char *text = pairs_text(pairs, key, nullptr);
    if (!text)
        return false;
    char *end = nullptr;
    return g_ascii_strtod(text, &end) != neutral || end == text;
}

bool pairs_flag(const struct pairs *pairs, const char *key)
{
    return g_ascii_strcasecmp(pairs_text(pairs, key, "false"), "false") != 0 &&
           pairs_factor(pairs, key, 0);
}

bool pairs_transposed(const struct pairs *pairs, const char *key)
{
    const char *text = pairs_text(pairs, key, "N");
    const char *underscore = strchr(text, '_');
    const char *letter = underscore ? underscore + 1 : text;
    if (strlen(letter) != 1 || !strchr("NTCntc", *letter))
        tt_fail(first_failure(pairs->error), TT_BAD_INPUT, "%s is '%.60s': give N or T", key, text);
    return g_ascii_toupper(*letter) != 'N';
}
