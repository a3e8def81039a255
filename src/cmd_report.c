/* tiletune report: writes one HTML page about stored results. */
#include "reports/html/report.h"
#include "search/model.h"
#include "src/commands.h"
#include "src/output.h"
#include "src/selection.h"

#include <math.h>

static const struct usage usage = {
    .arguments = "[PROBLEMS] -o FILE.html",
    .doc = "Write one self-contained page about the problems, or about all that are stored: speed "
           "against the vendor and the roofline, the search, failures, and each winner's layout. "
           "Needs no GPU.\v"
           "Examples:\n"
           "  tiletune report -o report.html\n"
           "  tiletune report model.csv --timing separated -o report.html",
    .takes = TAKES_PROBLEMS | TAKES_DB | TAKES_DEVICE | TAKES_TIMING | TAKES_OUTPUT,
};

/* With memory that takes no time, the floor is that of arithmetic alone. */
static double peak_flops(struct gpu gpu, const struct tt_problem *problem)
{
    const struct target *target = target_find(gpu.target, nullptr);
    if (!target || gpu.clock_hz <= 0 || !plan_supports(target, problem, nullptr))
        return 0;
    gpu.bytes_per_second = INFINITY;
    return 1e6 * tt_problem_flops(problem) / model_floor_us(&gpu, problem);
}

static bool write_report(const struct selection *selection, struct tt_error *error)
{
    g_autoptr(GArray) problems = g_array_new(FALSE, FALSE, sizeof(struct report_problem));
    bool any_stored = false;
    for (guint i = 0; i < selection->entries->len; i++) {
        const struct db_entry *entry = &g_array_index(selection->entries, struct db_entry, i);
        const struct report_problem problem = {
            .entry = entry,
            .group = selection_group(selection, i),
            .peak_flops = peak_flops(selection->device.gpu, &entry->key.problem),
        };
        g_array_append_val(problems, problem);
        any_stored |= entry->has_winner || entry->trials;
    }
    /* Problems without a winner are news for the page, unless there is nothing else. */
    if (!any_stored)
        return selection_require_winners(selection, error);
    g_autoptr(GString) page = report_make(selection->db, &selection->device, problems, error);
    return page && output_write(selection->call->output, page->str, page->len, error);
}

bool cmd_report(struct invocation *call, struct tt_error *error)
{
    if (!invocation_parse(call, &usage, nullptr, error) ||
        !output_avoids_terminal(call->output, "the page", error))
        return false;
    struct selection selection = {};
    const bool done = selection_open(&selection, call, error) && write_report(&selection, error);
    selection_clear(&selection);
    return done;
}
