#include "reports/json.h"

#include <glib.h>

void json_list_add(struct json_list *list, json_t *element)
{
    fputs(list->count++ ? ",\n  " : "[\n  ", list->out);
    json_dumpf(element, list->out, JSON_STYLE | JSON_ENCODE_ANY);
    json_decref(element);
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
