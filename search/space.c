#include "search/space.h"

#include "kernels/runtime/integers.h"
#include "search/choices.h"
#include "search/promise.h"

#include <math.h>

enum { DOUBLE_BUFFER = 2 };

/* Problems below this size are over so soon that starting early beats a deep pipeline. */
static const double brief_bytes = 20e6;

static bool suits_consumer(const struct space *space, const struct config *config,
                           struct rejection *why)
{
    return !space->consumer ||
           space->consumer->expresses((struct instance){space->target, &space->problem, config}) ||
           reject(why, RULE_CONSUMER, "%s cannot express such a kernel", space->consumer->name);
}

/* A slice of a GPU may have no room for a cluster that its target allows. */
static bool make_or_reject(const struct space *space, const struct config *config,
                           struct plan *plan, struct rejection *why)
{
    return plan_make(plan, space->target, &space->problem, config, why) &&
           suits_consumer(space, config, why) &&
           (space->gpu->resident_clusters[plan->recipe.cluster] > 0 ||
            reject(why, RULE_CLUSTER_SIZE, "this GPU runs no cluster of %d CTAs",
                   plan->recipe.cluster));
}

static bool make(const struct space *space, const struct config *config, struct plan *plan)
{
    return make_or_reject(space, config, plan, &(struct rejection){0});
}

bool space_holds(const struct space *space, const struct config *config, struct plan *plan)
{
    return pins_allow(&space->pins, config) && make(space, config, plan);
}

static void list(const struct space *space, enum knob knob, const struct config *config,
                 struct choices *choices)
{
    if (!pins_have(&space->pins, knob)) {
        choices_list(choices, knob, space->target, &space->problem, config);
        return;
    }
    choices->count = 1;
    memcpy(choices->values[0], config_get(&space->pins.values, knob),
           knob_info(knob)->length * sizeof(int));
}

/* Sets a knob that has one number, unless the user has pinned it. */
static void suggest(const struct space *space, struct config *config, enum knob knob, int64_t value)
{
    const struct knob_info *info = knob_info(knob);
    const int clamped = (int)CLAMP(value, info->least, info->most);
    config_set(config, knob,
               pins_have(&space->pins, knob) ? config_get(&space->pins.values, knob) : &clamped);
}

static int least_stages(const struct space *space, const struct config *config)
{
    return plan_least_stages(space->target, config->loader);
}

