#include "src/tune_run.h"

#include "reports/summary.h"
#include "search/campaign.h"
#include "search/halt.h"
#include "src/results.h"

/* Where one kind of GPU reports to. */
struct reporter {
    struct results *results;
    GMutex *mutex; /* guards the results, which all kinds share */
    size_t first_row;
    char *device; /* Null if there is only one kind */
};

static struct row find_row(const struct tuner *tuner, const struct tt_problem *problem,
                           const struct tt_error *failure)
{
    const struct db_key key = tuning_key(tuner->lab, problem);
    struct db_entry entry = {};
    struct tt_error error = {};
    if ((!failure || failure->status == TT_HALTED) && !db_entry(tuner->db, &key, &entry, &error))
        failure = &error;
    struct row row = {};
    if (entry.has_winner)
        row = row_of_entry(&entry, &(struct db_device){key.gpu, tuner->run});
    if (failure)
        g_strlcpy(row.reason, entry.has_winner ? "unfinished" : failure->message,
                  sizeof row.reason);
    return row;
}

static void report(void *data, const struct tuner *tuner, size_t index,
                   const struct tt_error *failure)
{
    const struct reporter *reporter = data;
    const struct workload *workload = reporter->results->call->workload;
    struct row row = find_row(tuner, &workload_item(workload, index)->problem, failure);
    row.device = reporter->device;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(reporter->mutex);
    if (failure && failure->status == TT_HALTED)
        results_keep(reporter->results, reporter->first_row + index, row);
    else
        results_set(reporter->results, reporter->first_row + index, row);
}

static void show_best(void *data, const struct tt_problem *problem, struct standing standing)
{
    const struct reporter *reporter = data;
    g_autofree char *text = problem_to_text(problem);
    g_autofree char *status =
        g_strdup_printf("%.2f us, best of %d, for %s", standing.best_us, standing.trials, text);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(reporter->mutex);
    progress_status(&reporter->results->progress, status);
}

static struct goal *list_goals(const struct workload *workload)
{
    struct goal *goals = g_new(struct goal, workload_count(workload));
    for (size_t i = 0; i < workload_count(workload); i++) {
        const struct workload_item *item = workload_item(workload, i);
        goals[i] = (struct goal){item->problem, (double)item->weight};
    }
    return goals;
}

static bool run_campaigns(const struct tune_run *run, struct reporter *reporters,
                          struct trial_counts *counts, struct tt_error *error)
{
    const struct fleet *fleet = run->fleet;
    g_autofree struct goal *goals = list_goals(run->call->workload);
    g_autofree struct campaign *campaigns = g_new(struct campaign, fleet->kinds->len);
    for (guint i = 0; i < fleet->kinds->len; i++) {
        const GPtrArray *labs = fleet->kinds->pdata[i];
        campaigns[i] = (struct campaign){
            .tuner = run->tuner,
            .labs = labs,
            .jobs = MAX(builder_jobs(fleet->builder) * (int)labs->len / (int)fleet->labs->len, 1),
            .goals = goals,
            .count = workload_count(run->call->workload),
            .deadline = run->deadline,
            .report = report,
        };
        campaigns[i].tuner.counts = counts;
        campaigns[i].tuner.on_heat = show_best;
        campaigns[i].tuner.data = &reporters[i];
    }
    return campaigns_run(campaigns, fleet->kinds->len, error);
}

static void summarise(const struct tune_run *run, const GArray *rows,
                      const struct trial_counts *counts)
{
    const struct fleet *fleet = run->fleet;
    struct summary summary = {
        .rows = rows,
        .tried = counts->tried,
        .narrowed = tuner_is_narrowed(&run->tuner),
        .seconds = clock_seconds() - run->started,
        .compiling_s = builder_seconds(fleet->builder),
        .verifying_s = fleet_seconds(fleet, JOB_VERIFY),
        .timing_s = fleet_seconds(fleet, JOB_RACE) + fleet_seconds(fleet, JOB_OFFER),
        .jobs = builder_jobs(fleet->builder),
        .gpus = (int)fleet->labs->len,
    };
    for (int i = 0; i < OUTCOME_COUNT; i++)
        summary.failed[i] = counts->failed[i];
    fflush(stdout);
    summary_print(&summary, stderr);
}

static bool require_builds(const struct trial_counts *counts, struct tt_error *error)
{
    return counts->any_built || counts->failed[OUTCOME_NOT_BUILT] == 0 ||
           tt_fail(error, TT_ENVIRONMENT, "no kernel could be built: %s",
                   counts->first_unbuilt.reason);
}

bool tune_run(const struct tune_run *run, struct tt_error *error)
{
    const GPtrArray *kinds = run->fleet->kinds;
    struct results results = results_begin(run->call, kinds->len);
    results.progress.limit_s = run->deadline - clock_seconds();
    g_autoptr(GArray) rows = g_array_ref(results.rows);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autofree struct reporter *reporters = g_new(struct reporter, kinds->len);
    GMutex mutex;
    g_mutex_init(&mutex);
    for (guint i = 0; i < kinds->len; i++) {
        const GPtrArray *labs = kinds->pdata[i];
        g_ptr_array_add(labels, gpu_label(&lab_device(labs->pdata[0])->gpu));
        reporters[i] = (struct reporter){&results, &mutex, i * workload_count(run->call->workload),
                                         kinds->len > 1 ? labels->pdata[i] : nullptr};
    }
    struct trial_counts counts = {};
    const bool complete =
        run_campaigns(run, reporters, &counts, error) && require_builds(&counts, error);
    const bool answered = results_end(&results, complete, error);
    g_mutex_clear(&mutex);
    summarise(run, rows, &counts);
    const struct tt_error *gap = &run->fleet->gap;
    return answered && (gap->status == TT_OK || tt_fail(error, gap->status, "%s", gap->message));
}
