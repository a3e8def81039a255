#include "search/strategy.h"

#include "search/moves.h"
#include "search/surrogate.h"

#include <math.h>

enum {
    FAVOURITES = 400,        /* of the model's ranking, */
    FAVOURITES_PER_TILE = 6, /* with at most this many variations of one tile */
    CENTRES = 3,             /* leaders whose neighbours become candidates */
    BORROWERS = 60,          /* favourites that also get the leader's timing knobs */
    THRIFTY = 6,    /* favourites under throttling, which a heat does not show; they get a trial */
    MOST_ALIKE = 2, /* fast finalists of one layout */
    EXHAUSTIVE_RANKED = 1000,
    EXHAUSTIVE_RANDOM = 500,
};

static const int steered_trials[EFFORT_COUNT] = {
    [EFFORT_QUICK] = 16, [EFFORT_DEFAULT] = 80, [EFFORT_EXHAUSTIVE] = 144};

/* A simulator's times are the model's own, so there is nothing to learn: it takes the leaders. */
static const int simulated_trials[EFFORT_COUNT] = {
    [EFFORT_QUICK] = 2, [EFFORT_DEFAULT] = 4, [EFFORT_EXHAUSTIVE] = 64};

/* In log time: a gain that is not worth a trial, and a surprise too large to say much about other
 * configs. */
constexpr double negligible = 0.003;
constexpr double hopeless = 0.2;

struct candidate {
    struct config config;
    int place;           /* among those that were proposed or observed, from 1; or 0 */
    double throttled_us; /* by the model */
    double us;           /* 0 until it is known, and for a failure */
    struct belief belief;
};

struct strategy {
    const struct space *space;
    enum effort effort;
    int most, taken;
    GPtrArray *candidates; /* owns them; the favourites come first */
    GHashTable *by_config;
    GQueue suggested, listed; /* candidates to try before steering, and after it */
    bool steering;
};

static struct candidate *add_plan(struct strategy *strategy, const struct plan *plan)
{
    struct candidate *candidate = g_hash_table_lookup(strategy->by_config, &plan->config);
    if (candidate)
        return candidate;
    candidate = g_new0(struct candidate, 1);
    candidate->config = plan->config;
    candidate->throttled_us =
        model_estimate(&model_fitted, strategy->space->gpu, plan).throttled_us;
    belief_init(&candidate->belief, strategy->space->gpu, plan);
    g_ptr_array_add(strategy->candidates, candidate);
    g_hash_table_insert(strategy->by_config, &candidate->config, candidate);
    return candidate;
}

/* Null if the config lies outside the space. */
static struct candidate *add_config(struct strategy *strategy, const struct config *config)
{
    struct plan plan;
    return space_holds(strategy->space, config, &plan) ? add_plan(strategy, &plan) : nullptr;
}

static bool same_tile(const struct config *a, const struct config *b)
{
    return a->block[AXIS_M] == b->block[AXIS_M] && a->block[AXIS_N] == b->block[AXIS_N] &&
           a->family == b->family && a->loader == b->loader && a->swap == b->swap &&
           a->pingpong == b->pingpong && a->split_k == b->split_k;
}

static int count_alike(const GPtrArray *candidates, const struct config *config,
                       bool (*alike)(const struct config *, const struct config *))
{
    int count = 0;
    for (guint i = 0; i < candidates->len; i++)
        count += alike(&((const struct candidate *)candidates->pdata[i])->config, config);
    return count;
}

static void add_favourites(struct strategy *strategy, const GArray *ranking)
{
    for (guint i = 0; i < ranking->len && strategy->candidates->len < FAVOURITES; i++) {
        const struct config *config = &g_array_index(ranking, struct ranked, i).config;
        if (count_alike(strategy->candidates, config, same_tile) < FAVOURITES_PER_TILE)
            add_config(strategy, config);
    }
}

static gint compare_throttled(gconstpointer a, gconstpointer b)
{
    const struct candidate *x = *(struct candidate *const *)a, *y = *(struct candidate *const *)b;
    return (x->throttled_us > y->throttled_us) - (x->throttled_us < y->throttled_us);
}

/*
 * A heat is a burst, in which the kernel that needs least energy wins; in a final on lowered
 * clocks it is the one that needs fewest cycles. This appends to `chosen` the model's favourites by
 * that measure, each with another tile, among the candidates that took at most `limit_us`.
 */
