#include "search/tuning.h"

#include "search/final.h"
#include "search/halt.h"
#include "search/range.h"
#include "search/strategy.h"

enum {
    STALE_RETRIES = 8, /* the best results of older versions are tried again */
};

struct tuning {
    const struct tuner *tuner;
    struct db_key key;
    struct space space;
    struct strategy *strategy; /* only during the search */
    struct db_entry stored;
    struct standing standing;
    bool awaits_final;
    struct final final;
};

struct db_key tuning_key(const struct lab *lab, const struct tt_problem *problem)
{
    return (struct db_key){lab_device(lab)->gpu, *problem, lab_options(lab)->timing};
}

/* Whether it searches only some configs, which the stored winner need not be among. */
static bool is_selective(const struct tuner *tuner)
{
    return tuner->pins.knobs || tuner->consumer;
}

bool tuner_is_narrowed(const struct tuner *tuner)
{
    return is_selective(tuner) || tuner->max_candidates;
}

static bool has_current_winner(const struct tuner *tuner, const struct db_entry *entry)
{
    return entry->has_winner && run_versions_equal(&entry->run, &tuner->run);
}

/* The effort that the stored winner stands for. */
static enum effort finished_effort(const struct tuner *tuner, const struct db_entry *entry)
{
    return has_current_winner(tuner, entry) ? entry->winner.finished : EFFORT_NONE;
}

static bool has_won_final(const struct db_entry *entry)
{
    return entry->has_winner && !entry->winner.provisional;
}

bool tuning_look_up(const struct tuner *tuner, const struct tt_problem *problem,
                    struct standing *standing, struct tt_error *error)
{
    const struct db_key key = tuning_key(tuner->lab, problem);
    struct db_entry entry;
    if (!db_entry(tuner->db, &key, &entry, error))
        return false;
    const bool counts = has_current_winner(tuner, &entry) && !tuner->retune && !is_selective(tuner);
    *standing = (struct standing){
        .trials = counts ? entry.trials : 0,
        .best_us = entry.has_winner ? entry.winner.time.us : 0,
        .decided = counts && has_won_final(&entry),
        .finished = counts && entry.winner.finished >= tuner->effort,
    };
    return true;
}

static bool is_own(const struct tuner *tuner, const struct run *run)
{
    for (guint i = 0; i < tuner->own_runs->len; i++) {
        if (g_array_index(tuner->own_runs, uint64_t, i) == run->id)
            return true;
    }
    return false;
}

/* Whether another invocation's trial holds for this one, if their versions are the same. */
static bool still_holds(const struct tuner *tuner, enum outcome outcome)
{
    if (outcome == OUTCOME_NOT_BUILT)
        return false; /* the machine may have been at fault, and building again is cheap */
    return !tuner->retune || (outcome != OUTCOME_OK && outcome != OUTCOME_TIMEOUT);
}

/* Tells the strategy what earlier runs found. */
static bool recall_trials(struct tuning *tuning, struct tt_error *error)
{
    const struct tuner *tuner = tuning->tuner;
    g_autoptr(GArray) trials = db_trials(tuner->db, &tuning->key, error);
    g_autoptr(GArray) outdated = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    struct run run = {};
    for (guint i = 0; trials && i < trials->len; i++) {
        const struct trial *trial = &g_array_index(trials, struct trial, i);
        if (trial->run != run.id && !db_run(tuner->db, trial->run, &run, error))
            return false;
        const bool good = trial->outcome == OUTCOME_OK;
        if (good && trial->heat_us == 0)
            continue; /* a winner that ran only in a final */
        const bool holds = is_own(tuner, &run) || still_holds(tuner, trial->outcome);
        if (holds && run_versions_equal(&run, &tuner->run))
            strategy_observe(tuning->strategy, &trial->config, trial->heat_us);
        else if (good)
            g_array_append_vals(outdated, &(struct ranked){trial->config, trial->heat_us}, 1);
    }
    ranked_sort(outdated);
    for (guint i = 0; i < MIN(outdated->len, STALE_RETRIES); i++)
        strategy_suggest(tuning->strategy, &g_array_index(outdated, struct ranked, i).config);
    return trials != nullptr;
}

static bool is_stored_winner(const struct tuning *tuning, const struct config *config)
{
    return tuning->stored.has_winner && config_equal(config, &tuning->stored.winner.config);
}

static void count_failure(struct trial_counts *counts, const struct trial *trial)
{
    if (counts->failed[trial->outcome]++ == 0 && trial->outcome == OUTCOME_NOT_BUILT)
        counts->first_unbuilt = *trial;
}

