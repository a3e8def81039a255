#include "search/completion.h"

#include "kernels/runtime/integers.h"

#include <math.h>

enum { DOUBLE_BUFFER = 2 };

static int least_stages(const struct space *space, const struct config *config)
{
    return plan_least_stages(space->target, config->loader);
}

void completion_modest(const struct space *space, struct config *config)
{
    for (int i = LAYOUT_KNOBS; i < KNOB_COUNT; i++)
        space_suggest(space, config, choice_order[i],
                      choice_order[i] == KNOB_STAGES ? least_stages(space, config) : 0);
}

static int power_of_two_near(double value)
{
    return 1 << lround(log2(fmax(value, 1)));
}

static int count_chiplets(const struct space *space)
{
    const int each = space->target->chiplet_multiprocessors;
    return each ? (int)tt_ceil_div(space->gpu->multiprocessors, each) : 1;
}

int completion_group(const struct space *space, const struct plan *plan,
                     const struct workshare *share)
{
    const double resident = space->gpu->resident_clusters[plan->recipe.cluster] * share->together /
                            (double)count_chiplets(space);
    const int square =
        power_of_two_near(sqrt(resident * plan->recipe.tile_n / plan->recipe.tile_m));
    const int all = 1 << g_bit_storage(share->tiles_m * 2 - 1) >> 1;
    return share->waves == 1 && count_chiplets(space) == 1 ? all : MIN(square, all);
}

/*
 * Enough to keep memory busy in the gap between two kernels. A kernel that starts beside the last
 * one would only take bandwidth from it, unless the whole problem is that small.
 */
static int suitable_prefetch(const struct plan *plan, const struct workshare *share)
{
    const double gap_bytes = 5e6;
    const double bytes = tt_problem_bytes(&plan->problem);
    if (plan->config.loader != LOADER_TMA || (plan_residency(plan) > 1 && bytes > 2 * gap_bytes))
        return 0;
    return (int)MIN(lround(ceil(gap_bytes / bytes * share->steps)), share->steps);
}

static int suitable_trigger(const struct plan *plan)
{
    enum { HALFWAY = 50, AT_THE_END = 100 };
    if (!plan->recipe.overlaps)
        return 0;
    return plan->config.loader == LOADER_TMA && plan_residency(plan) > 1 ? HALFWAY : AT_THE_END;
}

/* A warp's own stores fill whole sectors, unless the outputs are narrow. */
static int useful_slots(const struct plan *plan)
{
    enum { FEW_ACCUMULATORS = 16 };
    if (plan->accumulators <= FEW_ACCUMULATORS)
        return 0;
    return plan_is_warp_level(plan) ? plan->output_bytes == 2 : MIN(2, plan->store_rounds);
}

/*
 * A producer also loads ahead for the next tile. Threads do not, and each stage delays their start.
 */
static int64_t useful_stages(const struct plan *plan, const struct workshare *share)
{
    enum { FOR_PRODUCER = 16, FOR_THREADS = 6 };
    if (plan->config.loader == LOADER_TMA)
        return MIN(share->waves * share->steps, FOR_PRODUCER);
    return plan->config.loader == LOADER_ASYNC ? MIN(share->steps + 1, FOR_THREADS) : DOUBLE_BUFFER;
}

/* Gives `config` as many stages as fit in `room`. */
static bool deepen(const struct space *space, struct config *config, int room, struct plan *plan)
{
    space_suggest(space, config, KNOB_STAGES, least_stages(space, config));
    if (!space_plan(space, config, plan))
        return false;
    const struct workshare share = model_workshare(space->gpu, plan);
    const int stage_bytes =
        plan->shared.stage_bytes + (config->loader == LOADER_TMA ? 2 * PLAN_BARRIER_BYTES : 0);
    const int spare =
        room - plan->shared.stages -
        (plan->shared.partials > plan->shared.stages ? plan->shared.full - plan->shared.partials
                                                     : 0);
    int64_t stages = MIN(spare / stage_bytes, MAX(useful_stages(plan, &share), DOUBLE_BUFFER));
    for (; stages >= least_stages(space, config); stages--) {
        space_suggest(space, config, KNOB_STAGES, stages);
        if (space_plan(space, config, plan) && plan->recipe.shared_bytes <= room)
            return true;
    }
    return false;
}

bool completion_schedule(const struct space *space, const struct plan *layout, int room,
                         struct plan *plan)
{
    enum { ENOUGH_STAGES = 5 };
    /* Two store slots are best, but not at the price of a stage that is needed. */
    struct config config = layout->config;
    int stages = 0;
    for (int slots = useful_slots(layout); slots >= (stages ? 1 : 0) && stages < ENOUGH_STAGES;
         slots--) {
        struct config tried = layout->config;
        space_suggest(space, &tried, KNOB_STORE_SLOTS, slots);
        if (deepen(space, &tried, room, plan) && tried.stages > stages) {
            config = tried;
            stages = tried.stages;
        }
    }
    if (!stages || !space_plan(space, &config, plan))
        return false;
    const struct workshare share = model_workshare(space->gpu, plan);
    space_suggest(space, &config, KNOB_GROUP_M, completion_group(space, plan, &share));
    space_suggest(space, &config, KNOB_PREFETCH, suitable_prefetch(plan, &share));
    space_suggest(space, &config, KNOB_TRIGGER, suitable_trigger(plan));
    space_suggest(space, &config, KNOB_CHIPLETS,
                  count_chiplets(space) > 1 ? count_chiplets(space) : 0);
    return space_plan(space, &config, plan);
}
