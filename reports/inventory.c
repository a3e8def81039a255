#include "reports/inventory.h"

#include "reports/json.h"
#include "reports/table.h"

struct holdings {
    struct db_device device;
    int problems, winners, stale, trials;
    int outcomes[OUTCOME_COUNT];
};

static bool count_entry(struct db *db, const struct db_entry *entry, struct holdings *holdings,
                        struct tt_error *error)
{
    g_autoptr(GArray) trials = db_trials(db, &entry->key, error);
    holdings->problems++;
    holdings->winners += entry->has_winner;
    holdings->stale +=
        entry->has_winner && run_is_stale(&entry->run, holdings->device.latest.driver);
    for (guint i = 0; trials && i < trials->len; i++, holdings->trials++)
        holdings->outcomes[g_array_index(trials, struct trial, i).outcome]++;
    return trials != nullptr;
}

static bool count_device(struct db *db, struct holdings *holdings, struct tt_error *error)
{
    g_autoptr(GArray) entries = db_entries(db, &holdings->device.gpu, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        if (!count_entry(db, &g_array_index(entries, struct db_entry, i), holdings, error))
            return false;
    }
    return entries != nullptr;
}

/* A GArray of struct holdings. */
static GArray *count_all(struct db *db, struct tt_error *error)
{
    g_autoptr(GArray) devices = db_devices(db, error);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct holdings));
    for (guint i = 0; devices && i < devices->len; i++) {
        struct holdings holdings = {.device = g_array_index(devices, struct db_device, i)};
        if (!count_device(db, &holdings, error))
            return nullptr;
        g_array_append_val(all, holdings);
    }
    return devices ? g_steal_pointer(&all) : nullptr;
}

/* "2025-03-01", in UTC. The caller frees it. */
static char *day_of(const struct run *run)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(run->date);
    return date ? g_date_time_format(date, "%F") : g_strdup("");
}

static json_t *holdings_to_json(const struct holdings *holdings)
{
    g_autofree char *label = gpu_label(&holdings->device.gpu);
    g_autofree char *day = day_of(&holdings->device.latest);
    json_t *failures = json_object();
    for (enum outcome outcome = OUTCOME_OK + 1; outcome < OUTCOME_COUNT; outcome++) {
        if (holdings->outcomes[outcome])
            json_object_set_new(failures, outcome_name(outcome),
                                json_integer(holdings->outcomes[outcome]));
    }
    json_t *row = json_pack("{s:s, s:i, s:i, s:i, s:i, s:o}", "label", label, "problems",
                            holdings->problems, "winners", holdings->winners, "stale",
                            holdings->stale, "trials", holdings->trials, "failures", failures);
    json_set_text(row, "name", holdings->device.latest.gpu_name);
    json_set_text(row, "last_tuned", day);
    return row;
}

static void print_json(const GArray *all, const char *folder, struct db_footprint footprint,
                       FILE *out)
{
    json_auto_t *database =
        json_pack("{s:s, s:I}", "mode", footprint.is_shared ? "network" : "local", "bytes",
                  (json_int_t)footprint.bytes);
    json_set_text(database, "path", folder);
    if (footprint.is_shared)
        json_object_set_new(database, "snapshots", json_integer(footprint.snapshots));
    struct json_list list = {.out = out};
    for (guint i = 0; i < all->len; i++) {
        json_t *row = holdings_to_json(&g_array_index(all, struct holdings, i));
        json_object_set(row, "database", database);
        json_list_add(&list, row);
    }
    json_list_end(&list);
}

/* "3 wrong, 1 timeout". The caller frees it. */
static char *failures_to_text(const struct holdings *holdings)
{
    GString *text = g_string_new(nullptr);
    for (enum outcome outcome = OUTCOME_OK + 1; outcome < OUTCOME_COUNT; outcome++) {
        if (holdings->outcomes[outcome])
            g_string_append_printf(text, "%s%d %s", text->len ? ", " : "",
                                   holdings->outcomes[outcome], outcome_name(outcome));
    }
    return g_string_free(text, FALSE);
}

enum { DEVICE, NAME, LAST_TUNED, PROBLEMS, WINNERS, STALE, TRIALS, FAILURES };

static const struct column columns[] = {
    [DEVICE] = {"device", ALIGN_LEFT},         [NAME] = {"name", ALIGN_LEFT},
    [LAST_TUNED] = {"last tuned", ALIGN_LEFT}, [PROBLEMS] = {"problems", ALIGN_RIGHT},
    [WINNERS] = {"winners", ALIGN_RIGHT},      [STALE] = {"stale", ALIGN_RIGHT},
    [TRIALS] = {"trials", ALIGN_RIGHT},        [FAILURES] = {"failures", ALIGN_LEFT},
};

static void add_row(struct table *table, const struct holdings *holdings)
{
    g_autofree char *label = gpu_label(&holdings->device.gpu);
    g_autofree char *day = day_of(&holdings->device.latest);
    g_autofree char *failures = failures_to_text(holdings);
    table_add_row(table);
    table_set(table, DEVICE, "%s", label);
    table_set(table, NAME, "%s", holdings->device.latest.gpu_name);
    table_set(table, LAST_TUNED, "%s", day);
    table_set(table, PROBLEMS, "%d", holdings->problems);
    table_set(table, WINNERS, "%d", holdings->winners);
    table_set(table, STALE, "%d", holdings->stale);
    table_set(table, TRIALS, "%d", holdings->trials);
    table_set(table, FAILURES, "%s", *failures ? failures : "none");
}

static void print_table(const GArray *all, const char *folder, struct db_footprint footprint,
                        FILE *out)
{
    fprintf(out, "%s: %.1f MB", folder, (double)footprint.bytes / 1e6);
    if (footprint.is_shared)
        fprintf(out, ", network mode, %d snapshot%s", footprint.snapshots,
                footprint.snapshots == 1 ? "" : "s");
    fputs(all->len ? "\n\n" : ", no results\n", out);
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < all->len; i++)
        add_row(table, &g_array_index(all, struct holdings, i));
    table_print(table, out);
    table_free(table);
}

bool inventory_print(struct db *db, const char *folder, bool as_json, FILE *out,
                     struct tt_error *error)
{
    struct db_footprint footprint;
    g_autoptr(GArray) all = db_footprint(db, &footprint, error) ? count_all(db, error) : nullptr;
    if (all)
        (as_json ? print_json : print_table)(all, folder, footprint, out);
    return all != nullptr;
}
