/* tiletune's own lookup table. docs/table.schema.json defines it. */
#include "reports/export/export.h"
#include "reports/json.h"
#include "reports/row.h"

/* Raise it when a member goes away or changes its meaning. */
enum { SCHEMA_VERSION = 1 };

static json_t *device_to_json(const struct db_device *device)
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

static json_t *versions_to_json(const struct db_entry *entry)
{
    json_t *object = json_object();
    json_set_text(object, "generator", entry->run.generator);
    json_set_text(object, "llvm", entry->run.llvm);
    json_set_text(object, "driver", entry->run.driver);
    json_set_text(object, "vendor_library", entry->winner.vendor_library);
    return object;
}

static json_t *entry_to_json(const struct db_entry *entry, const struct db_device *device)
{
    const struct row row = row_of_entry(entry, device);
    json_t *object = row_to_json(&row);
    json_set_text(object, "effort", effort_name(entry->winner.finished));
    json_object_set_new(object, "rotation_bytes", json_integer(entry->winner.rotation_bytes));
    json_object_set_new(object, "versions", versions_to_json(entry));

    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(entry->run.date);
    g_autofree char *date_text = date ? g_date_time_format_iso8601(date) : NULL;
    json_set_text(object, "date", date_text);
    return object;
}

/* One entry a line: two tables can then be compared with diff, and a large one is never a tree. */
bool export_table(const struct export_request *request, GString *out,
                  G_GNUC_UNUSED struct tt_error *error)
{
    g_string_append_printf(out, "{\n  \"schema_version\": %d,\n  \"device\": ", SCHEMA_VERSION);
    json_append_text(out, device_to_json(request->device));
    g_string_append(out, ",\n  \"entries\": [");
    const char *separator = "\n    ";
    for (guint i = 0; i < request->entries->len; i++) {
        const struct db_entry *entry = &g_array_index(request->entries, struct db_entry, i);
        if (!entry->has_winner)
            continue;
        g_string_append(out, separator);
        json_append_text(out, entry_to_json(entry, request->device));
        separator = ",\n    ";
    }
    g_string_append(out, "\n  ]\n}\n");
    return true;
}
