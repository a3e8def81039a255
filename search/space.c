#include "search/space.h"

#include "search/completion.h"
#include "search/promise.h"

/* Problems below this size are over so soon that starting early beats a deep pipeline. */
constexpr double brief_bytes = 20e6;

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

bool space_plan(const struct space *space, const struct config *config, struct plan *plan)
{
    return make_or_reject(space, config, plan, &(struct rejection){});
}

bool space_holds(const struct space *space, const struct config *config, struct plan *plan)
{
    return pins_allow(&space->pins, config) && space_plan(space, config, plan);
}

void space_choices(const struct space *space, enum knob knob, const struct config *config,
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

void space_suggest(const struct space *space, struct config *config, enum knob knob, int64_t value)
{
    const struct knob_info *info = knob_info(knob);
    const int clamped = (int)CLAMP(value, info->least, info->most);
    config_set(config, knob,
               pins_have(&space->pins, knob) ? config_get(&space->pins.values, knob) : &clamped);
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
    struct rejection why = {};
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
    if (!completion_schedule(space, &layout, target->shared_bytes, &deep))
        deep = layout;
    walk->visit(&deep, walk->data);
    const int half = (target->shared_bytes - target->shared_bytes_reserved) / 2;
    const int two = 2 * target->shared_memories;
    const bool worth_it = !walk->judged || layout.config.split_k > 1 ||
                          layout.config.loader != LOADER_TMA ||
                          tt_problem_bytes(&space->problem) < brief_bytes;
    if (worth_it && plan_residency(&deep) < two && plan_residency(&layout) >= two &&
        completion_schedule(space, &layout, half, &shallow) &&
        !config_equal(&shallow.config, &deep.config))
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
    space_choices(walk->space, knob, &walk->config, &choices);
    for (int i = 0; i < choices.count; i++) {
        config_set(&walk->config, knob, choices.values[i]);
        if (knob == KNOB_LOADER)
            completion_modest(walk->space, &walk->config);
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
    if (instruction_next(space->target, family, types, nullptr))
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
        return nullptr;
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
    return nullptr;
}

bool space_first_choice(const struct space *space, struct plan *plan, struct tt_error *error)
{
    g_autoptr(GArray) ranking = space_rank(space, error);
    return ranking && space_plan(space, &g_array_index(ranking, struct ranked, 0).config, plan);
}
