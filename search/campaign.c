#include "search/campaign.h"

#include "kernels/runtime/integers.h"
#include "kernels/version.h"
#include "search/agenda.h"
#include "search/final.h"
#include "search/halt.h"
#include "search/model.h"
#include "search/parallel.h"
#include "search/strategy.h"

enum { MOST_SEARCHERS = 6 };

struct running {
    struct campaign *campaign;
    GMutex mutex; /* guards all of this and of the stations */
    GCond changed;
    struct agenda agenda;
    int losses;
};

struct visit {
    struct task *task;
    struct tuning *tuning;
};

/* One GPU. */
struct station {
    struct running *running;
    struct tuner tuner;
    GArray *postponed; /* of struct visit */
    int64_t visits;
    bool lost;
};

static struct run describe_run(const struct device_info *device)
{
    struct run run = {
        .id = (uint64_t)g_random_int() << 32 | g_random_int() | 1,
        .date = g_get_real_time() / G_USEC_PER_SEC,
        .power_limit_w = device->power_limit_w,
    };
    g_strlcpy(run.gpu_name, device->name, sizeof run.gpu_name);
    g_strlcpy(run.gpu_uuid, device->uuid, sizeof run.gpu_uuid);
    g_strlcpy(run.generator, version_generator(), sizeof run.generator);
    g_strlcpy(run.llvm, version_llvm(), sizeof run.llvm);
    g_strlcpy(run.driver, device->driver, sizeof run.driver);
    return run;
}

static void report(const struct station *station, size_t index, const struct tt_error *failure)
{
    station->running->campaign->report(station->tuner.data, &station->tuner, index, failure);
}

static void abandon(struct campaign *campaign, const struct tt_error *failure)
{
    if (campaign->failure.status == TT_OK)
        campaign->failure = *failure;
    halt_now();
}

static void retire(struct station *station, const struct tt_error *failure)
{
    struct running *running = station->running;
    if (station->lost)
        return;
    station->lost = true;
    running->losses++;
    if (running->agenda.gpus == 1) {
        running->campaign->failure = *failure;
        return;
    }
    running->agenda.gpus--;
    g_printerr("%s; going on without it\n", failure->message);
}

/* A task goes back on the agenda unless the failure is its own. */
static void note_failure(struct station *station, struct task *task, const struct tt_error *failure)
{
    struct running *running = station->running;
    const bool gpu_lost = failure->status == TT_ENVIRONMENT && lab_is_lost(station->tuner.lab);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->mutex);
    task->state = TASK_WAITING;
    if (gpu_lost) {
        retire(station, failure);
    } else if (failure->status == TT_ENVIRONMENT) {
        abandon(running->campaign, failure);
    } else if (failure->status != TT_HALTED) {
        task->state = TASK_CLOSED;
        report(station, task->index, failure);
    }
    g_cond_broadcast(&running->changed);
}

static void decide(struct station *station, struct visit visit)
{
    struct running *running = station->running;
    struct tt_error error = {};
    if (tuning_decide(visit.tuning, &error)) {
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->mutex);
        agenda_note_final(visit.task, tuning_standing(visit.tuning));
        if (visit.task->state == TASK_CLOSED)
            report(station, visit.task->index, nullptr);
        g_cond_broadcast(&running->changed);
    } else {
        note_failure(station, visit.task, &error);
    }
    tuning_free(visit.tuning);
}

static void search(struct station *station, struct task *task, struct stint stint)
{
    struct running *running = station->running;
    const struct tt_problem *problem = &running->campaign->goals[task->index].problem;
    struct tt_error error = {};
    const struct visit visit = {task, tuning_search(&station->tuner, problem, stint, &error)};
    if (!visit.tuning) {
        note_failure(station, task, &error);
        return;
    }
    const bool deciding = tuning_awaits_final(visit.tuning);
    g_mutex_lock(&running->mutex);
    agenda_note_search(&running->agenda, task, tuning_standing(visit.tuning), deciding);
    if (deciding && task->heavy)
        g_array_append_val(station->postponed, visit);
    g_cond_broadcast(&running->changed);
    g_mutex_unlock(&running->mutex);
    if (!deciding)
        tuning_free(visit.tuning);
    else if (!task->heavy)
        decide(station, visit);
}

/* Null when the wave is over. A search that is under way may yet bring its task back. */
static struct task *take(struct station *station, struct stint *stint)
{
    struct running *running = station->running;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->mutex);
    while (!station->lost && station->postponed->len < FINAL_WAVE && halt_check(nullptr)) {
        struct task *task = agenda_take(&running->agenda, clock_seconds(), stint);
        station->visits += task != nullptr;
        if (task || !agenda_expects_more(&running->agenda))
            return task;
        g_cond_wait(&running->changed, &running->mutex);
    }
    return nullptr;
}

static void run_searcher([[maybe_unused]] size_t number, void *station)
{
    struct stint stint;
    for (struct task *task; (task = take(station, &stint));)
        search(station, task, stint);
}

