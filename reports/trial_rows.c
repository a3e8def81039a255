#include "reports/trial_rows.h"

/* Correct before failed, current before stale, and then by time, with the untimed last. */
static int compare_rows(gconstpointer first, gconstpointer second)
{
    const struct row *a = first, *b = second;
    if (a->outcome != b->outcome)
        return (int)a->outcome - (int)b->outcome;
    if (a->stale != b->stale)
        return a->stale - b->stale;
    if (a->time.us == 0 || b->time.us == 0)
        return (a->time.us == 0) - (b->time.us == 0);
    return (a->time.us > b->time.us) - (a->time.us < b->time.us);
}

/* Whether the winner's own row already stands for this trial. */
static bool is_winning_trial(const struct db_entry *entry, const struct trial *trial)
{
    return entry->has_winner && trial->run == entry->winner.run && trial->outcome == OUTCOME_OK &&
           config_equal(&trial->config, &entry->winner.config);
}

GArray *trial_rows(struct db *db, const struct db_device *device, const struct db_entry *entry,
                   bool all, struct tt_error *error)
{
    g_autoptr(GArray) trials = db_trials(db, &entry->key, error);
    if (!trials)
        return nullptr;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    g_autoptr(GHashTable) seen = g_hash_table_new(config_hash, config_equal);
    g_hash_table_add(seen, (gpointer)&entry->winner.config);
    struct run run = {};
    for (guint i = trials->len; i-- > 0;) {
        struct trial *trial = &g_array_index(trials, struct trial, i);
        const bool is_latest = g_hash_table_add(seen, &trial->config);
        if (all ? is_winning_trial(entry, trial) : !is_latest || trial->outcome != OUTCOME_OK)
            continue;
        if (run.id != trial->run && !db_run(db, trial->run, &run, error))
            return nullptr;
        struct row row = row_of_trial(&entry->key, trial);
        row.stale = run_is_stale(&run, device->latest.driver);
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_rows);
    return g_steal_pointer(&rows);
}
