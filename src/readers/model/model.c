#include "src/readers/model/model.h"

#include "src/readers/model/projections.h"

#include <string.h>

enum { MAX_CONFIG_BYTES = 4 << 20 };

bool model_recognises(const struct text_file *file)
{
    const char *text = file->piece + strspn(file->piece, " \t\r\n");
    return *text == '{' && (strstr(text, "\"model_type\"") || strstr(text, "\"hidden_size\"") ||
                            strstr(text, "\"architectures\""));
}

static bool read_text(struct text_file *file, GString *text, struct tt_error *error)
{
    while (file->size > 0) {
        g_string_append_len(text, file->piece, (gssize)file->size);
        if (text->len > MAX_CONFIG_BYTES)
            return tt_fail(error, TT_BAD_INPUT, "%s is too large for a config.json", file->path);
        if (!text_file_advance(file, error))
            return false;
    }
    return true;
}

/* Python writes Infinity and NaN, which JSON lacks. No size is one, so they may as well be null. */
static json_t *parse_json(const GString *text, const char *path, struct tt_error *error)
{
    g_autoptr(GRegex) non_finite =
        g_regex_new("(?<=[\\s:,[])(-?Infinity|NaN)(?=[\\s,\\]}])", G_REGEX_RAW, 0, nullptr);
    g_autofree char *json =
        g_regex_replace_literal(non_finite, text->str, -1, 0, "null", 0, nullptr);
    json_error_t failure;
    json_t *root = json_loads(json, JSON_DECODE_INT_AS_REAL, &failure);
    if (!root)
        tt_fail(error, TT_BAD_INPUT, "%s:%d: bad JSON: %s", path, failure.line, failure.text);
    return root;
}

static bool add_products(struct intake *intake, const json_t *root, struct tt_error *error)
{
    const struct hf_config config = hf_config_of(root, error);
    const struct architecture architecture = architecture_read(&config, intake);
    const struct precision precision = precision_read(&config, intake);
    if (error->status != TT_OK)
        return false;
    if (!intake->serving->tokens || intake->serving->tokens->len == 0) {
        return tt_fail(error, TT_BAD_INPUT,
                       "a model needs the numbers of tokens in a step, such as --tokens 1,16,4096");
    }
    return projections_add(intake, &architecture, &precision, error);
}

bool model_read(struct intake *intake, struct text_file *file, struct tt_error *error)
{
    intake->has_model = true;
    g_autoptr(GString) text = g_string_new(nullptr);
    json_auto_t *root =
        read_text(file, text, error) ? parse_json(text, file->path, error) : nullptr;
    return root && (add_products(intake, root, error) || tt_error_prefix(error, "%s", file->path));
}