/* Shares the open tasks among the GPUs. Returns the number of searchers for the next wave. */
static int staff(struct station *station)
{
    struct running *running = station->running;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->mutex);
    const struct agenda *agenda = &running->agenda;
    const int64_t open = agenda->tasks->len - (int64_t)agenda_count(agenda, TASK_CLOSED);
    const int searchers = (int)CLAMP(tt_ceil_div(open, agenda->gpus), 1, MOST_SEARCHERS);
    /* A lone search must fill the cores by itself. */
    const int most = station->tuner.effort == EFFORT_QUICK ? STRATEGY_BATCH : 2 * STRATEGY_BATCH;
    station->tuner.batch = CLAMP(agenda->jobs / agenda->gpus / searchers, STRATEGY_BATCH, most);
    return searchers;
}

static void run_station(size_t number, void *stations)
{
    struct station *station = &((struct station *)stations)[number];
    for (int64_t before = -1; station->visits > before;) {
        before = station->visits;
        parallel_for(staff(station), run_searcher, station);
        /* The heaviest come first, since their load settles the clocks best. */
        for (guint i = station->postponed->len; i-- > 0;)
            decide(station, g_array_index(station->postponed, struct visit, i));
        g_array_set_size(station->postponed, 0);
    }
}

static bool can_tune(const struct tuner *tuner, const struct tt_problem *problem,
                     struct tt_error *error)
{
    const struct target *target = lab_target(tuner->lab);
    return plan_supports(target, problem, error) &&
           (!tuner->consumer || consumer_takes(tuner->consumer, target, problem, error));
}

/* Reports the goals that need no work, and lists the others. */
static void list_tasks(const struct station *station, GArray *tasks)
{
    struct campaign *campaign = station->running->campaign;
    const struct lab *lab = station->tuner.lab;
    const struct gpu *gpu = &lab_device(lab)->gpu;
    for (size_t i = 0; i < campaign->count; i++) {
        const struct tt_problem *problem = &campaign->goals[i].problem;
        struct task task = {.index = i, .weight = campaign->goals[i].weight};
        struct tt_error error = {};
        if (!tuning_look_up(&station->tuner, problem, &task.standing, &error)) {
            abandon(campaign, &error);
            return;
        }
        if (task.standing.finished || !can_tune(&station->tuner, problem, &error)) {
            report(station, i, task.standing.finished ? nullptr : &error);
            continue;
        }
        task.floor_us = model_floor_us(gpu, problem);
        task.intensity = tt_problem_flops(problem) / tt_problem_bytes(problem);
        task.heavy = final_is_heavy(lab, problem);
        g_array_append_val(tasks, task);
    }
}

static void report_unfinished(const struct station *station, const GArray *tasks)
{
    struct tt_error reason = {TT_HALTED, "the budget ran out"};
    halt_check(&reason);
    for (guint i = 0; i < tasks->len; i++) {
        const struct task *task = &g_array_index(tasks, struct task, i);
        if (task->state != TASK_CLOSED)
            report(station, task->index, &reason);
    }
}

static void run_stations(struct running *running, struct station *stations)
{
    const struct campaign *campaign = running->campaign;
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct task));
    running->agenda = (struct agenda){.tasks = tasks,
                                      .deadline = campaign->deadline,
                                      .gpus = (int)campaign->labs->len,
                                      .jobs = campaign->jobs,
                                      .answers_first = campaign->tuner.effort > EFFORT_DEFAULT};
    list_tasks(stations, tasks);
    agenda_begin(&running->agenda, clock_seconds());
    /* A lost GPU may hand its tasks back after the others have gone home. */
    for (int before = -1; running->losses > before;) {
        before = running->losses;
        parallel_for(campaign->labs->len, run_station, stations);
    }
    report_unfinished(stations, tasks);
}

static void run_campaign(size_t number, void *campaigns)
{
    struct campaign *campaign = &((struct campaign *)campaigns)[number];
    const GPtrArray *labs = campaign->labs;
    struct running running = {.campaign = campaign};
    g_mutex_init(&running.mutex);
    g_cond_init(&running.changed);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree struct station *stations = g_new(struct station, labs->len);
    for (guint i = 0; i < labs->len; i++) {
        stations[i] =
            (struct station){.running = &running,
                             .tuner = campaign->tuner,
                             .postponed = g_array_new(FALSE, FALSE, sizeof(struct visit))};
        struct tuner *tuner = &stations[i].tuner;
        tuner->lab = labs->pdata[i];
        tuner->run = describe_run(lab_device(tuner->lab));
        tuner->own_runs = g_array_append_val(runs, tuner->run.id);
    }
    run_stations(&running, stations);
    for (guint i = 0; i < labs->len; i++)
        g_array_unref(stations[i].postponed);
    g_cond_clear(&running.changed);
    g_mutex_clear(&running.mutex);
}

bool campaigns_run(struct campaign *campaigns, size_t count, struct tt_error *error)
{
    parallel_for(count, run_campaign, campaigns);
    for (size_t i = 0; i < count; i++) {
        if (campaigns[i].failure.status != TT_OK)
            return tt_fail(error, TT_ENVIRONMENT, "%s", campaigns[i].failure.message);
    }
    return true;
}
