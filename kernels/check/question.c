#include "kernels/check/question.h"

#include <string.h>

GStrv split_outside_brackets(const char *text, const char *separators)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    g_autoptr(GString) part = g_string_new(nullptr);
    for (int depth = 0;; text++) {
        depth += (*text == '[' || *text == '(') - (*text == ']' || *text == ')');
        if (*text && (depth > 0 || !strchr(separators, *text))) {
            const bool parts_words =
                part->len && g_ascii_isalnum(part->str[part->len - 1]) && g_ascii_isalnum(text[1]);
            if (!g_ascii_isspace(*text))
                g_string_append_c(part, *text);
            else if (parts_words)
                g_string_append_c(part, ' ');
            continue;
        }
        if (part->len)
            g_strv_builder_add(parts, part->str);
        g_string_truncate(part, 0);
        if (!*text)
            return g_strv_builder_end(parts);
    }
}

/* The items of "[1, 2]", "(1, 2)" or "1,2". */
static GStrv split_list(const char *text)
{
    g_auto(GStrv) parts = split_outside_brackets(text, ",");
    const char *only = g_strv_length(parts) == 1 ? parts[0] : "";
    const size_t length = strlen(only);
    if (length < 2 || !strchr("[(", only[0]) || !strchr("])", only[length - 1]))
        return g_steal_pointer(&parts);
    g_autofree char *inside = g_strndup(only + 1, length - 2);
    return split_outside_brackets(inside, ",");
}

static bool parse_list(const struct knob_info *info, const char *text, struct value *value,
                       struct tt_error *error)
{
    g_auto(GStrv) items = split_list(text);
    value->count = (int)g_strv_length(items);
    if (value->count < 1 || value->count > VALUE_MAX_LIST)
        return tt_fail(error, TT_BAD_INPUT, "%s=%.60s: give 1 to %d numbers", info->key, text,
                       VALUE_MAX_LIST);
    for (int i = 0; i < value->count; i++) {
        if (!knob_parse(info, items[i], &value->numbers[i], error))
            return false;
    }
    return true;
}

static bool parse_bases(const struct knob_info *info, const char *text, struct value *value,
                        struct tt_error *error)
{
    g_auto(GStrv) bases = split_list(text);
    for (char **each = bases; *each; each++) {
        struct value basis = {};
        if (value->count == VALUE_MAX_NUMBERS || !strchr("[(", **each) ||
            !parse_list(info, *each, &basis, nullptr))
            return tt_fail(error, TT_BAD_INPUT,
                           "%s=%.60s: give up to %d bases, such as [[0,1],[1,0]], with numbers up "
                           "to %d",
                           info->key, text, VALUE_MAX_LIST, info->most);
        value->wrong_rank |= basis.count != 2;
        const int first = MAX(basis.count - 2, 0);
        value->numbers[value->count++] = basis.numbers[first];
        value->numbers[value->count++] = basis.numbers[first + 1];
    }
    return true;
}

static bool parse_types(const struct target *target, const struct knob_info *info, const char *text,
                        struct value *value, struct tt_error *error)
{
#define X(id, name, bits, precision) " " name
    static const char names[] = TT_DTYPES(X);
#undef X
    g_auto(GStrv) items = split_list(text);
    const int count = (int)g_strv_length(items);
    for (value->count = 0; value->count < info->length; value->count++) {
        const char *item = count ? items[MIN(value->count, count - 1)] : "";
        enum tt_dtype dtype = TT_F16;
        if (count > info->length || !tt_dtype_parse(item, &dtype))
            return tt_fail(error, TT_BAD_INPUT, "%s is '%.60s': the types are%s", info->key, text,
                           names);
        if (g_ascii_strcasecmp(item, "fp8") == 0)
            dtype = target_fp8(target);
        value->numbers[value->count] = (int)dtype;
    }
    return true;
}

static bool parse_plain(enum key key, const char *text, struct value *value, struct tt_error *error)
{
    const struct knob_info info = key_info(key).knob;
    g_auto(GStrv) items = split_list(text);
    g_autofree char *plain = g_strjoinv(",", items);
    value->count = info.length;
    return knob_parse(&info, plain, value->numbers, error);
}

static bool parse_value(const struct target *target, enum key key, const char *text,
                        struct value *value, struct tt_error *error)
{
    const struct key_info info = key_info(key);
    switch (info.form) {
    case FORM_TYPES:
        return parse_types(target, &info.knob, text, value, error);
    case FORM_LIST:
        return parse_list(&info.knob, text, value, error);
    case FORM_BASES:
        return parse_bases(&info.knob, text, value, error);
    default:
        return parse_plain(key, text, value, error);
    }
}

bool question_set(struct question *question, const char *key, const char *text,
                  struct tt_error *error)
{
    const enum key found = key_find(key);
    if (found == KEY_COUNT)
        return tt_fail(error, TT_BAD_INPUT,
                       "unknown key '%.60s'; 'tiletune check --help' lists the keys", key);
    struct value value = {.given = true};
    if (!parse_value(question->target, found, text, &value, error))
        return false;
    question->values[found] = value;
    return true;
}

bool question_parse(struct question *question, const char *words, struct tt_error *error)
{
    g_auto(GStrv) list = split_outside_brackets(words, " \t\n");
    for (char **word = list; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        if (!parts[1])
            return tt_fail(error, TT_BAD_INPUT,
                           "'%.60s' is neither key=value nor a Gluon constructor", *word);
        if (!question_set(question, parts[0], parts[1], error))
            return false;
    }
    return true;
}

void question_default_types(struct question *question)
{
    if (question_has(question, KEY_DTYPE) || question_has(question, KEY_ELEMENT_BITWIDTH) ||
        question_has(question, KEY_INPUT_BITWIDTH) || question_has(question, KEY_ACC) ||
        question->from_gluon)
        return;
    const int dtype = target_is(question->target, ISA_SM75) ? TT_F16 : TT_BF16;
    question->values[KEY_DTYPE] =
        (struct value){.given = true, .count = 2, .numbers = {dtype, dtype}};
}

bool question_differs(const struct question *a, const struct question *b, enum key key)
{
    const struct value *first = &a->values[key], *second = &b->values[key];
    if (!first->given || !second->given)
        return first->given != second->given;
    return first->count != second->count || first->wrong_rank != second->wrong_rank ||
           memcmp(first->numbers, second->numbers, first->count * sizeof *first->numbers) != 0;
}

char *question_value_text(const struct question *question, enum key key)
{
    const struct value *value = &question->values[key];
    const int *numbers = value->numbers;
    struct key_info info = key_info(key);
    GString *text = g_string_new(nullptr);
    if (info.form == FORM_BASES) {
        for (int i = 0; i < value->count; i += 2)
            g_string_append_printf(text, "%s[%d,%d]", i ? "," : "", numbers[i], numbers[i + 1]);
        g_string_append_c(g_string_prepend_c(text, '['), ']');
    } else if (info.form == FORM_TYPES) {
        g_string_append(text, tt_dtype_name(numbers[0]));
        if (value->count == 2 && numbers[1] != numbers[0])
            g_string_append_printf(text, ",%s", tt_dtype_name(numbers[1]));
    } else {
        info.knob.length = value->count;
        knob_append(text, &info.knob, numbers);
    }
    return g_string_free(text, FALSE);
}
