#include "src/readers/model/config_json.h"

#include <glib.h>
#include <math.h>
#include <string.h>

struct config_json config_json_of(const json_t *root, struct tt_error *error)
{
    const json_t *text = config_member(root, "text_config llm_config language_config");
    return (struct config_json){root, json_is_object(text) ? text : root, error};
}

const json_t *config_member(const json_t *object, const char *keys)
{
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **name = names; *name; name++) {
        const json_t *value = json_object_get(object, *name);
        if (value && !json_is_null(value))
            return value;
    }
    return NULL;
}

const char *config_word(const json_t *object, const char *keys)
{
    const char *word = json_string_value(config_member(object, keys));
    return word ? word : "";
}

const json_t *config_inherited(const struct config_json *config, const char *keys)
{
    const json_t *value = config_member(config->text, keys);
    return value ? value : config_member(config->root, keys);
}

int64_t config_size(const struct config_json *config, const char *keys, int64_t fallback)
{
    const json_t *value = config_member(config->text, keys);
    if (!value && fallback != CONFIG_REQUIRED)
        return fallback;
    const double size = json_number_value(value);
    const int least = fallback == 0 ? 0 : 1;
    if (json_is_number(value) && size >= least && size <= (double)CONFIG_MAX_SIZE &&
        size == floor(size))
        return (int64_t)size;
    if (config->error->status == TT_OK) {
        tt_fail(config->error, TT_BAD_INPUT, "%.*s is %s; give one whole number from %d to %d",
                (int)strcspn(keys, " "), keys, value ? "not a size" : "missing", least,
                CONFIG_MAX_SIZE);
    }
    return 1;
}

bool config_flag(const struct config_json *config, const char *keys, bool fallback)
{
    const json_t *value = config_member(config->text, keys);
    return value ? json_is_true(value) : fallback;
}