/* The schedule that asks for least: if a layout is invalid with it, it is with any. */
static void schedule_modestly(const struct space *space, struct config *config)
{
    for (int i = LAYOUT_KNOBS; i < KNOB_COUNT; i++)
        suggest(space, config, choice_order[i],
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

/* The tiles in flight together on one L2 should form a square, which needs the least data. */
static int suitable_group(const struct space *space, const struct plan *plan,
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
    suggest(space, config, KNOB_STAGES, least_stages(space, config));
    if (!make(space, config, plan))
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
        suggest(space, config, KNOB_STAGES, stages);
        if (make(space, config, plan) && plan->recipe.shared_bytes <= room)
            return true;
    }
    return false;
}

/* Completes a valid layout with a schedule that suits it, within `room` bytes of shared memory. */
static bool schedule(const struct space *space, const struct plan *layout, int room,
                     struct plan *plan)
{
    enum { ENOUGH_STAGES = 5 };
    /* Two store slots are best, but not at the price of a stage that is needed. */
    struct config config = layout->config;
    int stages = 0;
    for (int slots = useful_slots(layout); slots >= (stages ? 1 : 0) && stages < ENOUGH_STAGES;
         slots--) {
        struct config tried = layout->config;
        suggest(space, &tried, KNOB_STORE_SLOTS, slots);
        if (deepen(space, &tried, room, plan) && tried.stages > stages) {
            config = tried;
            stages = tried.stages;
        }
    }
    if (!stages || !make(space, &config, plan))
        return false;
    const struct workshare share = model_workshare(space->gpu, plan);
    suggest(space, &config, KNOB_GROUP_M, suitable_group(space, plan, &share));
    suggest(space, &config, KNOB_PREFETCH, suitable_prefetch(plan, &share));
    suggest(space, &config, KNOB_TRIGGER, suitable_trigger(plan));
    suggest(space, &config, KNOB_CHIPLETS, count_chiplets(space) > 1 ? count_chiplets(space) : 0);
    return make(space, &config, plan);
}

/* Enumeration */

struct walk {
    const struct space *space;
    uint32_t judged; /* KNOB_BITs of the knobs that must look promising */
    space_visitor *visit;
    void *data;
    struct config config;
    struct space_census census;
    struct config nearest_miss; /* the layout that passed the most rules */
    int rules_passed;
};

/* With all of shared memory; and with half, which lets the next kernel start beside this one. */
static void visit_layout(struct walk *walk)
{
    const struct space *space = walk->space;
    const struct target *target = space->target;
    struct plan layout, deep, shallow;
    struct rejection why = {0};
    if (!make_or_reject(space, &walk->config, &layout, &why)) {
        walk->census.removed[why.rule]++;
        if (why.passed >= walk->rules_passed) {
            walk->rules_passed = why.passed + 1;
            walk->nearest_miss = walk->config;
        }
        return;
    }
    walk->census.valid++;
    if (!walk->visit)
        return;
    if (walk->judged && !pins_have(&space->pins, KNOB_SWIZZLE) &&
        access_is_hopeless(target, layout.instruction, &space->problem, &walk->config))
        return;
    if (!schedule(space, &layout, target->shared_bytes, &deep))
        deep = layout;
    walk->visit(&deep, walk->data);
    const int half = (target->shared_bytes - target->shared_bytes_reserved) / 2;
    const int two = 2 * target->shared_memories;
    const bool worth_it = !walk->judged || layout.config.split_k > 1 ||
                          layout.config.loader != LOADER_TMA ||
                          tt_problem_bytes(&space->problem) < brief_bytes;
    if (worth_it && plan_residency(&deep) < two && plan_residency(&layout) >= two &&
        schedule(space, &layout, half, &shallow) && !config_equal(&shallow.config, &deep.config))
        walk->visit(&shallow, walk->data);
}

// NOLINTNEXTLINE(misc-no-recursion): one level a knob
static void descend(struct walk *walk, int depth)
{
    if (depth == LAYOUT_KNOBS) {
        visit_layout(walk);
        return;
    }
    const enum knob knob = choice_order[depth];
    struct choices choices;
    list(walk->space, knob, &walk->config, &choices);
    for (int i = 0; i < choices.count; i++) {
        config_set(&walk->config, knob, choices.values[i]);
        if (knob == KNOB_LOADER)
            schedule_modestly(walk->space, &walk->config);
        if (!(walk->judged & KNOB_BIT(knob)) || knob_is_promising(walk->space, &walk->config, knob))
            descend(walk, depth + 1);
    }
}

static struct walk walk_space(const struct space *space, uint32_t judged, space_visitor *visit,
                              void *data)
{
    struct walk walk = {.space = space, .judged = judged, .visit = visit, .data = data};
    descend(&walk, 0);
    return walk;
}

struct space_census space_enumerate(const struct space *space, space_visitor *visit, void *data)
{
    return walk_space(space, 0, visit, data).census;
}

/* Ranking */

struct ranking {
    const struct gpu *gpu;
    GArray *all;
};

static void rank_one(const struct plan *plan, void *data)
{
    const struct ranking *ranking = data;
    const struct ranked ranked = {plan->config,
                                  model_predict_us(&model_fitted, ranking->gpu, plan)};
    g_array_append_val(ranking->all, ranked);
    if (ranking->all->len == 2 * SPACE_MOST_RANKED) {
        ranked_sort(ranking->all);
        g_array_set_size(ranking->all, SPACE_MOST_RANKED);
    }
}

static gint compare_ranked(gconstpointer a, gconstpointer b)
{
    const struct ranked *x = a, *y = b;
    return (x->us > y->us) - (x->us < y->us);
}

void ranked_sort(GArray *ranking)
{
    g_array_sort(ranking, compare_ranked);
}

static bool has_pinned_family(const struct space *space, struct tt_error *error)
{
    const enum family family = space->pins.values.family;
    const struct types types = types_of(&space->problem);
    if (!pins_have(&space->pins, KNOB_FAMILY) || plan_has_family(space->target, family, types))
        return true;
    if (instruction_next(space->target, family, types, NULL))
        return tt_fail(error, TT_NEGATIVE,
                       "%s kernels are not generated yet; 'tiletune check' validates their configs",
                       family_name(family));
    g_autofree char *product = types_to_text(types);
    return tt_fail(error, TT_NEGATIVE, "%s has no %s instruction for %s (rule instruction)",
                   space->target->name, family_name(family), product);
}

GArray *space_rank(const struct space *space, struct tt_error *error)
{
    if (!has_pinned_family(space, error))
        return NULL;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    struct ranking ranking = {space->gpu, all};
    /* Where nothing is promising, it asks less of one knob after another. */
    static const uint32_t excused[] = {0, KNOB_BIT(KNOB_SPLIT_K), KNOB_BIT(KNOB_REALIGN),
                                       KNOB_BIT(KNOB_BLOCK), KNOBS_ALL};
    struct walk walk = {.judged = KNOBS_ALL};
    for (size_t i = 0; i < G_N_ELEMENTS(excused) && all->len == 0; i++)
        walk = walk_space(space, walk.judged & ~excused[i], rank_one, &ranking);
    if (all->len) {
        ranked_sort(all);
        return g_steal_pointer(&all);
    }
    struct plan plan;
    struct rejection why = {.explain = true};
    if (!walk.rules_passed || make_or_reject(space, &walk.nearest_miss, &plan, &why))
        tt_fail(error, TT_NEGATIVE, "the search has no block for them; pin one too");
    else
        tt_fail(error, TT_NEGATIVE, "%s (rule %s)", why.message, rule_name(why.rule));
    tt_error_prefix(error, space->pins.knobs ? "no valid config has the given keys"
                                             : "no config is valid");
    return NULL;
}

bool space_first_choice(const struct space *space, struct plan *plan, struct tt_error *error)
{
    g_autoptr(GArray) ranking = space_rank(space, error);
    return ranking && make(space, &g_array_index(ranking, struct ranked, 0).config, plan);
}

/* Neighbours */

struct config space_borrow_timing(const struct space *space, struct config config,
                                  const struct config *model)
{
    if (config.loader != model->loader)
        return config;
    suggest(space, &config, KNOB_TRIGGER, model->trigger);
    suggest(space, &config, KNOB_PREFETCH,
            tt_ceil_div((int64_t)model->prefetch * model->block[AXIS_K], config.block[AXIS_K]));
    return config;
}

/* Knobs such as `group_m` make no difference beyond what the problem has to offer. */
static bool has_effect(const struct space *space, const struct plan *plan, enum knob knob)
{
    const struct workshare share = model_workshare(space->gpu, plan);
    if (knob == KNOB_GROUP_M) {
        /* A far worse order may hide behind the arithmetic in a race, but costs power in use. */
        const int group = plan->config.group_m, suitable = suitable_group(space, plan, &share);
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
    schedule_modestly(space, &config);
    if (!pins_allow(&space->pins, &config) || !make(space, &config, &layout) ||
        !schedule(space, &layout, room, &plan))
        return;
    config = space_borrow_timing(space, plan.config, &centre->config);
    if (make(space, &config, &plan) && has_effect(space, &plan, KNOB_PINGPONG))
        visit(&plan, data);
}

void space_neighbours(const struct space *space, const struct plan *centre, space_visitor *visit,
                      void *data)
{
    for (int depth = 0; depth < KNOB_COUNT; depth++) {
        const enum knob knob = choice_order[depth];
        struct choices choices;
        list(space, knob, &centre->config, &choices);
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
            if (make(space, &config, &plan) && pins_allow(&space->pins, &config) &&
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
bool space_sample(const struct space *space, GRand *random, struct plan *plan)
{
    enum { KINDS = 40, DRAWS_A_KIND = 2500, KIND_KNOBS = 2 };
    struct config config = {0};
    for (int attempt = 0; attempt < KINDS * DRAWS_A_KIND; attempt++) {
        struct choices choices = {.count = 1};
        for (int depth = attempt % DRAWS_A_KIND ? KIND_KNOBS : 0;
             depth < KNOB_COUNT && choices.count; depth++) {
            const enum knob knob = choice_order[depth];
            list(space, knob, &config, &choices);
            if (choices.count)
                config_set(&config, knob, choices.values[draw(random, knob, choices.count)]);
        }
        if (choices.count && make(space, &config, plan))
            return true;
    }
    return false;
}
