#include "reports/json.h"

static int append_part(const char *part, size_t size, void *text)
{
    g_string_append_len(text, part, (gssize)size);
    return 0;
}

void json_append_text(GString *text, json_t *value)
{
    /* Six digits are more than any time is good for. */
    json_dump_callback(value, append_part, text, JSON_REAL_PRECISION(6) | JSON_ENCODE_ANY);
    json_decref(value);
}

void json_list_add(struct json_list *list, json_t *element)
{
    g_autoptr(GString) line = g_string_new(list->count++ ? ",\n  " : "[\n  ");
    json_append_text(line, element);
    fputs(line->str, list->out);
}

void json_list_end(const struct json_list *list)
{
    fputs(list->count ? "\n]\n" : "[]\n", list->out);
}

void json_set_text(json_t *object, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(object, key, json_string(valid));
}