/* Commits the update, and keeps `stored` in step with it. */
static bool apply(struct tuning *tuning, struct db_update update, struct tt_error *error)
{
    const struct tuner *tuner = tuning->tuner;
    update.run = &tuner->run;
    if (update.winner) {
        tuning->stored.winner = *update.winner;
        tuning->stored.run = tuner->run;
    }
    if (update.winner || update.drop_winner)
        tuning->stored.has_winner = update.winner != nullptr;
    return db_commit(tuner->db, &tuning->key, &update, error);
}

/*
 * Stores our contenders as trials, and the winner if there is one. A stored winner that has failed
 * on the GPU goes in the same transaction, so that no reader is served it.
 */
static bool commit(struct tuning *tuning, struct contender *const *contenders, size_t count,
                   struct db_update update, struct tt_error *error)
{
    const struct tuner *tuner = tuning->tuner;
    g_autofree struct trial *trials = g_new0(struct trial, count);
    for (size_t i = 0; i < count; i++) {
        struct contender *contender = contenders[i];
        if (contender->entrant.vendor_candidate != ENTRANT_OURS || contender->failure_stored)
            continue;
        struct trial *trial = &trials[update.trial_count++];
        *trial = (struct trial){.config = contender->config,
                                .run = tuner->run.id,
                                .outcome = contender->verdict.outcome,
                                .place = contender->place};
        g_strlcpy(trial->reason, contender->verdict.reason, sizeof trial->reason);
        if (contender_is_good(contender)) {
            trial->time = contender->time;
            trial->heat_us = contender->heat_us;
            continue;
        }
        contender->failure_stored = true;
        count_failure(tuner->counts, trial);
        update.drop_winner |= !update.winner && trial->outcome != OUTCOME_NOT_BUILT &&
                              is_stored_winner(tuning, &trial->config);
    }
    update.trials = trials;
    return apply(tuning, update, error);
}

/* Null if the config, which may come from an older version, is no longer valid. */
static struct contender *enter(const struct tuning *tuning, GPtrArray *contenders,
                               const struct config *config)
{
    struct plan plan;
    if (!plan_make_or_fail(&plan, tuning->space.target, &tuning->space.problem, config, nullptr))
        return nullptr;
    struct contender *contender = lab_enter(tuning->tuner->lab, contenders, &plan);
    contender->place = strategy_place(tuning->strategy, config);
    return contender;
}

/* A failure is stored at once, since finding the next one may take seconds. */
static bool vet(struct tuning *tuning, struct contender *contender, bool certify,
                struct tt_error *error)
{
    struct lab *lab = tuning->tuner->lab;
    if (!(certify ? lab_certify(lab, contender, error)
                  : lab_verify(lab, contender, SCRUTINY_EXACT, error)))
        return false;
    if (contender->verdict.outcome != OUTCOME_NOT_BUILT)
        tuning->tuner->counts->any_built = true;
    else if (is_stored_winner(tuning, &contender->config) &&
             has_current_winner(tuning->tuner, &tuning->stored))
        return tt_fail(error, TT_ENVIRONMENT, "a winner that was built before now fails to: %s",
                       contender->verdict.reason);
    if (contender_is_good(contender))
        return true;
    strategy_observe(tuning->strategy, &contender->config, 0);
    return commit(tuning, &contender, 1, (struct db_update){}, error);
}

/*
 * The contenders race with the leader so far, which comes first if `leader_us` is set. Clocks
 * differ from one heat to the next, so each time is scaled to the clocks of the leader's first.
 */
static bool run_heat(struct tuning *tuning, GPtrArray *heat, double leader_us,
                     struct tt_error *error)
{
    struct contender **contenders = (struct contender **)heat->pdata;
    if (!lab_race(tuning->tuner->lab, RACE_HEAT, contenders, heat->len, nullptr, error))
        return false;
    const bool paced = leader_us > 0 && contender_is_good(contenders[0]);
    const double scale = paced ? leader_us / contenders[0]->time.us : 1;
    for (guint i = 0; i < heat->len; i++) {
        contenders[i]->time.us *= scale;
        contenders[i]->heat_us = contender_is_good(contenders[i]) ? contenders[i]->time.us : 0;
        strategy_observe(tuning->strategy, &contenders[i]->config, contenders[i]->heat_us);
    }
    return commit(tuning, contenders, heat->len, (struct db_update){}, error);
}

/* The fastest config so far; its time is 0 if there is none. */
static struct ranked leader_of(const struct tuning *tuning)
{
    g_autoptr(GArray) leaders = strategy_leaders(tuning->strategy);
    return leaders->len ? g_array_index(leaders, struct ranked, 0) : (struct ranked){};
}

