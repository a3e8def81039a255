#include "search/nearest.h"

#include "search/space.h"

#include <math.h>

/* Distances count doublings of the sizes. The model errs more the further it has to scale. */
constexpr double nearby = 4;
constexpr double doubt_per_distance = 0.01;
constexpr double doubt_of_other_n_or_k = 0.05;
constexpr double doubt_of_refitting = 0.02;

/* Only a loan that wastes more is refitted, and only from lenders this close. */
constexpr double tolerable_waste = 1.03;
constexpr double refitting_distance = 1.5;

double octaves_apart(int64_t a, int64_t b)
{
    return fabs(log2((double)a / (double)b));
}

double work_ratio(const struct db_key *to, const struct db_key *from)
{
    const double latency_us = 3;
    return (latency_us + model_floor_us(&to->gpu, &to->problem)) /
           (latency_us + model_floor_us(&from->gpu, &from->problem));
}

static double distance(const struct db_key *first, const struct db_key *second)
{
    const struct tt_problem *a = &first->problem, *b = &second->problem;
    return octaves_apart(a->m, b->m) + octaves_apart(a->n, b->n) + octaves_apart(a->k, b->k) +
           octaves_apart(a->batch, b->batch) + (a->epilogue != b->epilogue) +
           (first->timing != second->timing);
}

static bool have_same_kind_of_inputs(const struct tt_problem *a, const struct tt_problem *b)
{
    return a->dtype[TT_A] == b->dtype[TT_A] && a->dtype[TT_B] == b->dtype[TT_B] &&
           a->accumulator == b->accumulator &&
           memcmp(a->transposed, b->transposed, sizeof a->transposed) == 0;
}

/* On the clocks that a final would have. */
static double final_us(const struct gpu *gpu, const struct plan *plan)
{
    const struct estimate estimate = model_estimate(&model_fitted, gpu, plan);
    return model_draws_full_power(gpu, &plan->problem) ? estimate.throttled_us : estimate.total_us;
}

/* 0 if the config is not valid for the problem. */
static double config_us(const struct db_key *key, const struct config *config)
{
    const struct target *target = target_find(key->gpu.target, nullptr);
    struct plan plan;
    const bool valid = target && plan_supports(target, &key->problem, nullptr) &&
                       plan_make(&plan, target, &key->problem, config, &(struct rejection){});
    return valid ? final_us(&key->gpu, &plan) : 0;
}

/* On an H100, extra waves of tiles cost up to twice what the model says, so waste counts twice. */
static void offer(struct loan *loan, const struct db_entry *lender, const struct db_key *wanted,
                  const struct config *config)
{
    const double there = config_us(&lender->key, &lender->winner.config);
    const double here = config_us(wanted, config);
    if (there == 0 || here == 0)
        return;
    const double us = lender->winner.time.us * here / there;
    const double waste = fmax(here / there / work_ratio(wanted, &lender->key), 1);
    const struct tt_problem *a = &lender->key.problem, *b = &wanted->problem;
    const double doubt = 1 + doubt_per_distance * distance(&lender->key, wanted) +
                         (a->n != b->n || a->k != b->k) * doubt_of_other_n_or_k +
                         !config_equal(config, &lender->winner.config) * doubt_of_refitting;
    if (!loan->lender || us * waste * doubt < loan->cautious_us)
        *loan = (struct loan){lender, *config, us, waste, us * waste * doubt};
}

void loan_consider(struct loan *loan, const struct db_entry *lender, const struct db_key *wanted)
{
    offer(loan, lender, wanted, &lender->winner.config);
}

struct refitting {
    struct loan *loan;
    const struct db_entry *lender;
    const struct db_key *wanted;
};

static void offer_refitted(const struct plan *plan, void *data)
{
    const struct refitting *refitting = data;
    offer(refitting->loan, refitting->lender, refitting->wanted, &plan->config);
}

