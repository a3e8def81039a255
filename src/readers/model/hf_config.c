#include "src/readers/model/hf_config.h"

#include "src/readers/first_failure.h"

#include <glib.h>
#include <math.h>
#include <string.h>

struct hf_config hf_config_of(const json_t *root, struct tt_error *error)
{
    const json_t *text = hf_member(root, "text_config llm_config language_config");
    return (struct hf_config){root, json_is_object(text) ? text : root, error};
}

const json_t *hf_member(const json_t *object, const char *keys)
{
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **name = names; *name; name++) {
        const json_t *value = json_object_get(object, *name);
        if (value && !json_is_null(value))
            return value;
    }
    return nullptr;
}

const char *hf_word(const json_t *object, const char *keys)
{
    const char *word = json_string_value(hf_member(object, keys));
    return word ? word : "";
}

const json_t *hf_inherited(const struct hf_config *config, const char *keys)
{
    const json_t *value = hf_member(config->text, keys);
    return value ? value : hf_member(config->root, keys);
}

int64_t hf_size(const struct hf_config *config, const char *keys, int64_t fallback)
{
    const json_t *value = hf_member(config->text, keys);
    if (!value && fallback != HF_REQUIRED)
        return fallback;
    const double size = json_number_value(value);
    const int least = fallback == 0 ? 0 : 1;
    if (json_is_number(value) && size >= least && size <= (double)HF_MAX_SIZE &&
        size == floor(size))
        return (int64_t)size;
    tt_fail(first_failure(config->error), TT_BAD_INPUT,
            "%.*s is %s; give one whole number from %d to %d", (int)strcspn(keys, " "), keys,
            value ? "not a size" : "missing", least, HF_MAX_SIZE);
    return 1;
}

bool hf_flag(const struct hf_config *config, const char *keys, bool fallback)
{
    const json_t *value = hf_member(config->text, keys);
    return value ? json_is_true(value) : fallback;
}
