#include "reports/html/report.h"

#include "kernels/check/consumer.h"
#include "kernels/problem_fields.h"
#include "kernels/version.h"
#include "reports/html/findings.h"
#include "reports/html/sketch.h"
#include "reports/json.h"
#include "reports/row.h"

#include <math.h>

static const unsigned char page_html[] = {
#embed "page.html" suffix(, 0)
};
static const unsigned char page_style[] = {
#embed "page.css" suffix(, 0)
};
static const unsigned char page_script[] = {
#embed "charts.js" suffix(, )
#embed "data.js" suffix(, )
#embed "overview.js" suffix(, )
#embed "details.js" suffix(, )
#embed "page.js" suffix(, 0)
};

enum { LISTED_FAILURES = 5 }; /* of a problem; the others are only counted */

/* What many problems have in common is written once, and named by its index. */
struct pool {
    json_t *items;
    GHashTable *indices; /* from the GBytes that an item is made of */
};

struct writer {
    struct db *db;
    const struct db_device *device;
    struct pool texts, sketches;
};

static struct pool pool_new(void)
{
    return (struct pool){
        json_array(),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr)};
}

/* If the index is the items' count, it is new, and the caller appends its item. */
static size_t pool_index(const struct pool *pool, const void *data, size_t size)
{
    g_autoptr(GBytes) key = g_bytes_new(data, size);
    gpointer index = nullptr;
    if (!g_hash_table_lookup_extended(pool->indices, key, nullptr, &index)) {
        index = GSIZE_TO_POINTER(json_array_size(pool->items));
        g_hash_table_insert(pool->indices, g_steal_pointer(&key), index);
    }
    return GPOINTER_TO_SIZE(index);
}

static json_t *pooled_text(const struct writer *writer, const char *text)
{
    const size_t index = pool_index(&writer->texts, text, strlen(text));
    if (index == json_array_size(writer->texts.items)) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        json_array_append_new(writer->texts.items, json_string(valid));
    }
    return json_integer((json_int_t)index);
}

/* A "key=value" for each knob. */
static json_t *pooled_config(const struct writer *writer, const struct config *config)
{
    json_t *words = json_array();
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        g_autofree char *word = config_to_text(config, KNOB_BIT(knob));
        json_array_append_new(words, pooled_text(writer, word));
    }
    return words;
}

/* None if this version of the generator no longer makes the winner. */
static json_t *pooled_sketches(const struct writer *writer, const struct db_entry *entry)
{
    const struct target *target = target_find(writer->device->gpu.target, nullptr);
    const struct instance winner = {target, &entry->key.problem, &entry->winner.config};
    struct plan plan;
    const bool planned = target && instance_plan(winner, &plan);
    json_t *indices = json_array();
    for (enum sketch_kind kind = 0; planned && kind < SKETCH_KIND_COUNT; kind++) {
        const struct sketch sketch = sketch_make(&plan, kind);
        const size_t index = pool_index(&writer->sketches, &sketch, sizeof sketch);
        if (index == json_array_size(writer->sketches.items))
            json_array_append_new(writer->sketches.items, sketch_to_json(&sketch));
        json_array_append_new(indices, json_integer((json_int_t)index));
    }
    return indices;
}

/* As [candidate, microseconds]. */
static json_t *progress_to_json(const struct findings *findings)
{
    json_t *steps = json_array();
    for (guint i = 0; i < findings->improvements->len; i++) {
        const struct improvement *step =
            &g_array_index(findings->improvements, struct improvement, i);
        json_array_append_new(steps, json_pack("[i, f]", step->candidate, step->us));
    }
    return steps;
}

static int thousandths_lost(double ratio)
{
    return (int)fmin(round(1000 * (ratio - 1)), INT_MAX);
}

/* As [knob, least, most]. */
static json_t *effects_to_json(const struct findings *findings)
{
    json_t *effects = json_array();
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        const struct knob_effect *effect = &findings->effects[knob];
        if (effect->least > 0)
            json_array_append_new(effects,
                                  json_pack("[i, i, i]", knob, thousandths_lost(effect->least),
                                            thousandths_lost(effect->most)));
    }
    return effects;
}

/* Counts by outcome, and a few as [outcome, reason, config]: each outcome's first among them. */
static void add_failures(json_t *row, const struct writer *writer, const GArray *candidates)
{
    json_t *counts = json_object(), *listed = json_array();
    for (guint i = 0; i < candidates->len; i++) {
        const struct trial *trial = &g_array_index(candidates, struct trial, i);
        if (trial->outcome == OUTCOME_OK)
            continue;
        const char *outcome = outcome_name(trial->outcome);
        const json_int_t before = json_integer_value(json_object_get(counts, outcome));
        json_object_set_new(counts, outcome, json_integer(before + 1));
        if (!before || json_array_size(listed) < LISTED_FAILURES)
            json_array_append_new(listed, json_pack("[s, o, o]", outcome,
                                                    pooled_text(writer, trial->reason),
                                                    pooled_config(writer, &trial->config)));
    }
    json_object_set_new(row, "failed", counts);
    json_object_set_new(row, "failures", listed);
}