static void choose_thrifty(const struct strategy *strategy, double limit_us, GPtrArray *chosen)
{
    if (!model_draws_full_power(strategy->space->gpu, &strategy->space->problem))
        return;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, strategy->candidates, nullptr, nullptr);
    g_ptr_array_sort(sorted, compare_throttled);
    for (guint i = 0, added = 0; i < sorted->len && added < THRIFTY; i++) {
        struct candidate *each = sorted->pdata[i];
        const bool eligible = isinf(limit_us) || (each->us > 0 && each->us <= limit_us);
        if (eligible && !count_alike(chosen, &each->config, same_tile)) {
            g_ptr_array_add(chosen, each);
            added++;
        }
    }
}

static void suggest_thrifty(struct strategy *strategy)
{
    g_autoptr(GPtrArray) thrifty = g_ptr_array_new();
    choose_thrifty(strategy, INFINITY, thrifty);
    for (guint i = 0; i < thrifty->len; i++)
        g_queue_push_tail(&strategy->suggested, thrifty->pdata[i]);
}

static void list_leaders(struct strategy *strategy)
{
    strategy->steering = false;
    strategy->most = MIN(strategy->most, simulated_trials[strategy->effort]);
    for (guint i = 0; i < strategy->candidates->len; i++)
        g_queue_push_tail(&strategy->suggested, strategy->candidates->pdata[i]);
}

static void list_exhaustively(struct strategy *strategy, const GArray *ranking)
{
    for (guint i = 0; i < MIN(ranking->len, EXHAUSTIVE_RANKED); i++)
        g_queue_push_tail(&strategy->listed,
                          add_config(strategy, &g_array_index(ranking, struct ranked, i).config));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct plan plan;
    for (int i = 0; i < EXHAUSTIVE_RANDOM && moves_sample(strategy->space, random, &plan); i++)
        g_queue_push_tail(&strategy->listed, add_plan(strategy, &plan));
}

struct strategy *strategy_new(const struct space *space, enum effort effort, int most,
                              struct tt_error *error)
{
    g_autoptr(GArray) ranking = space_rank(space, error);
    if (!ranking)
        return nullptr;
    struct strategy *strategy = g_new(struct strategy, 1);
    *strategy = (struct strategy){
        .space = space,
        .effort = effort,
        .most = most ? most : INT_MAX,
        .candidates = g_ptr_array_new_with_free_func(g_free),
        .by_config = g_hash_table_new(config_hash, config_equal),
        .steering = true,
    };
    add_favourites(strategy, ranking);
    if (space->gpu->simulated) {
        list_leaders(strategy);
        return strategy;
    }
    if (!most)
        suggest_thrifty(strategy);
    if (effort == EFFORT_EXHAUSTIVE)
        list_exhaustively(strategy, ranking);
    return strategy;
}

void strategy_free(struct strategy *strategy)
{
    g_queue_clear(&strategy->suggested);
    g_queue_clear(&strategy->listed);
    g_hash_table_unref(strategy->by_config);
    g_ptr_array_unref(strategy->candidates);
    g_free(strategy);
}

static void take(struct strategy *strategy, struct candidate *candidate)
{
    if (!candidate->place)
        candidate->place = ++strategy->taken;
}

void strategy_observe(struct strategy *strategy, const struct config *config, double us)
{
    struct candidate *candidate = add_config(strategy, config);
    if (candidate) {
        take(strategy, candidate);
        candidate->us = us;
    }
}

int strategy_tried(const struct strategy *strategy)
{
    return strategy->taken;
}

double strategy_time(const struct strategy *strategy, const struct config *config)
{
    const struct candidate *candidate = g_hash_table_lookup(strategy->by_config, config);
    return candidate ? candidate->us : 0;
}

int strategy_place(const struct strategy *strategy, const struct config *config)
{
    const struct candidate *candidate = g_hash_table_lookup(strategy->by_config, config);
    return candidate ? candidate->place : 0;
}

void strategy_suggest(struct strategy *strategy, const struct config *config)
{
    struct candidate *candidate = add_config(strategy, config);
    if (candidate)
        g_queue_push_tail(&strategy->suggested, candidate);
}

GArray *strategy_leaders(const struct strategy *strategy)
{
    GArray *leaders = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    for (guint i = 0; i < strategy->candidates->len; i++) {
        const struct candidate *candidate = strategy->candidates->pdata[i];
        if (candidate->us > 0)
            g_array_append_vals(leaders, &(struct ranked){candidate->config, candidate->us}, 1);
    }
    ranked_sort(leaders);
    return leaders;
}

