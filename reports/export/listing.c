#include "reports/export/listing.h"

#include "reports/json.h"

static void append_member(GString *out, const char *key, json_t *value)
{
    json_append_text(out, json_string(key));
    g_string_append(out, ": ");
    json_append_text(out, value);
}

struct listing listing_begin(GString *out, json_t *head, const char *name)
{
    g_string_append(out, "{\n  ");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (head, key, value) {
        append_member(out, key, json_incref(value));
        g_string_append(out, ",\n  ");
    }
    json_decref(head);
    g_string_append_printf(out, "\"%s\": [", name);
    return (struct listing){.out = out, .indent = "    ", .ending = "\n  ]\n}\n"};
}

struct listing listing_begin_object(GString *out)
{
    g_string_append_c(out, '{');
    return (struct listing){.out = out, .indent = "  ", .ending = "\n}\n"};
}

static void start_line(struct listing *listing)
{
    g_string_append(listing->out, listing->count++ ? ",\n" : "\n");
    g_string_append(listing->out, listing->indent);
}

void listing_add(struct listing *listing, json_t *element)
{
    start_line(listing);
    json_append_text(listing->out, element);
}

void listing_set(struct listing *listing, const char *key, json_t *value)
{
    start_line(listing);
    append_member(listing->out, key, value);
}

void listing_end(const struct listing *listing)
{
    g_string_append(listing->out, listing->ending);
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
    return date ? g_date_time_format_iso8601(date) : NULL;
}
