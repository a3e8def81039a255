#include "search/measure/race.h"

#include "kernels/runtime/integers.h"
#include "search/model.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_ROUNDS = 11 };

static const struct rules {
    double sample_us;  /* a sample aims at this much work, judging by the floor */
    int most_launches; /* in a sample, unless the rotation has more sets */
    int sure_rounds;   /* that every entrant gets */
    int rounds;
    double close; /* after those, it goes on while within this factor of the best */
} rules_of[] = {
    [RACE_HEAT] = {400, 96, 1, 3, 1.06},
    [RACE_FINAL] = {2500, 512, 3, MAX_ROUNDS, 1.025},
};

/* Under full load the power limit pulls the clocks down, and they swing for about three seconds. */
enum { SETTLE_US = 3000000, RESETTLE_US = 60000, STAYS_SETTLED_US = 500000 };

struct lane {
    const struct runner *runner;
    struct device_graph *graph;
    double samples[MAX_ROUNDS];
    int sample_count;
    struct duration time;
    bool stopped;
};

struct heat {
    const struct rig *rig;
    const struct rotation *rotation;
    const struct rules *rules;
    enum timing timing;
    int launches;
    struct lane lanes[RACE_MAX_ENTRANTS];
    int count;
};

static int compare_doubles(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double quantile(const double *sorted, int count, double fraction)
{
    const double place = fraction * (count - 1);
    const int below = (int)place, above = MIN(below + 1, count - 1);
    return sorted[below] + (place - below) * (sorted[above] - sorted[below]);
}

struct duration race_summarise(double *samples, int count)
{
    qsort(samples, count, sizeof *samples, compare_doubles);
    const double median = quantile(samples, count, 0.5);
    return (struct duration){
        median, (quantile(samples, count, 0.75) - quantile(samples, count, 0.25)) / median};
}

static int launches_per_sample(const struct heat *heat, enum race_kind kind)
{
    enum { LAUNCH_US = 2 };
    const double each_us =
        LAUNCH_US + model_floor_us(&heat->rig->device->info.gpu, &heat->rig->problem);
    const int launches =
        (int)CLAMP(ceil(heat->rules->sample_us / each_us), 1, heat->rules->most_launches);
    return kind == RACE_FINAL ? MAX(launches, heat->rotation->sets) : launches;
}

static struct device_graph *record(const struct heat *heat, const struct runner *runner)
{
    static const uint64_t nothing[SWEEP_WORDS] = {0};
    struct device *device = heat->rig->device;
    device->ops->begin_graph(device);
    for (int i = 0; i < heat->launches; i++) {
        rotation_launch(heat->rotation, heat->rig, runner, heat->timing == TIMING_HOT ? 0 : i);
        if (heat->timing == TIMING_SEPARATED)
            rig_check(heat->rig, CHECK_SWEEP, 0, nothing, SWEEP_WORDS);
    }
    return device->ops->end_graph(device);
}

/* The untimed work before a sample also keeps the GPU busy while the host queues the sample. */
static void queue_sample(const struct heat *heat, int index)
{
    struct device *device = heat->rig->device;
    const struct lane *lane = &heat->lanes[index];
    if (heat->timing == TIMING_HOT)
        device->ops->replay(device, lane->graph);
    else
        rotation_flush_cache(heat->rotation, heat->rig);
    device->ops->mark(device, 2 * index);
    device->ops->replay(device, lane->graph);
    device->ops->mark(device, 2 * index + 1);
}

/* Gives each running lane a turn, starting with a different one in each round. */
static bool run_round(const struct heat *heat, int round, struct tt_error *error)
{
    enum { SLOWEST_OVER_FLOOR = 1000 };
    const struct rig *rig = heat->rig;
    const double floor_s = 1e-6 * model_floor_us(&rig->device->info.gpu, &rig->problem);
    rig_start_watch(rig, SLOWEST_OVER_FLOOR * floor_s * heat->launches * heat->count);
    for (int i = 0; i < heat->count; i++) {
        const int index = (i + round) % heat->count;
        if (!heat->lanes[index].stopped)
            queue_sample(heat, index);
    }
    const bool finished = device_finish(rig->device, error);
    rig_stop_watch();
    return finished;
}

static void collect_samples(struct heat *heat)
{
    struct device *device = heat->rig->device;
    for (int i = 0; i < heat->count; i++) {
        struct lane *lane = &heat->lanes[i];
        if (lane->stopped)
            continue;
        lane->samples[lane->sample_count++] =
            device->ops->elapsed_us(device, 2 * i, 2 * i + 1) / heat->launches;
        lane->time = race_summarise(lane->samples, lane->sample_count);
    }
}

static bool is_ours(const struct lane *lane)
{
    return lane->runner->entrant.vendor_candidate == ENTRANT_OURS;
}

/* Ours and the vendor's are judged apart, so that the best of each runs to the end. */
static void stop_stragglers(struct heat *heat)
{
    double best[2] = {INFINITY, INFINITY};
    for (const struct lane *lane = heat->lanes; lane < heat->lanes + heat->count; lane++) {
        if (!lane->stopped)
            best[is_ours(lane)] = fmin(best[is_ours(lane)], lane->time.us);
    }
    for (struct lane *lane = heat->lanes + 1; lane < heat->lanes + heat->count; lane++)
        lane->stopped |= lane->time.us > heat->rules->close * best[is_ours(lane)];
}

/* Runs untimed rounds, at least one, for the given time. */
static bool warm_up(const struct heat *heat, int64_t microseconds, struct tt_error *error)
{
    const int64_t end = g_get_monotonic_time() + microseconds;
    do {
        if (!run_round(heat, 0, error))
            return false;
    } while (g_get_monotonic_time() < end);
    return true;
}

static bool run_rounds(struct heat *heat, struct tt_error *error)
{
    for (int round = 0; round < heat->rules->rounds; round++) {
        if (round >= heat->rules->sure_rounds)
            stop_stragglers(heat);
        if (!run_round(heat, round, error))
            return false;
        collect_samples(heat);
    }
    return device_finish(heat->rig->device, error);
}

bool race(struct track *track, const struct rig *rig, enum race_kind kind, enum timing timing,
          const struct runner *runners, int count, struct race_result *result,
          struct tt_error *error)
{
    struct device *device = rig->device;
    if (!rotation_prepare(&track->rotation, rig, error))
        return false;
    struct heat heat = {rig, &track->rotation, &rules_of[kind], timing, .count = count};
    heat.launches = launches_per_sample(&heat, kind);
    for (int i = 0; i < count; i++)
        heat.lanes[i] = (struct lane){.runner = &runners[i], .graph = record(&heat, &runners[i])};

    const bool settles =
        kind == RACE_FINAL && model_draws_full_power(&device->info.gpu, &rig->problem);
    const bool settled =
        track->loaded_until && g_get_monotonic_time() < track->loaded_until + STAYS_SETTLED_US;
    const int64_t settle_us = settled ? RESETTLE_US : SETTLE_US;
    const bool finished =
        warm_up(&heat, settles ? settle_us : 0, error) && run_rounds(&heat, error);
    track->loaded_until = settles ? g_get_monotonic_time() : 0;

    for (int i = 0; i < count; i++) {
        result->times[i] = heat.lanes[i].time;
        device->ops->free_graph(device, heat.lanes[i].graph);
    }
    result->rotation_bytes =
        rotation_bytes(rig, timing == TIMING_HOT ? 1 : MIN(heat.launches, track->rotation.sets));
    return finished;
}
