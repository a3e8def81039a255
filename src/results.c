#include "src/results.h"

#include "reports/means.h"

struct results results_begin(const struct invocation *call, size_t kinds)
{
    const size_t count = kinds * workload_count(call->workload);
    GArray *rows = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct row)), (guint)count);
    return (struct results){call, rows, progress_begin(count)};
}

const struct row *results_keep(struct results *results, size_t index, struct row row)
{
    const struct workload *workload = results->call->workload;
    const struct workload_item *item = workload_item(workload, index % workload_count(workload));
    row.problem = item->problem;
    row.group = item->group;
    row.timing = results->call->timing;
    g_array_index(results->rows, struct row, index) = row;
    return &g_array_index(results->rows, struct row, index);
}

void results_set(struct results *results, size_t index, struct row row)
{
    row = *results_keep(results, index, row);
    g_autofree char *problem = problem_to_text(&row.problem);
    g_autoptr(GString) line = g_string_new(problem);
    if (row.device)
        g_string_append_printf(line, " on %s", row.device);
    if (row.time.us > 0)
        g_string_append_printf(line, ": %.2f us%s", row.time.us,
                               row.source == SOURCE_ESTIMATED ? ", estimated" : "");
    else
        g_string_append_printf(line, ": %s", row.reason);
    if (row_speedup(&row) > 0)
        g_string_append_printf(line, ", %.3f times the vendor's speed%s", row_speedup(&row),
                               row_vendor_is_faster(&row) ? " (the vendor is faster)" : "");
    progress_step(&results->progress, line->str);
}

void results_set_failure(struct results *results, size_t index, const char *reason)
{
    struct row row = {};
    g_strlcpy(row.reason, reason, sizeof row.reason);
    results_set(results, index, row);
}

static bool require_times(const GArray *rows, struct tt_error *error)
{
    const struct row *first = nullptr;
    guint missing = 0;
    for (guint i = rows->len; i-- > 0;) {
        if (g_array_index(rows, struct row, i).time.us == 0) {
            first = &g_array_index(rows, struct row, i);
            missing++;
        }
    }
    if (!first)
        return true;
    g_autofree char *problem = problem_to_text(&first->problem);
    tt_fail(error, TT_NEGATIVE, "%s: %s", problem, first->reason);
    return missing > 1 && tt_error_prefix(error, "%u problems have no result, such as", missing);
}

static GArray *rows_with_times(const GArray *rows)
{
    GArray *timed = g_array_new(FALSE, FALSE, sizeof(struct row));
    for (guint i = 0; i < rows->len; i++) {
        if (g_array_index(rows, struct row, i).time.us > 0)
            g_array_append_val(timed, g_array_index(rows, struct row, i));
    }
    return timed;
}

bool results_end(struct results *results, bool complete, struct tt_error *error)
{
    g_autoptr(GArray) all = g_steal_pointer(&results->rows);
    g_autoptr(GArray) rows = complete ? g_array_ref(all) : rows_with_times(all);
    progress_end(&results->progress);
    if (!complete && rows->len == 0)
        return false;
    rows_print(rows, results->call->json, stdout);
    if (!results->call->json)
        means_print(rows, stdout);
    return complete && require_times(rows, error);
}
