#include "search/campaign.h"

#include "kernels/version.h"
#include "search/model.h"

enum {
    MOST_SEARCHERS = 6,
    WAVE = 64, /* problems between two series of postponed finals */
    LEAST_BATCH = 8,
};

struct task {
    size_t index;
    double intensity;
    struct tuning *postponed;
};

struct running {
    struct campaign *campaign;
    GMutex mutex;
    struct tt_error fatal; /* the first failure of the environment, which stops all */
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

static bool has_stopped(struct running *running)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->mutex);
    return running->fatal.status != TT_OK;
}

static void conclude(struct running *running, size_t index, const struct tt_error *failure)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->mutex);
    if (!failure || failure->status != TT_ENVIRONMENT)
        running->campaign->report(running->campaign->data, index, failure);
    else if (running->fatal.status == TT_OK)
        running->fatal = *failure;
}

static void decide(struct running *running, size_t index, struct tuning *tuning)
{
    struct tt_error error = {0};
    if (!has_stopped(running))
        conclude(running, index, tuning_decide(tuning, &error) ? NULL : &error);
    tuning_free(tuning);
}

static void search_one(gpointer job, gpointer data)
{
    struct task *task = job;
    struct running *running = data;
    const struct tuner *tuner = &running->campaign->tuner;
    const struct tt_problem *problem = &running->campaign->problems[task->index];
    if (has_stopped(running))
        return;
    struct tt_error error = {0};
    struct tuning *tuning = tuning_search(tuner, problem, &error);
    if (!tuning)
        conclude(running, task->index, &error);
    else if (model_draws_full_power(&lab_device(tuner->lab)->gpu, problem))
        task->postponed = tuning;
    else
        decide(running, task->index, tuning);
}

static void run_wave(struct running *running, struct task *tasks, size_t count)
{
    struct tuner *tuner = &running->campaign->tuner;
    const int searchers = (int)MIN(count, MOST_SEARCHERS);
    /* Small batches steer best, but a lone search must fill the cores by itself. */
    tuner->batch = CLAMP(lab_options(tuner->lab)->jobs / searchers, LEAST_BATCH, 2 * LEAST_BATCH);
    if (tuner->effort == EFFORT_QUICK)
        tuner->batch = LEAST_BATCH;
    GThreadPool *pool = g_thread_pool_new(search_one, running, searchers, FALSE, NULL);
    for (size_t i = 0; i < count; i++)
        g_thread_pool_push(pool, &tasks[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    for (size_t i = count; i-- > 0;) {
        if (tasks[i].postponed)
            decide(running, tasks[i].index, tasks[i].postponed);
    }
}

static gint compare_tasks(gconstpointer a, gconstpointer b)
{
    const struct task *x = a, *y = b;
    return (x->intensity > y->intensity) - (x->intensity < y->intensity);
}

/* Reports the problems that are already done, and lists the others from light to heavy. */
static bool list_tasks(struct running *running, GArray *tasks, struct tt_error *error)
{
    const struct campaign *campaign = running->campaign;
    for (size_t i = 0; i < campaign->count; i++) {
        const struct tt_problem *problem = &campaign->problems[i];
        const struct task task = {
            .index = i, .intensity = tt_problem_flops(problem) / tt_problem_bytes(problem)};
        bool needed = false;
        if (!tuning_is_needed(&campaign->tuner, problem, &needed, error))
            return false;
        if (needed)
            g_array_append_val(tasks, task);
        else
            conclude(running, i, NULL);
    }
    g_array_sort(tasks, compare_tasks);
    return true;
}

bool campaign_run(struct campaign *campaign, struct tt_error *error)
{
    campaign->tuner.run = describe_run(lab_device(campaign->tuner.lab));
    struct running running = {.campaign = campaign};
    g_mutex_init(&running.mutex);
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct task));
    list_tasks(&running, tasks, &running.fatal);
    for (guint first = 0; first < tasks->len && !has_stopped(&running); first += WAVE)
        run_wave(&running, &g_array_index(tasks, struct task, first),
                 MIN(WAVE, tasks->len - first));
    g_mutex_clear(&running.mutex);
    return running.fatal.status == TT_OK ||
           tt_fail(error, running.fatal.status, "%s", running.fatal.message);
}
