#include "search/measure/race.h"

#include "kernels/runtime/integers.h"
#include "search/model.h"

#include <math.h>

static const struct rules {
    double sample_us;  /* a sample aims at this much work, judging by the floor */
    int most_launches; /* in a sample */
    int sure_rounds;   /* that every entrant gets */
    int rounds;
    double close; /* after those, it goes on while within this factor of the best */
} rules_of[] = {
    [RACE_HEAT] = {400, 96, 2, 4, 1.04},
    [RACE_FINAL] = {1500, 256, 4, SAMPLES_MAX_ROUNDS, 1.015},
};

/* Samples that spread less than this need no further rounds. */
constexpr double steady = 0.002;

/* Under full load the power limit pulls the clocks down, and they swing for about three seconds. */
enum { SETTLE_US = 3000000, RESETTLE_US = 60000, STAYS_SETTLED_US = 500000 };

/* A final goes through the whole rotation in up to this many samples. */
enum { MOST_LAPS = 4 };

struct lane {
    const struct runner *runner;
    struct device_graph *laps[MOST_LAPS];
    bool stopped;
};

struct heat {
    const struct rig *rig;
    const struct rotation *rotation;
    const struct rules *rules;
    enum timing timing;
    int launches, laps;
    struct lane lanes[RACE_MAX_ENTRANTS];
    struct samples samples;
    struct duration *times; /* so far */
};

static void measure_out(struct heat *heat, enum race_kind kind)
{
    const double launch_us = 2;
    const struct rules *rules = heat->rules;
    const double each_us =
        launch_us + model_floor_us(&heat->rig->device->info.gpu, &heat->rig->problem);
    const int sets = kind == RACE_FINAL && heat->timing != TIMING_HOT ? heat->rotation->sets : 1;
    int launches = (int)fmin(ceil(rules->sample_us / each_us), rules->most_launches);
    if (heat->timing != TIMING_HOT && !rotation_outlasts_cache(heat->rotation, heat->rig))
        launches = MIN(launches, heat->rotation->sets);
    heat->launches = MAX(launches, (int)tt_ceil_div(sets, MOST_LAPS));
    heat->laps = (int)tt_ceil_div(sets, heat->launches);
}

static struct device_graph *record(const struct heat *heat, const struct runner *runner, int lap)
{
    static const uint64_t nothing[SWEEP_WORDS] = {};
    struct device *device = heat->rig->device;
    device->ops->begin_graph(device);
    for (int i = 0; i < heat->launches; i++) {
        rotation_launch(heat->rotation, heat->rig, runner,
                        heat->timing == TIMING_HOT ? 0 : lap * heat->launches + i);
        if (heat->timing == TIMING_SEPARATED)
            rig_check(heat->rig, CHECK_SWEEP, 0, nothing, SWEEP_WORDS);
    }
    return device->ops->end_graph(device);
}

/* The untimed work before a sample also keeps the GPU busy while the host queues the sample. */
static void queue_sample(const struct heat *heat, int index, int round)
{
    struct device *device = heat->rig->device;
    struct device_graph *graph = heat->lanes[index].laps[round % heat->laps];
    if (heat->timing == TIMING_HOT)
        device->ops->replay(device, graph);
    else
        rotation_flush_cache(heat->rotation, heat->rig);
    device->ops->mark(device, 2 * index);
    device->ops->replay(device, graph);
    device->ops->mark(device, 2 * index + 1);
}

/* Gives each running lane a turn. The order moves on, and every other round it is reversed. */
static bool run_round(const struct heat *heat, int round, struct tt_error *error)
{
    const int count = heat->samples.lanes;
    rig_start_watch(heat->rig, 2 * heat->launches * count);
    for (int i = 0; i < count; i++) {
        const int index = ((round % 2 ? count - 1 - i : i) + round / 2) % count;
        if (!heat->lanes[index].stopped)
            queue_sample(heat, index, round);
    }
    const bool finished = device_finish(heat->rig->device, error);
    rig_stop_watch();
    return finished;
}

