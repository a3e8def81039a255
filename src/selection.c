#include "src/selection.h"

#include "search/nearest.h"
#include "src/device_choice.h"

#include <math.h>

static bool select_named(struct selection *selection, const struct invocation *call,
                         struct tt_error *error)
{
    selection->entries = g_array_new(FALSE, FALSE, sizeof(struct db_entry));
    for (size_t i = 0; i < workload_count(call->workload); i++) {
        const struct db_key key = {selection->device.gpu, workload_item(call->workload, i)->problem,
                                   call->timing};
        struct db_entry entry;
        if (!db_entry(selection->db, &key, &entry, error))
            return false;
        g_array_append_val(selection->entries, entry);
    }
    return true;
}

static bool agrees_with_options(const struct db_key *key, const struct invocation *call)
{
    const struct problem_draft *options = &call->problem_options;
    if (call->timing_given && key->timing != call->timing)
        return false;
    struct tt_problem wanted = options->values;
    if (options->any_fp8 && tt_dtype_is_fnuz(key->problem.dtype[TT_A]))
        problem_make_fnuz(&wanted);
    return (problem_differences(&key->problem, &wanted) & options->given) == 0;
}

static bool select_all(struct selection *selection, const struct invocation *call,
                       struct tt_error *error)
{
    GArray *entries = selection->entries = db_entries(selection->db, &selection->device.gpu, error);
    if (!entries)
        return false;
    guint kept = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct db_entry entry = g_array_index(entries, struct db_entry, i);
        if (agrees_with_options(&entry.key, call))
            g_array_index(entries, struct db_entry, kept++) = entry;
    }
    g_array_set_size(entries, kept);
    return true;
}

bool selection_open(struct selection *selection, const struct invocation *call,
                    struct tt_error *error)
{
    *selection = (struct selection){.db = db_open(call->db, DB_READ, error)};
    if (!selection->db || !device_choose(selection->db, call->device, &selection->device, error))
        return false;
    const struct target *target = target_find(selection->device.gpu.target, NULL);
    if (target)
        workload_settle_fp8(call->workload, target);
    return workload_count(call->workload) > 0 ? select_named(selection, call, error)
                                              : select_all(selection, call, error);
}

void selection_clear(struct selection *selection)
{
    g_clear_pointer(&selection->entries, g_array_unref);
    g_clear_pointer(&selection->db, db_close);
}

/* The differences that a user would have typed: not the defaults that follow from other fields. */
static uint32_t typed_differences(const struct tt_problem *a, const struct tt_problem *b)
{
    const uint32_t always_typed = FIELDS_SHAPE | FIELD_BIT(FIELD_DTYPE) | FIELD_BIT(FIELD_LAYOUT);
    return problem_differences(a, b) &
           (always_typed | problem_unusual_fields(a) | problem_unusual_fields(b));
}

/* The number of sizes that differ, and a fraction for how far apart they are. */
static double shape_distance(const struct tt_problem *a, const struct tt_problem *b)
{
    const double octaves =
        octaves_apart(a->m, b->m) + octaves_apart(a->n, b->n) + octaves_apart(a->k, b->k);
    return (a->m != b->m) + (a->n != b->n) + (a->k != b->k) + octaves / (1 + octaves);
}

/* The key that differs from `wanted` in the fewest fields, and then by the least; or NULL. */
static const struct db_key *closest_key(const GArray *keys, const struct db_key *wanted)
{
    const struct db_key *closest = NULL;
    double least = INFINITY;
    for (guint i = 0; i < keys->len; i++) {
        const struct db_key *key = &g_array_index(keys, struct db_key, i);
        double distance = shape_distance(&key->problem, &wanted->problem);
        if (distance >= least)
            continue; /* spares the slow comparison of the other fields */
        const uint32_t others = typed_differences(&key->problem, &wanted->problem) & ~FIELDS_SHAPE;
        distance += __builtin_popcount(others) + (key->timing != wanted->timing);
        if (distance < least) {
            least = distance;
            closest = key;
        }
    }
    return closest;
}

/* Appends "name=value" for the fields in which `key` differs from `other`. */
static void append_differences(GString *text, const struct db_key *key, const struct db_key *other)
{
    const uint32_t fields = typed_differences(&key->problem, &other->problem);
    g_autofree char *words = problem_fields_to_text(&key->problem, fields);
    g_string_append(text, words);
    if (key->timing != other->timing)
        g_string_append_printf(text, "%stiming=%s", fields ? " " : "", timing_name(key->timing));
}

static bool explain_untuned(GString *text, const struct selection *selection,
                            const struct db_key *wanted, struct tt_error *error)
{
    g_autoptr(GArray) tuned = db_tuned_keys(selection->db, &selection->device.gpu, error);
    if (!tuned)
        return false;
    g_string_append_printf(text, " is not tuned on %s", selection->device.latest.gpu_name);
    const struct db_key *closest = closest_key(tuned, wanted);
    if (closest) {
        g_string_append(text, ": the closest tuned problem has ");
        append_differences(text, closest, wanted);
        g_string_append(text, " instead of ");
        append_differences(text, wanted, closest);
    }
    g_string_append(text, "; run 'tiletune tune'");
    return true;
}

static bool fail_without_winner(const struct selection *selection, const struct db_entry *entry,
                                guint others, struct tt_error *error)
{
    g_autofree char *problem = problem_to_text(&entry->key.problem);
    g_autoptr(GString) text = g_string_new(problem);
    if (entry->trials > 0)
        g_string_append(text, " has trials but no winner; see 'tiletune query --trials'");
    else if (!explain_untuned(text, selection, &entry->key, error))
        return false;
    if (others > 0)
        g_string_append_printf(text, " (and %u more without a winner)", others);
    return tt_fail(error, TT_NEGATIVE, "%s", text->str);
}

bool selection_require_winners(const struct selection *selection, const struct invocation *call,
                               struct tt_error *error)
{
    const struct db_entry *first_missing = NULL;
    guint missing = 0;
    for (guint i = 0; i < selection->entries->len; i++) {
        const struct db_entry *entry = &g_array_index(selection->entries, struct db_entry, i);
        if (!entry->has_winner && missing++ == 0)
            first_missing = entry;
    }
    if (first_missing && workload_count(call->workload) > 0)
        return fail_without_winner(selection, first_missing, missing - 1, error);
    if (missing < selection->entries->len)
        return true;
    const bool narrowed = call->timing_given || call->problem_options.given;
    return tt_fail(error, TT_NEGATIVE, "no winner%s is stored for %s; run 'tiletune tune'",
                   narrowed ? " with these options" : "", selection->device.latest.gpu_name);
}
