#include "src/selection.h"

#include "src/device_choice.h"
#include "src/untuned.h"

static bool select_named(struct selection *selection, struct tt_error *error)
{
    const struct invocation *call = selection->call;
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

static bool select_all(struct selection *selection, struct tt_error *error)
{
    GArray *entries = selection->entries = db_entries(selection->db, &selection->device.gpu, error);
    if (!entries)
        return false;
    guint kept = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct db_entry entry = g_array_index(entries, struct db_entry, i);
        if (agrees_with_options(&entry.key, selection->call))
            g_array_index(entries, struct db_entry, kept++) = entry;
    }
    g_array_set_size(entries, kept);
    return true;
}

bool selection_open(struct selection *selection, const struct invocation *call,
                    struct tt_error *error)
{
    *selection = (struct selection){call, workload_count(call->workload) > 0,
                                    .db = db_open(call->db, DB_READ, error)};
    if (!selection->db || !device_choose(selection->db, call->device, &selection->device, error))
        return false;
    const struct target *target = target_find(selection->device.gpu.target, nullptr);
    if (target)
        workload_settle_fp8(call->workload, target);
    return selection->is_named ? select_named(selection, error) : select_all(selection, error);
}

void selection_clear(struct selection *selection)
{
    g_clear_pointer(&selection->entries, g_array_unref);
    g_clear_pointer(&selection->db, db_close);
}

const char *selection_group(const struct selection *selection, guint index)
{
    return selection->is_named ? workload_item(selection->call->workload, index)->group : nullptr;
}

static bool fail_without_winner(const struct selection *selection, const struct db_entry *entry,
                                guint others, struct tt_error *error)
{
    g_autofree char *problem = problem_to_text(&entry->key.problem);
    g_autoptr(GString) text = g_string_new(problem);
    if (entry->trials > 0)
        g_string_append(text, " has trials but no winner; see 'tiletune query --trials'");
    else if (!untuned_explain(text, selection->db, &selection->device, &entry->key, error))
        return false;
    if (others > 0)
        g_string_append_printf(text, " (and %u more without a winner)", others);
    return tt_fail(error, TT_NEGATIVE, "%s", text->str);
}

bool selection_require_winners(const struct selection *selection, struct tt_error *error)
{
    const struct db_entry *first_missing = nullptr;
    guint missing = 0;
    for (guint i = 0; i < selection->entries->len; i++) {
        const struct db_entry *entry = &g_array_index(selection->entries, struct db_entry, i);
        if (!entry->has_winner && missing++ == 0)
            first_missing = entry;
    }
    if (first_missing && selection->is_named)
        return fail_without_winner(selection, first_missing, missing - 1, error);
    if (missing < selection->entries->len)
        return true;
    const bool narrowed = selection->call->timing_given || selection->call->problem_options.given;
    return tt_fail(error, TT_NEGATIVE, "no winner%s is stored for %s; run 'tiletune tune'",
                   narrowed ? " with these options" : "", selection->device.latest.gpu_name);
}