static void collect_samples(struct heat *heat)
{
    struct device *device = heat->rig->device;
    struct samples *samples = &heat->samples;
    for (int i = 0; i < samples->lanes; i++) {
        if (!heat->lanes[i].stopped)
            samples->us[i][samples->counts[i]++] =
                device->ops->elapsed_us(device, 2 * i, 2 * i + 1) / heat->launches;
    }
    samples_summarise(samples, heat->times);
}

static bool is_ours(const struct lane *lane)
{
    return lane->runner->entrant.vendor_candidate == ENTRANT_OURS;
}

/* Ours and the vendor's are judged apart, so that the best of each runs to the end. */
static void stop_stragglers(struct heat *heat)
{
    double best[2] = {INFINITY, INFINITY};
    for (int i = 0; i < heat->samples.lanes; i++) {
        double *of_its_kind = &best[is_ours(&heat->lanes[i])];
        if (!heat->lanes[i].stopped)
            *of_its_kind = fmin(*of_its_kind, heat->times[i].us);
    }
    for (int i = 1; i < heat->samples.lanes; i++)
        heat->lanes[i].stopped |=
            heat->times[i].us > heat->rules->close * best[is_ours(&heat->lanes[i])];
}

static bool is_steady(const struct heat *heat)
{
    for (int i = 0; i < heat->samples.lanes; i++) {
        if (!heat->lanes[i].stopped &&
            (heat->samples.counts[i] < 2 || heat->times[i].spread > steady))
            return false;
    }
    return true;
}

/* Runs every graph once, and goes on until the given time has passed. */
static bool warm_up(const struct heat *heat, int64_t microseconds, struct tt_error *error)
{
    const int64_t end = g_get_monotonic_time() + microseconds;
    for (int round = 0; round < heat->laps || g_get_monotonic_time() < end; round++) {
        if (!run_round(heat, round, error))
            return false;
    }
    return true;
}

static bool run_rounds(struct heat *heat, struct tt_error *error)
{
    for (int round = 0; round < heat->rules->rounds; round++) {
        if (round >= heat->rules->sure_rounds) {
            stop_stragglers(heat);
            if (is_steady(heat))
                break;
        }
        if (!run_round(heat, round, error))
            return false;
        collect_samples(heat);
    }
    return device_finish(heat->rig->device, error);
}

static int64_t time_to_settle(const struct track *track)
{
    const bool settled =
        track->loaded_until && g_get_monotonic_time() < track->loaded_until + STAYS_SETTLED_US;
    return settled ? RESETTLE_US : SETTLE_US;
}

bool race(struct track *track, const struct rig *rig, enum race_kind kind, enum timing timing,
          const struct runner *runners, int count, struct race_result *result,
          struct tt_error *error)
{
    struct device *device = rig->device;
    if (!rotation_prepare(&track->rotation, rig, rig_workspace_bytes(rig, runners, count), error))
        return false;
    struct heat heat = {rig,    &track->rotation,       &rules_of[kind],
                        timing, .samples.lanes = count, .times = result->times};
    measure_out(&heat, kind);
    for (int i = 0; i < count; i++) {
        heat.lanes[i].runner = &runners[i];
        /* A library may load code or allocate on a first launch, which a capture forbids. */
        if (!is_ours(&heat.lanes[i]))
            rotation_launch(&track->rotation, rig, &runners[i], 0);
        for (int lap = 0; lap < heat.laps; lap++)
            heat.lanes[i].laps[lap] = record(&heat, &runners[i], lap);
    }

    const bool settles =
        kind == RACE_FINAL && model_draws_full_power(&device->info.gpu, &rig->problem);
    const bool finished =
        warm_up(&heat, settles ? time_to_settle(track) : 0, error) && run_rounds(&heat, error);
    track->loaded_until = settles ? g_get_monotonic_time() : 0;

    for (int i = 0; i < count; i++) {
        for (int lap = 0; lap < heat.laps; lap++)
            device->ops->free_graph(device, heat.lanes[i].laps[lap]);
    }
    const int sets =
        timing == TIMING_HOT ? 1 : MIN(heat.laps * heat.launches, track->rotation.sets);
    result->rotation_bytes = sets * (int64_t)tt_problem_bytes(&rig->problem);
    return finished;
}