static struct row row_of_problem(const struct writer *writer, const struct report_problem *problem)
{
    const struct db_entry *entry = problem->entry;
    struct row row =
        entry->has_winner ? row_of_entry(entry, writer->device) : row_of_absence(entry);
    row.group = problem->group;
    return row;
}

/* The row of `query --json`, with the problem and the config in short, and more. */
static json_t *problem_to_row(const struct writer *writer, const struct report_problem *problem,
                              const struct findings *findings)
{
    const struct db_entry *entry = problem->entry;
    const struct row plain = row_of_problem(writer, problem);
    json_t *row = row_to_json(&plain);
    g_autofree char *text = problem_to_text(&plain.problem);
    json_set_text(row, "problem", text);
    json_object_update_new(
        row, json_pack("{s:f, s:f, s:I, s:o, s:o}", "intensity",
                       tt_problem_flops(&plain.problem) / tt_problem_bytes(&plain.problem),
                       "peak_tflops", 1e-12 * problem->peak_flops, "candidates",
                       (json_int_t)findings->candidates->len, "progress",
                       progress_to_json(findings), "effects", effects_to_json(findings)));
    add_failures(row, writer, findings->candidates);
    if (entry->has_winner)
        json_object_update_new(row, json_pack("{s:o, s:o, s:o}", "config",
                                              pooled_config(writer, &plain.config), "sketches",
                                              pooled_sketches(writer, entry), "library",
                                              pooled_text(writer, entry->winner.vendor_library)));
    return row;
}

/* All but the problems. Takes over the pools' items. */
static json_t *head_to_json(const struct writer *writer)
{
    const struct db_device *device = writer->device;
    json_t *knobs = json_array();
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        json_array_append_new(knobs,
                              json_pack("[s, s]", knob_info(knob)->key, knob_info(knob)->help));
    json_t *head = json_pack("{s:s, s:o, s:f, s:o, s:o, s:o}", "version", TILETUNE_VERSION,
                             "device", device_to_json(device), "terabytes_a_second",
                             1e-12 * device->gpu.bytes_per_second, "knobs", knobs, "texts",
                             writer->texts.items, "sketches", writer->sketches.items);
    g_autofree char *date = run_date_text(&device->latest);
    json_set_text(head, "date", date);
    json_set_text(head, "driver", device->latest.driver);
    return head;
}

/* JSON has "<" only in strings. Without it, no text can end the script or open a comment. */
static void append_data(GString *page, const char *id, const GString *json)
{
    g_string_append_printf(page, "<script type=\"application/json\" id=\"%s\">", id);
    for (const char *next = json->str; *next; next++) {
        if (*next == '<')
            g_string_append(page, "\\u003c");
        else
            g_string_append_c(page, *next);
    }
    g_string_append(page, "</script>\n");
}

static bool write_problems(GString *json, const struct writer *writer, const GArray *problems,
                           struct tt_error *error)
{
    g_string_append_c(json, '[');
    for (guint i = 0; i < problems->len; i++) {
        const struct report_problem *problem = &g_array_index(problems, struct report_problem, i);
        struct findings findings;
        if (!findings_make(&findings, writer->db, &problem->entry->key, error))
            return false;
        g_string_append(json, i ? ",\n" : "\n");
        json_append_text(json, problem_to_row(writer, problem, &findings));
        findings_clear(&findings);
    }
    g_string_append_c(json, ']');
    return true;
}

GString *report_make(struct db *db, const struct db_device *device, const GArray *problems,
                     struct tt_error *error)
{
    const struct writer writer = {db, device, pool_new(), pool_new()};
    g_autoptr(GString) rows = g_string_new(nullptr), head = g_string_new(nullptr);
    const bool written = write_problems(rows, &writer, problems, error);
    json_append_text(head, head_to_json(&writer));
    g_hash_table_unref(writer.texts.indices);
    g_hash_table_unref(writer.sketches.indices);
    if (!written)
        return nullptr;

    GString *page = g_string_new((const char *)page_html);
    g_string_replace(page, "/* page.css */", (const char *)page_style, 1);
    append_data(page, "head", head);
    append_data(page, "rows", rows);
    g_string_append_printf(page, "<script>\n%s</script>\n", page_script);
    return page;
}
