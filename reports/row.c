#include "reports/row.h"

#include "kernels/problem_fields.h"
#include "reports/json.h"
#include "reports/table.h"

static const char *const source_names[] = {
    [SOURCE_MEASURED] = "measured",
    [SOURCE_NEAREST] = "nearest",
    [SOURCE_ESTIMATED] = "estimated",
};

static struct row row_of_config(const struct db_key *key, const struct config *config,
                                struct duration time)
{
    return (struct row){
        .problem = key->problem,
        .timing = key->timing,
        .source = key->gpu.simulated ? SOURCE_ESTIMATED : SOURCE_MEASURED,
        .config = *config,
        .time = time,
    };
}

struct row row_of_winner(const struct db_key *key, const struct winner *winner)
{
    struct row row = row_of_config(key, &winner->config, winner->time);
    row.vendor = winner->vendor;
    row.provisional = winner->provisional;
    row.verified_m = winner->verified_m;
    return row;
}

struct row row_of_trial(const struct db_key *key, const struct trial *trial)
{
    /* A wrong kernel's time means nothing. */
    const struct duration time = trial->outcome == OUTCOME_OK ? trial->time : (struct duration){};
    struct row row = row_of_config(key, &trial->config, time);
    row.heat_us = trial->heat_us;
    row.outcome = trial->outcome;
    g_strlcpy(row.reason, trial->reason, sizeof row.reason);
    return row;
}

struct row row_of_entry(const struct db_entry *entry, const struct db_device *device)
{
    struct row row = row_of_winner(&entry->key, &entry->winner);
    row.trials = entry->trials;
    row.stale = run_is_stale(&entry->run, device->latest.driver);
    return row;
}

struct row row_of_absence(const struct db_entry *entry)
{
    struct row row = {
        .problem = entry->key.problem, .timing = entry->key.timing, .trials = entry->trials};
    g_strlcpy(row.reason, entry->trials ? "no winner" : "not tuned", sizeof row.reason);
    return row;
}

double row_speedup(const struct row *row)
{
    return row->time.us > 0 ? row->vendor.us / row->time.us : 0;
}

bool row_vendor_is_faster(const struct row *row)
{
    return row->vendor.us > 0 && row->vendor.us < row->time.us;
}

static double row_tflops(const struct row *row)
{
    return tt_problem_flops(&row->problem) / row->time.us * 1e-6;
}

static void add_remark(GString *note, const char *remark)
{
    if (*remark)
        g_string_append_printf(note, "%s%s", note->len ? "; " : "", remark);
}

/* In words, all that a reader of the numbers must not miss. The caller frees it. */
static char *row_note(const struct row *row)
{
    GString *note = g_string_new(nullptr);
    if (row->outcome != OUTCOME_OK)
        g_string_printf(note, "%s%s", outcome_name(row->outcome), *row->reason ? ": " : "");
    g_string_append(note, row->reason);
    if (row->source > SOURCE_MEASURED)
        add_remark(note, source_names[row->source]);
    if (row->origin) {
        g_autofree char *origin = problem_to_text(&row->origin->problem);
        g_string_append_printf(note, ": %s", origin);
    }
    if (row->origin && row->origin->timing != row->timing)
        g_string_append_printf(note, ", %s", timing_name(row->origin->timing));
    if (row->refitted)
        add_remark(note, "refitted");
    if (row->provisional)
        add_remark(note, "provisional");
    if (row_vendor_is_faster(row))
        add_remark(note, "vendor is faster");
    if (row->stale)
        add_remark(note, "stale");
    return g_string_free(note, FALSE);
}

static void add_times(json_t *object, const struct row *row)
{
    if (row->time.us > 0) {
        json_object_set_new(object, "time_us", json_real(row->time.us));
        json_object_set_new(object, "spread", json_real(row->time.spread));
        json_object_set_new(object, "tflops", json_real(row_tflops(row)));
    }
    if (row->vendor.us > 0) {
        json_object_set_new(object, "vendor_us", json_real(row->vendor.us));
        json_object_set_new(object, "vendor_spread", json_real(row->vendor.spread));
    }
    if (row_speedup(row) > 0) {
        json_object_set_new(object, "speedup", json_real(row_speedup(row)));
        json_object_set_new(object, "vendor_is_faster", json_boolean(row_vendor_is_faster(row)));
    }
}

