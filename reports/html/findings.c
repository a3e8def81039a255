#include "reports/html/findings.h"

#include <math.h>

/* Drops the trials from before the generator, LLVM or the driver last changed. */
static bool drop_outdated(GArray *trials, struct db *db, struct tt_error *error)
{
    struct run newest = {}, run = {};
    if (trials->len > 0 &&
        !db_run(db, g_array_index(trials, struct trial, trials->len - 1).run, &newest, error))
        return false;
    guint kept = 0;
    for (guint i = 0; i < trials->len; i++) {
        const struct trial trial = g_array_index(trials, struct trial, i);
        if (trial.run != run.id && !db_run(db, trial.run, &run, error))
            return false;
        if (run_versions_equal(&run, &newest))
            g_array_index(trials, struct trial, kept++) = trial;
    }
    g_array_set_size(trials, kept);
    return true;
}

static GArray *merge_repeats(const GArray *trials)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct trial));
    g_autoptr(GHashTable) numbers = g_hash_table_new(config_hash, config_equal);
    for (guint i = 0; i < trials->len; i++) {
        struct trial *trial = &g_array_index(trials, struct trial, i);
        const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, &trial->config));
        if (!number) {
            g_array_append_val(candidates, *trial);
            g_hash_table_insert(numbers, &trial->config, GUINT_TO_POINTER(candidates->len));
        } else if (trial->outcome != OUTCOME_OK || trial->heat_us > 0) { /* not just a final */
            g_array_index(candidates, struct trial, number - 1) = *trial;
        }
    }
    return candidates;
}

static double heat_time(const struct trial *trial)
{
    const double us = comparable_us(trial->heat_us, trial->time);
    return trial->outcome == OUTCOME_OK && us > 0 ? us : INFINITY;
}

/* Returns the fastest candidate, or null. */
static const struct trial *follow_search(const struct findings *findings)
{
    const struct trial *fastest = nullptr;
    bool ordered = true;
    for (guint i = 0; i < findings->candidates->len; i++) {
        const struct trial *trial = &g_array_index(findings->candidates, struct trial, i);
        ordered &= trial->place > 0 || trial->heat_us == 0;
        if (heat_time(trial) >= (fastest ? heat_time(fastest) : INFINITY))
            continue;
        fastest = trial;
        const struct improvement improvement = {(int)i + 1, heat_time(trial)};
        g_array_append_val(findings->improvements, improvement);
    }
    if (!ordered)
        g_array_set_size(findings->improvements, 0);
    return fastest;
}

static bool agree(const struct trial *a, const struct trial *b, enum knob knob)
{
    return memcmp(config_get(&a->config, knob), config_get(&b->config, knob),
                  knob_info(knob)->length * sizeof(int)) == 0;
}

static struct knob_effect effect_of(const GArray *candidates, const struct trial *fastest,
                                    enum knob knob)
{
    g_autoptr(GPtrArray) champions = g_ptr_array_new(); /* the fastest with each other value */
    for (guint i = 0; i < candidates->len; i++) {
        struct trial *trial = &g_array_index(candidates, struct trial, i);
        if (isinf(heat_time(trial)) || agree(trial, fastest, knob))
            continue;
        guint same = 0;
        while (same < champions->len && !agree(trial, champions->pdata[same], knob))
            same++;
        if (same == champions->len)
            g_ptr_array_add(champions, trial);
        else if (heat_time(trial) < heat_time(champions->pdata[same]))
            champions->pdata[same] = trial;
    }
    struct knob_effect effect = {};
    for (guint i = 0; i < champions->len; i++) {
        const double ratio = heat_time(champions->pdata[i]) / heat_time(fastest);
        effect =
            (struct knob_effect){i ? fmin(effect.least, ratio) : ratio, fmax(effect.most, ratio)};
    }
    return effect;
}

bool findings_make(struct findings *findings, struct db *db, const struct db_key *key,
                   struct tt_error *error)
{
    g_autoptr(GArray) trials = db_trials(db, key, error);
    if (!trials || !drop_outdated(trials, db, error))
        return false;
    *findings = (struct findings){
        .candidates = merge_repeats(trials),
        .improvements = g_array_new(FALSE, FALSE, sizeof(struct improvement)),
    };
    const struct trial *fastest = follow_search(findings);
    for (enum knob knob = 0; fastest && knob < KNOB_COUNT; knob++)
        findings->effects[knob] = effect_of(findings->candidates, fastest, knob);
    return true;
}

void findings_clear(struct findings *findings)
{
    g_array_unref(findings->candidates);
    g_array_unref(findings->improvements);
}
