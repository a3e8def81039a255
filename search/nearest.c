#include "search/nearest.h"

#include "search/space.h"

#include <math.h>

/* Distances count doublings of the sizes. The model errs more the further it has to scale. */
static const double nearby = 4, doubt_per_distance = 0.01;

double octaves_apart(int64_t a, int64_t b)
{
    return fabs(log2((double)a / (double)b));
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
    const struct target *target = target_find(key->gpu.target, NULL);
    struct plan plan;
    const bool valid = target && plan_supports(target, &key->problem, NULL) &&
                       plan_make(&plan, target, &key->problem, config, &(struct rejection){0});
    return valid ? final_us(&key->gpu, &plan) : 0;
}

void loan_consider(struct loan *loan, const struct db_entry *lender, const struct db_key *wanted)
{
    const struct config *config = &lender->winner.config;
    const double there = config_us(&lender->key, config), here = config_us(wanted, config);
    if (there == 0 || here == 0)
        return;
    const double us = lender->winner.time.us * here / there;
    const double doubted_us = us * (1 + doubt_per_distance * distance(&lender->key, wanted));
    if (!loan->lender || doubted_us < loan->doubted_us)
        *loan = (struct loan){lender, us, doubted_us};
}

struct loan nearest_winner(const GArray *entries, const struct db_key *wanted)
{
    struct loan loan = {0};
    for (guint i = 0; i < entries->len; i++) {
        const struct db_entry *entry = &g_array_index(entries, struct db_entry, i);
        if (entry->has_winner && have_same_kind_of_inputs(&entry->key.problem, &wanted->problem) &&
            distance(&entry->key, wanted) <= nearby)
            loan_consider(&loan, entry, wanted);
    }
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