GArray *strategy_finalists(const struct strategy *strategy)
{
    enum { FASTEST = 5 };
    const double fast_margin = 1.04, thrifty_margin = 1.12;
    g_autoptr(GArray) leaders = strategy_leaders(strategy);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const struct ranked *ranked = (const struct ranked *)leaders->data;
    for (guint i = 0;
         i < leaders->len && chosen->len < FASTEST && ranked[i].us <= fast_margin * ranked->us;
         i++) {
        if (count_alike(chosen, &ranked[i].config, choices_same_layout) < MOST_ALIKE)
            g_ptr_array_add(chosen, g_hash_table_lookup(strategy->by_config, &ranked[i].config));
    }
    if (leaders->len)
        choose_thrifty(strategy, thrifty_margin * ranked->us, chosen);

    GArray *finalists = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    for (guint i = 0; i < chosen->len; i++) {
        const struct candidate *each = chosen->pdata[i];
        g_array_append_vals(finalists, &(struct ranked){each->config, each->us}, 1);
    }
    return finalists;
}

static void consider(const struct plan *plan, void *strategy)
{
    add_plan(strategy, plan);
}

static void list_next(const struct plan *plan, void *data)
{
    struct strategy *strategy = data;
    g_queue_push_tail(&strategy->listed, add_plan(strategy, plan));
}

static void visit_neighbours(struct strategy *strategy, const GArray *leaders, guint centres,
                             space_visitor *visit)
{
    struct plan centre;
    for (guint i = 0; i < MIN(leaders->len, centres); i++) {
        if (space_holds(strategy->space, &g_array_index(leaders, struct ranked, i).config, &centre))
            moves_neighbours(strategy->space, &centre, visit, strategy);
    }
}

static void widen(struct strategy *strategy, const GArray *leaders)
{
    visit_neighbours(strategy, leaders, CENTRES, consider);
    for (guint i = 0; leaders->len && i < MIN(BORROWERS, strategy->candidates->len); i++) {
        const struct candidate *favourite = strategy->candidates->pdata[i];
        const struct config config = moves_borrow_timing(
            strategy->space, favourite->config, &g_array_index(leaders, struct ranked, 0).config);
        add_config(strategy, &config);
    }
}

static struct candidate *most_hopeful(const struct strategy *strategy)
{
    struct candidate *best = nullptr;
    for (guint i = 0; i < strategy->candidates->len; i++) {
        struct candidate *each = strategy->candidates->pdata[i];
        if (!each->place && (!best || belief_hope(&each->belief) < belief_hope(&best->belief)))
            best = each;
    }
    return best;
}

static int steer(struct strategy *strategy, const GArray *leaders, struct config *batch, int most)
{
    widen(strategy, leaders);
    g_autofree struct belief **beliefs = g_new(struct belief *, strategy->candidates->len);
    for (guint i = 0; i < strategy->candidates->len; i++)
        beliefs[i] = &((struct candidate *)strategy->candidates->pdata[i])->belief;
    struct surrogate surrogate = surrogate_begin(beliefs, strategy->candidates->len);

    const double best = leaders->len ? log(g_array_index(leaders, struct ranked, 0).us) : INFINITY;
    double best_error = 0;
    for (guint i = 0; i < leaders->len; i++) {
        const struct ranked *leader = &g_array_index(leaders, struct ranked, i);
        const struct candidate *known = g_hash_table_lookup(strategy->by_config, &leader->config);
        best_error = i ? best_error : best - known->belief.prior;
        surrogate_learn(&surrogate, &known->belief,
                        fmin(log(leader->us), known->belief.prior + best_error + hopeless));
    }
    int count = 0;
    for (; count < most; count++) {
        struct candidate *next = most_hopeful(strategy);
        if (!next || belief_hope(&next->belief) > best - negligible)
            break;
        take(strategy, next);
        batch[count] = next->config;
        /*
         * Assuming the expected result keeps the rest of the batch from asking the same question.
         */
        surrogate_learn(&surrogate, &next->belief, next->belief.mean);
    }
    return count;
}

static int drain(struct strategy *strategy, GQueue *queue, struct config *batch, int most)
{
    int count = 0;
    while (count < most && !g_queue_is_empty(queue)) {
        struct candidate *next = g_queue_pop_head(queue);
        if (!next->place)
            batch[count++] = next->config;
        take(strategy, next);
    }
    return count;
}

int strategy_propose(struct strategy *strategy, struct config *batch, int most)
{
    g_autoptr(GArray) leaders = strategy_leaders(strategy);
    most = MIN(most, strategy->most - strategy->taken);
    int count = drain(strategy, &strategy->suggested, batch, most);
    if (count == 0 && strategy->steering) {
        count = steer(strategy, leaders, batch,
                      MIN(most, steered_trials[strategy->effort] - strategy->taken));
        strategy->steering = count > 0;
    }
    if (count > 0 || strategy->effort != EFFORT_EXHAUSTIVE)
        return count;
    count = drain(strategy, &strategy->listed, batch, most);
    if (count > 0)
        return count;
    visit_neighbours(strategy, leaders, 1, list_next);
    return drain(strategy, &strategy->listed, batch, most);
}