static void take_stock(struct tuning *tuning)
{
    tuning->standing.trials = strategy_tried(tuning->strategy);
    tuning->standing.best_us = leader_of(tuning).us;
}

/* `heat` holds the winner of the last heat, or is empty; a resumed search then recalls one. */
static bool try_batch(struct tuning *tuning, GPtrArray *heat, const struct config *batch, int count,
                      struct tt_error *error)
{
    const guint verified = heat->len;
    const struct ranked recalled = leader_of(tuning);
    if (heat->len == 0 && recalled.us > 0)
        enter(tuning, heat, &recalled.config);
    const struct contender *leader = heat->len ? heat->pdata[0] : nullptr;
    const double leader_us = leader ? strategy_time(tuning->strategy, &leader->config) : 0;
    for (int i = 0; i < count; i++)
        enter(tuning, heat, &batch[i]);
    for (guint i = verified; i < heat->len; i++) {
        if (!vet(tuning, heat->pdata[i], false, error))
            return false;
    }
    if (!run_heat(tuning, heat, leader_us, error))
        return false;
    contenders_sort(heat);
    g_ptr_array_set_size(heat, contender_is_good(heat->pdata[0]) ? 1 : 0);
    return true;
}

static bool search(struct tuning *tuning, struct stint stint, struct tt_error *error)
{
    const struct tuner *tuner = tuning->tuner;
    g_autoptr(GPtrArray) heat = contenders_new();
    while (stint.candidates > 0 && clock_seconds() < stint.until) {
        struct config batch[RACE_MAX_ENTRANTS];
        const int most = MIN(MIN(tuner->batch, RACE_MAX_ENTRANTS - 1), stint.candidates);
        const int count = strategy_propose(tuning->strategy, batch, most);
        tuning->standing.finished = count == 0;
        if (tuning->standing.finished)
            break;
        if (!try_batch(tuning, heat, batch, count, error))
            return false;
        stint.candidates -= count;
        tuner->counts->tried += count;
        take_stock(tuning);
        if (tuning->standing.best_us > 0)
            tuner->on_heat(tuner->data, &tuning->key.problem, tuning->standing);
    }
    return true;
}

static bool is_finalist(const struct tuning *tuning, const struct config *config)
{
    const GPtrArray *finalists = tuning->final.contenders;
    for (guint i = 0; i < finalists->len; i++) {
        if (config_equal(&((struct contender *)finalists->pdata[i])->config, config))
            return true;
    }
    return false;
}

/* Certifies the candidates in order, and moves the first good ones to the final. */
static bool qualify(struct tuning *tuning, GPtrArray *candidates, struct tt_error *error)
{
    while (candidates->len) {
        struct contender *next = candidates->pdata[0];
        next->heat_us = strategy_time(tuning->strategy, &next->config);
        if (!vet(tuning, next, true, error))
            return false;
        if (contender_is_good(next))
            g_ptr_array_add(tuning->final.contenders, g_ptr_array_steal_index(candidates, 0));
        else
            g_ptr_array_remove_index(candidates, 0);
    }
    return true;
}

/* Up to `most` leaders that pass certification. If all fail, the next get their turn. */
static bool certify_leaders(struct tuning *tuning, guint most, struct tt_error *error)
{
    g_autoptr(GPtrArray) candidates = contenders_new();
    while (tuning->final.contenders->len == 0) {
        g_autoptr(GArray) finalists = strategy_finalists(tuning->strategy);
        if (finalists->len == 0)
            break;
        for (guint i = 0; i < MIN(finalists->len, most); i++) {
            const struct ranked *finalist = &g_array_index(finalists, struct ranked, i);
            enter(tuning, candidates, &finalist->config)->time.us = finalist->us;
        }
        if (!qualify(tuning, candidates, error))
            return false;
    }
    take_stock(tuning);
    return true;
}

/* Only a race on this GPU can dethrone the stored winner. */
static bool invite_stored_winner(struct tuning *tuning, struct tt_error *error)
{
    const struct config *config = &tuning->stored.winner.config;
    if (!tuning->stored.has_winner || is_finalist(tuning, config))
        return true;
    g_autoptr(GPtrArray) candidates = contenders_new();
    if (!enter(tuning, candidates, config))
        return apply(tuning, (struct db_update){.drop_winner = true}, error);
    return qualify(tuning, candidates, error);
}

