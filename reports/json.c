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

void json_list_print_one(json_t *element, FILE *out)
{
    struct json_list list = {.out = out};
    json_list_add(&list, element);
    json_list_end(&list);
}

void json_set_text(json_t *object, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(object, key, json_string(valid));
}

json_t *json_integers(const int *numbers, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_integer(numbers[i]));
    return array;
}

json_t *device_to_json(const struct db_device *device)
{
    const struct gpu *gpu = &device->gpu;
    g_autofree char *label = gpu_label(gpu);
    json_t *object = json_object();
    json_set_text(object, "name", device->latest.gpu_name);
    json_set_text(object, "label", label);
    json_set_text(object, "target", gpu->target);
    json_object_set_new(object, "simulated", json_boolean(gpu->simulated));
    json_object_set_new(object, "multiprocessors", json_integer(gpu->multiprocessors));
    json_object_set_new(object, "l2_bytes", json_integer(gpu->l2_bytes));
    json_object_set_new(object, "memory_bytes", json_integer(gpu->memory_bytes));
    return object;
}

char *run_date_text(const struct run *run)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(run->date);
    return date ? g_date_time_format_iso8601(date) : nullptr;
}