json_t *row_to_json(const struct row *row)
{
    json_t *object = json_object();
    json_object_set_new(object, "problem", problem_to_json(&row->problem));
    json_set_text(object, "group", row->group);
    json_set_text(object, "device", row->device);
    json_set_text(object, "timing", timing_name(row->timing));
    if (row->source != SOURCE_NONE) {
        json_object_set_new(object, "config", config_to_json(&row->config));
        json_set_text(object, "source", source_names[row->source]);
        json_object_set_new(object, "stale", json_boolean(row->stale));
    }
    if (row->origin)
        json_object_set_new(object, "origin",
                            json_pack("{s:o,s:s,s:b}", "problem",
                                      problem_to_json(&row->origin->problem), "timing",
                                      timing_name(row->origin->timing), "refitted", row->refitted));
    if (row->verified_m > 0)
        json_object_set_new(object, "verified_m", json_integer(row->verified_m));
    add_times(object, row);
    if (row->trials > 0)
        json_object_set_new(object, "trials", json_integer(row->trials));
    if (row->outcome != OUTCOME_OK)
        json_set_text(object, "outcome", outcome_name(row->outcome));
    json_set_text(object, "reason", row->reason);
    g_autofree char *note = row_note(row);
    json_set_text(object, "note", note);
    return object;
}

static void print_json(const GArray *rows, FILE *out)
{
    struct json_list list = {.out = out};
    for (guint i = 0; i < rows->len; i++)
        json_list_add(&list, row_to_json(&g_array_index(rows, struct row, i)));
    json_list_end(&list);
}

enum {
    DEVICE,
    GROUP,
    PROBLEM,
    TIMING,
    TIME,
    SPREAD,
    VENDOR,
    SPEEDUP,
    TFLOPS,
    TRIALS,
    NOTE,
    CONFIG
};

static const struct column columns[] = {
    [DEVICE] = {"device", ALIGN_LEFT},     [GROUP] = {"group", ALIGN_LEFT},
    [PROBLEM] = {"problem", ALIGN_LEFT},   [TIMING] = {"timing", ALIGN_LEFT},
    [TIME] = {"time us", ALIGN_RIGHT},     [SPREAD] = {"spread", ALIGN_RIGHT},
    [VENDOR] = {"vendor us", ALIGN_RIGHT}, [SPEEDUP] = {"speed-up", ALIGN_RIGHT},
    [TFLOPS] = {"TFLOP/s", ALIGN_RIGHT},   [TRIALS] = {"trials", ALIGN_RIGHT},
    [NOTE] = {"note", ALIGN_LEFT},         [CONFIG] = {"config", ALIGN_LEFT},
};

static void set_times(struct table *table, const struct row *row)
{
    if (row->time.us > 0) {
        table_set(table, TIME, "%.2f", row->time.us);
        table_set(table, TFLOPS, "%.1f", row_tflops(row));
    }
    if (row->time.us > 0 && row->source == SOURCE_MEASURED)
        table_set(table, SPREAD, "%.1f%%", 100 * row->time.spread);
    if (row->vendor.us > 0)
        table_set(table, VENDOR, "%.2f", row->vendor.us);
    if (row_speedup(row) > 0)
        table_set(table, SPEEDUP, "%.3f", row_speedup(row));
}

static void add_row(struct table *table, const struct row *row)
{
    g_autofree char *problem = problem_to_text(&row->problem);
    g_autofree char *note = row_note(row);
    g_autofree char *config = config_to_text(
        &row->config, row->source == SOURCE_NONE ? 0 : config_telling_knobs(&row->config));
    table_add_row(table);
    table_set(table, DEVICE, "%s", row->device ? row->device : "");
    table_set(table, GROUP, "%s", row->group ? row->group : "");
    table_set(table, PROBLEM, "%s", problem);
    set_times(table, row);
    if (row->trials > 0)
        table_set(table, TRIALS, "%d", row->trials);
    table_set(table, NOTE, "%s", note);
    table_set(table, CONFIG, "%s", config);
}

static void print_table(const GArray *rows, FILE *out)
{
    bool all_chained = true;
    for (guint i = 0; i < rows->len; i++)
        all_chained &= g_array_index(rows, struct row, i).timing == TIMING_CHAINED;

    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        add_row(table, row);
        if (!all_chained)
            table_set(table, TIMING, "%s", timing_name(row->timing));
    }
    table_print(table, out);
    table_free(table);
}

void rows_print(const GArray *rows, bool as_json, FILE *out)
{
    (as_json ? print_json : print_table)(rows, out);
}