static bool store_winner(struct tuning *tuning, const struct contender *best, enum effort finished,
                         size_t trial_count, struct tt_error *error)
{
    const struct final *final = &tuning->final;
    struct winner winner = {
        .config = best->config,
        .run = tuning->tuner->run.id,
        .finished = finished,
        .provisional = !final->best,
        .time = best->time,
        .vendor = final->vendor,
        .rotation_bytes = final->rotation_bytes,
    };
    const char *library = final->offer.library;
    if (final->vendor.us == 0) { /* an earlier final's time is better than none */
        winner.vendor = tuning->stored.winner.vendor;
        library = tuning->stored.winner.vendor_library;
    }
    g_strlcpy(winner.vendor_library, library, sizeof winner.vendor_library);
    if (final->best && !range_verify(tuning->tuner->lab, best, &winner.verified_m, error))
        return false;
    return commit(tuning, (struct contender **) final->contenders->pdata, trial_count,
                  (struct db_update){.winner = &winner, .binary = best->binary}, error);
}

static bool fail_without_winner(struct tuning *tuning, struct tt_error *error)
{
    const GPtrArray *finalists = tuning->final.contenders;
    return commit(tuning, (struct contender **)finalists->pdata, finalists->len,
                  (struct db_update){}, error) &&
           tt_fail(error, TT_NEGATIVE,
                   "no candidate passed; 'tiletune query --trials' gives the reasons");
}

/* Stores the first finalist as the winner, unless a final has chosen one. */
static bool store_provisionally(struct tuning *tuning, struct tt_error *error)
{
    const GPtrArray *finalists = tuning->final.contenders;
    return finalists->len == 0 || has_won_final(&tuning->stored) ||
           store_winner(tuning, finalists->pdata[0], EFFORT_NONE, 0, error);
}

static bool prepare_final(struct tuning *tuning, struct tt_error *error)
{
    struct final *final = &tuning->final;
    if (!certify_leaders(tuning, G_MAXUINT, error))
        return false;
    const bool has_leader = final->contenders->len > 0;
    if (!invite_stored_winner(tuning, error) || (has_leader && !store_provisionally(tuning, error)))
        return false;
    if (final->contenders->len == 0 || (tuning->tuner->consumer && !has_leader))
        return fail_without_winner(tuning, error);
    return final_enter_vendor(final, tuning->tuner->lab, &tuning->key.problem, error);
}

static bool run_stint(struct tuning *tuning, struct stint stint, struct tt_error *error)
{
    const struct tuner *tuner = tuning->tuner;
    if (!db_entry(tuner->db, &tuning->key, &tuning->stored, error) ||
        !recall_trials(tuning, error) || !search(tuning, stint, error))
        return false;
    tuning->awaits_final = stint.to_final || tuning->standing.finished;
    const bool done = tuning->awaits_final
                          ? prepare_final(tuning, error)
                          : certify_leaders(tuning, 1, error) && store_provisionally(tuning, error);
    tuning->standing.decided =
        has_won_final(&tuning->stored) && has_current_winner(tuner, &tuning->stored);
    return done;
}

struct tuning *tuning_search(const struct tuner *tuner, const struct tt_problem *problem,
                             struct stint stint, struct tt_error *error)
{
    struct tuning *tuning = g_new0(struct tuning, 1);
    tuning->tuner = tuner;
    tuning->key = tuning_key(tuner->lab, problem);
    tuning->space = (struct space){lab_target(tuner->lab), &tuning->key.gpu, *problem, tuner->pins,
                                   tuner->consumer};
    tuning->final.contenders = contenders_new();
    tuning->strategy = strategy_new(&tuning->space, tuner->effort, tuner->max_candidates, error);
    const bool prepared = tuning->strategy && run_stint(tuning, stint, error);
    g_clear_pointer(&tuning->strategy, strategy_free);
    if (!prepared)
        g_clear_pointer(&tuning, tuning_free);
    return tuning;
}

struct standing tuning_standing(const struct tuning *tuning)
{
    return tuning->standing;
}

bool tuning_awaits_final(const struct tuning *tuning)
{
    return tuning->awaits_final;
}

bool tuning_decide(struct tuning *tuning, struct tt_error *error)
{
    const struct tuner *tuner = tuning->tuner;
    struct final *final = &tuning->final;
    if (!final_run(final, tuner->lab, error))
        return false;
    if (!final->best)
        return fail_without_winner(tuning, error);
    tuning->standing.decided = true;
    const bool complete = tuning->standing.finished && !tuner_is_narrowed(tuner);
    const enum effort reached = complete ? tuner->effort : EFFORT_NONE;
    return store_winner(tuning, final->best, MAX(reached, finished_effort(tuner, &tuning->stored)),
                        final->contenders->len, error);
}

void tuning_free(struct tuning *tuning)
{
    g_ptr_array_unref(tuning->final.contenders);
    g_free(tuning);
}
