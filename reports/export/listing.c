#include "reports/export/listing.h"

static void append_member(GString *out, const char *key, json_t *value)
{
    json_append_text(out, json_string(key));
    g_string_append(out, ": ");
    json_append_text(out, value);
}

struct listing listing_begin(GString *out, json_t *head, const char *name)
{
    g_string_append(out, "{\n  ");
    const char *key = nullptr;
    json_t *value = nullptr;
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