/* Offers the winner with each height of block, and whatever has to follow from that. */
static void refit(struct loan *loan, const struct db_entry *lender, const struct db_key *wanted)
{
    enum { STEP = 8, MOST = 256 };
    const uint32_t following = KNOB_BIT(KNOB_INSTR_SHAPE) | KNOB_BIT(KNOB_TILES_PER_WARP) |
                               KNOB_BIT(KNOB_STAGES) | KNOB_BIT(KNOB_STORE_SLOTS);
    struct space space = {.target = target_find(wanted->gpu.target, nullptr),
                          .gpu = &wanted->gpu,
                          .problem = wanted->problem,
                          .pins = {lender->winner.config, KNOBS_ALL & ~following}};
    int *height = &space.pins.values.block[AXIS_M];
    for (*height = STEP; *height <= MOST; *height += STEP)
        space_enumerate(&space, offer_refitted, &(struct refitting){loan, lender, wanted});
}

static bool lends_within(const struct db_entry *entry, const struct db_key *wanted, double most)
{
    return entry->has_winner && have_same_kind_of_inputs(&entry->key.problem, &wanted->problem) &&
           distance(&entry->key, wanted) <= most;
}

/* The winner of the same problem in another timing regime, which needs no guessing. */
static struct loan own_winner(const GArray *entries, const struct db_key *wanted)
{
    struct loan loan = {};
    for (guint i = 0; i < entries->len; i++) {
        const struct db_entry *entry = &g_array_index(entries, struct db_entry, i);
        struct loan own = {};
        if (entry->has_winner && tt_problem_equal(&entry->key.problem, &wanted->problem))
            loan_consider(&own, entry, wanted);
        if (own.lender &&
            (!loan.lender || timing_rank(entry->key.timing) < timing_rank(loan.lender->key.timing)))
            loan = own;
    }
    return loan;
}

/* The time of the next smaller M that was tuned, or 0. */
static double fewer_rows_us(const GArray *entries, const struct db_key *wanted)
{
    struct tt_problem fewer = wanted->problem;
    int64_t most_m = 0;
    double us = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct db_entry *entry = &g_array_index(entries, struct db_entry, i);
        fewer.m = entry->key.problem.m;
        if (entry->has_winner && fewer.m > most_m && fewer.m < wanted->problem.m &&
            entry->key.timing == wanted->timing && tt_problem_equal(&entry->key.problem, &fewer)) {
            most_m = fewer.m;
            us = entry->winner.time.us;
        }
    }
    return us;
}

struct loan nearest_winner(const GArray *entries, const struct db_key *wanted)
{
    struct loan loan = own_winner(entries, wanted);
    if (loan.lender)
        return loan;
    for (guint i = 0; i < entries->len; i++) {
        const struct db_entry *entry = &g_array_index(entries, struct db_entry, i);
        if (lends_within(entry, wanted, nearby))
            loan_consider(&loan, entry, wanted);
    }
    const struct loan unchanged = loan;
    for (guint i = 0; unchanged.waste > tolerable_waste && i < entries->len; i++) {
        const struct db_entry *entry = &g_array_index(entries, struct db_entry, i);
        if (entry == unchanged.lender || lends_within(entry, wanted, refitting_distance))
            refit(&loan, entry, wanted);
    }
    /* The best of several estimates tends to be the one that errs most. */
    loan.us = fmax(loan.us, fewer_rows_us(entries, wanted));
    return loan;
}

bool nearest_estimate(const struct db_key *wanted, struct config *config, double *us,
                      struct tt_error *error)
{
    const struct space space = {.target = target_find(wanted->gpu.target, error),
                                .gpu = &wanted->gpu,
                                .problem = wanted->problem};
    struct plan plan;
    if (!space.target || !plan_supports(space.target, &space.problem, error) ||
        !space_first_choice(&space, &plan, error))
        return false;
    *config = plan.config;
    *us = final_us(&wanted->gpu, &plan);
    return true;
}
