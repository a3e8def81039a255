/* Every trial, in the T4 results format of autotuning research (schema 1.0.0). */
#include "kernels/problem_fields.h"
#include "reports/export/export.h"
#include "reports/export/listing.h"
#include "reports/json.h"

static const char *invalidity_of(enum outcome outcome)
{
    switch (outcome) {
    case OUTCOME_OK:
        return "correct";
    case OUTCOME_NOT_BUILT:
        return "compile";
    case OUTCOME_FAULT:
        return "runtime";
    case OUTCOME_TIMEOUT:
        return "timeout";
    default:
        return "correctness";
    }
}

/* Of a trial's samples only the median is stored, so that is its one run time. */
static json_t *trial_to_json(const struct trial *trial, const struct run *run,
                             const struct db_key *key)
{
    const bool correct = trial->outcome == OUTCOME_OK;
    const double ms = trial->time.us / 1000;
    json_t *result = json_pack(
        "{s:o,s:o,s:s,s:i,s:o,s:[s]}", "configuration", config_to_json(&trial->config), "times",
        correct ? json_pack("{s:[f]}", "runtimes", ms) : json_object(), "invalidity",
        invalidity_of(trial->outcome), "correctness", correct, "measurements",
        correct ? json_pack("[{s:s,s:f,s:s}]", "name", "time", "value", ms, "unit", "ms")
                : json_array(),
        "objectives", "time");
    g_autofree char *date = run_date_text(run);
    json_set_text(result, "timestamp", date);
    /* T4 has no place for these, but allows more members. */
    json_object_set_new(result, "problem", problem_to_json(&key->problem));
    json_set_text(result, "timing", timing_name(key->timing));
    json_set_text(result, "reason", trial->reason);
    return result;
}

static bool add_trials(struct listing *listing, struct db *db, const struct db_key *key,
                       struct tt_error *error)
{
    g_autoptr(GArray) trials = db_trials(db, key, error);
    struct run run = {};
    for (guint i = 0; trials && i < trials->len; i++) {
        const struct trial *trial = &g_array_index(trials, struct trial, i);
        if (trial->run != run.id && !db_run(db, trial->run, &run, error))
            return false;
        listing_add(listing, trial_to_json(trial, &run, key));
    }
    return trials != nullptr;
}

static bool write_results(const struct export_request *request, GString *out,
                          struct tt_error *error)
{
    json_t *head = json_pack("{s:s,s:{s:s,s:s,s:o}}", "schema_version", "1.0.0", "metadata",
                             "timeunit", "milliseconds", "source",
                             request->device->gpu.simulated ? "estimated" : "measured", "device",
                             device_to_json(request->device));
    struct listing listing = listing_begin(out, head, "results");
    for (guint i = 0; i < request->entries->len; i++) {
        const struct db_entry *entry = &g_array_index(request->entries, struct db_entry, i);
        if (!add_trials(&listing, request->db, &entry->key, error))
            return false;
    }
    listing_end(&listing);
    return true;
}

const struct export_format export_t4 = {.write = write_results};
