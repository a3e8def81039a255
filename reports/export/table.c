/* tiletune's own lookup table. docs/table.schema.json defines it. */
#include "reports/export/export.h"
#include "reports/export/listing.h"
#include "reports/json.h"
#include "reports/row.h"

/* Raise it when a member goes away or changes its meaning. */
enum { SCHEMA_VERSION = 1 };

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

    g_autofree char *date = run_date_text(&entry->run);
    json_set_text(object, "date", date);
    return object;
}

static bool write_table(const struct export_request *request, GString *out, struct tt_error *)
{
    json_t *head = json_pack("{s:i,s:o}", "schema_version", SCHEMA_VERSION, "device",
                             device_to_json(request->device));
    struct listing listing = listing_begin(out, head, "entries");
    for (guint i = 0; i < request->entries->len; i++) {
        const struct db_entry *entry = &g_array_index(request->entries, struct db_entry, i);
        if (entry->has_winner)
            listing_add(&listing, entry_to_json(entry, request->device));
    }
    listing_end(&listing);
    return true;
}

const struct export_format export_table = {.write = write_table};
