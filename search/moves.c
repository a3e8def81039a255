#include "search/moves.h"

#include "kernels/runtime/integers.h"
#include "search/completion.h"

/* Neighbours */

struct config moves_borrow_timing(const struct space *space, struct config config,
                                  const struct config *model)
{
    if (config.loader != model->loader)
        return config;
    space_suggest(space, &config, KNOB_TRIGGER, model->trigger);
    space_suggest(
        space, &config, KNOB_PREFETCH,
        tt_ceil_div((int64_t)model->prefetch * model->block[AXIS_K], config.block[AXIS_K]));
    return config;
}

/* Knobs such as `group_m` make no difference beyond what the problem has to offer. */
static bool has_effect(const struct space *space, const struct plan *plan, enum knob knob)
{
    const struct workshare share = model_workshare(space->gpu, plan);
    if (knob == KNOB_GROUP_M) {
        /* A far worse order may hide behind the arithmetic in a race, but costs power in use. */
        const int group = plan->config.group_m, suitable = completion_group(space, plan, &share);
        return group < 2 * share.tiles_m &&
               (share.waves == 1 || (group <= 2 * suitable && suitable <= 2 * group));
    }
    if (plan->config.pingpong && share.waves == 1 && !pins_have(&space->pins, KNOB_PINGPONG))
        return false;
    if (knob == KNOB_WAVES_PER_SIMD) /* far more than fit now would only spill */
        return plan->config.waves_per_simd <= plan_waves_per_simd(plan, plan_residency(plan)) + 1;
    if (knob == KNOB_PREFETCH)
        return plan->config.prefetch < 2 * share.steps;
    return knob != KNOB_STAGES || plan->config.stages <= share.waves * share.steps;
}

/* A changed layout gets a schedule of its own, in as much shared memory as the centre's. */
static void visit_changed_layout(const struct space *space, const struct plan *centre,
                                 struct config config, space_visitor *visit, void *data)
{
    const struct target *target = space->target;
    const int room = (target->shared_bytes + target->shared_bytes_reserved) /
                         CLAMP(plan_residency(centre) / target->shared_memories, 1, 2) -
                     target->shared_bytes_reserved;
    struct plan layout, plan;
    completion_modest(space, &config);
    if (!pins_allow(&space->pins, &config) || !space_plan(space, &config, &layout) ||
        !completion_schedule(space, &layout, room, &plan))
        return;
    config = moves_borrow_timing(space, plan.config, &centre->config);
    if (space_plan(space, &config, &plan) && has_effect(space, &plan, KNOB_PINGPONG))
        visit(&plan, data);
}

void moves_neighbours(const struct space *space, const struct plan *centre, space_visitor *visit,
                      void *data)
{
    for (int depth = 0; depth < KNOB_COUNT; depth++) {
        const enum knob knob = choice_order[depth];
        struct choices choices;
        space_choices(space, knob, &centre->config, &choices);
        for (int i = 0; i < choices.count; i++) {
            struct config config = centre->config;
            config_set(&config, knob, choices.values[i]);
            if (config_equal(&config, &centre->config))
                continue;
            const struct side_plan *columns = &centre->sides[SIDE_COLUMNS];
            if (knob == KNOB_INSTR_SHAPE && !plan_is_warp_level(centre))
                config.block[columns->axis] =
                    columns->groups * columns->tiles * config.instr_shape[AXIS_N];
            if (knob == KNOB_REDUCE_PASS && config.split_k == 1)
                config.split_k = 2;
            struct plan plan;
            if (space_plan(space, &config, &plan) && pins_allow(&space->pins, &config) &&
                has_effect(space, &plan, knob))
                visit(&plan, data);
            if (depth < LAYOUT_KNOBS)
                visit_changed_layout(space, centre, config, visit, data);
        }
    }
}

/* Sampling */

/* Choices come simplest first, and half the draws take that, or few samples would be plain. */
static int draw(GRand *random, enum knob knob, int count)
{
    const bool plain = (knob == KNOB_CLUSTER || knob == KNOB_SPLIT_K || knob == KNOB_REDUCE_PASS ||
                        knob == KNOB_TILES_PER_WARP) &&
                       g_rand_boolean(random);
    return plain ? 0 : g_rand_int_range(random, 0, count);
}

/* The family and the loader are drawn first and kept, since some have far fewer valid configs. */
bool moves_sample(const struct space *space, GRand *random, struct plan *plan)
{
    enum { KINDS = 40, DRAWS_A_KIND = 2500, KIND_KNOBS = 2 };
    struct config config = {};
    for (int attempt = 0; attempt < KINDS * DRAWS_A_KIND; attempt++) {
        struct choices choices = {.count = 1};
        for (int depth = attempt % DRAWS_A_KIND ? KIND_KNOBS : 0;
             depth < KNOB_COUNT && choices.count; depth++) {
            const enum knob knob = choice_order[depth];
            space_choices(space, knob, &config, &choices);
            if (choices.count)
                config_set(&config, knob, choices.values[draw(random, knob, choices.count)]);
        }
        if (choices.count && space_plan(space, &config, plan))
            return true;
    }
    return false;
}
