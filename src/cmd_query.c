/* tiletune query: shows stored winners and trials. */
#include "kernels/problem_fields.h"
#include "reports/trial_rows.h"
#include "search/nearest.h"
#include "src/commands.h"
#include "src/selection.h"

struct settings {
    int top; /* 0 if it was not given */
    bool trials, nearest;
};

enum { OPTION_TOP = OPTION_FIRST_OWN, OPTION_TRIALS, OPTION_NEAREST };

static bool parse_option(void *context, int key, const char *value, struct tt_error *error)
{
    struct settings *settings = context;
    if (key == OPTION_TRIALS)
        settings->trials = true;
    else if (key == OPTION_NEAREST)
        settings->nearest = true;
    else if (!option_integer("--top", value, 1, INT_MAX, &settings->top, error))
        return false;
    return !(settings->top && settings->trials) ||
           tt_fail(error, TT_BAD_INPUT, "give either --top or --trials");
}

static const struct usage usage = {
    .arguments = "[PROBLEMS]",
    .doc = "Show the best stored config of each problem; with no problem, every winner. Needs no "
           "GPU.\v"
           "Examples:\n"
           "  tiletune query 16x4096x4096\n"
           "  tiletune query 16x4096x4096 --top 5\n"
           "  tiletune query 17x4096x4096 --nearest\n"
           "  tiletune query --dtype f16 --device H100 --json",
    .takes = TAKES_PROBLEMS | TAKES_DB | TAKES_DEVICE | TAKES_TIMING | TAKES_JSON,
    .options =
        (const struct argp_option[]){
            {"top", OPTION_TOP, "N", 0, "Show the N best configs of each problem", 0},
            {"trials", OPTION_TRIALS, nullptr, 0, "Show every trial, with the reasons for failures",
             0},
            {"nearest", OPTION_NEAREST, nullptr, 0,
             "Answer an untuned problem from nearby winners, or else from the cost model", 0},
            {},
        },
    .parse = parse_option,
};

/* Appends the rows that the database has for one problem. */
static bool add_stored_rows(GArray *rows, const struct selection *selection,
                            const struct db_entry *entry, const struct settings *settings,
                            struct tt_error *error)
{
    if (entry->has_winner) {
        const struct row row = row_of_entry(entry, &selection->device);
        g_array_append_val(rows, row);
    }
    if (!settings->trials && !(entry->has_winner && settings->top > 1))
        return true;
    g_autoptr(GArray) others =
        trial_rows(selection->db, &selection->device, entry, settings->trials, error);
    if (!others)
        return false;
    const guint wanted = settings->trials ? others->len : (guint)settings->top - 1;
    g_array_append_vals(rows, others->data, MIN(wanted, others->len));
    return true;
}

/* An answer for a problem without a winner. `all` are the device's entries. */
static struct row guess(const GArray *all, const struct db_device *device, const struct db_key *key)
{
    struct row row = {.problem = key->problem, .timing = key->timing};
    const struct loan loan = nearest_winner(all, key);
    struct tt_error refusal = {};
    if (loan.lender) {
        row.source = SOURCE_NEAREST;
        row.origin = &loan.lender->key;
        row.config = loan.config;
        row.refitted = !config_equal(&loan.config, &loan.lender->winner.config);
        row.time.us = loan.us;
        row.stale = row_of_entry(loan.lender, device).stale;
    } else if (nearest_estimate(key, &row.config, &row.time.us, &refusal)) {
        row.source = SOURCE_ESTIMATED;
    } else {
        g_strlcpy(row.reason, refusal.message, sizeof row.reason);
    }
    return row;
}

/* Gives the rows from `first` on the group. A problem with none gets one that says so. */
static void complete_rows(GArray *rows, guint first, const struct db_entry *entry,
                          const char *group)
{
    if (rows->len == first)
        g_array_append_vals(rows, (struct row[]){row_of_absence(entry)}, 1);
    for (guint i = first; i < rows->len; i++)
        g_array_index(rows, struct row, i).group = group;
}

static bool require_answers(const GArray *rows, struct tt_error *error)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        if (row->source == SOURCE_NONE) {
            g_autofree char *problem = problem_to_text(&row->problem);
            return tt_fail(error, TT_NEGATIVE, "%s: %s", problem, row->reason);
        }
    }
    return true;
}

static bool show(const struct selection *selection, const struct settings *settings,
                 struct tt_error *error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    g_autoptr(GArray) all = nullptr;
    if (settings->nearest && selection->is_named) {
        all = db_entries(selection->db, &selection->device.gpu, error);
        if (!all)
            return false;
    }
    bool found_any = false;
    for (guint i = 0; i < selection->entries->len; i++) {
        const struct db_entry *entry = &g_array_index(selection->entries, struct db_entry, i);
        const guint first = rows->len;
        if (all && !entry->has_winner)
            g_array_append_vals(rows, (struct row[]){guess(all, &selection->device, &entry->key)},
                                1);
        if (!add_stored_rows(rows, selection, entry, settings, error))
            return false;
        found_any |= rows->len > first;
        if (selection->is_named)
            complete_rows(rows, first, entry, selection_group(selection, i));
    }
    if (found_any)
        rows_print(rows, selection->call->json, stdout);
    return all ? require_answers(rows, error) : selection_require_winners(selection, error);
}

bool cmd_query(struct invocation *call, struct tt_error *error)
{
    struct settings settings = {};
    struct selection selection = {};
    const bool done = invocation_parse(call, &usage, &settings, error) &&
                      selection_open(&selection, call, error) && show(&selection, &settings, error);
    selection_clear(&selection);
    return done;
}
