#include "search/final.h"

#include "search/model.h"

bool final_is_heavy(const struct lab *lab, const struct tt_problem *problem)
{
    return model_draws_full_power(&lab_device(lab)->gpu, problem);
}

static void add_vendor_contender(GPtrArray *contenders, const struct tt_problem *problem,
                                 struct entrant entrant)
{
    struct contender *contender = g_new0(struct contender, 1);
    contender->problem = *problem;
    contender->entrant = entrant;
    g_ptr_array_add(contenders, contender);
}

/* The baseline must be right and accurate, but it need not be repeatable. */
static bool certify_vendor(struct lab *lab, struct contender *contender, struct tt_error *error)
{
    if (!lab_certify(lab, contender, error))
        return false;
    if (contender->verdict.outcome == OUTCOME_UNREPEATABLE)
        contender->verdict.outcome = OUTCOME_OK;
    return true;
}

/* All of the vendor's candidates, by their time in a heat. */
static GPtrArray *rank_vendor(struct lab *lab, const struct tt_problem *problem, int candidates,
                              struct tt_error *error)
{
    g_autoptr(GPtrArray) all = contenders_new();
    for (int i = 0; i < candidates; i++)
        add_vendor_contender(all, problem, (struct entrant){.vendor_candidate = i});
    for (guint first = 0; first < all->len; first += RACE_MAX_ENTRANTS) {
        if (!lab_race(lab, RACE_HEAT, (struct contender **)&all->pdata[first],
                      MIN(all->len - first, RACE_MAX_ENTRANTS), nullptr, error))
            return nullptr;
    }
    contenders_sort(all);
    return g_steal_pointer(&all);
}

bool final_enter_vendor(struct final *final, struct lab *lab, const struct tt_problem *problem,
                        struct tt_error *error)
{
    /* A heat misranks compute-bound kernels, so the vendor gets the margin that ours get. */
    enum { FINALISTS = 6 };
    const double close = 1.12;
    if (!lab_ask_vendor(lab, problem, &final->offer, error))
        return false;
    g_autoptr(GPtrArray) all = rank_vendor(lab, problem, final->offer.candidates, error);
    if (!all)
        return false;
    double best_us = 0;
    for (guint i = 0, kept = 0; i < all->len && kept < FINALISTS; i++) {
        struct contender *next = all->pdata[i];
        if (kept && next->time.us > close * best_us)
            break;
        if (!certify_vendor(lab, next, error))
            return false;
        if (!contender_is_good(next))
            continue;
        add_vendor_contender(final->contenders, problem, next->entrant);
        best_us = kept++ ? best_us : next->time.us;
    }
    return true;
}

bool final_run(struct final *final, struct lab *lab, struct tt_error *error)
{
    GPtrArray *contenders = final->contenders;
    if (!lab_race(lab, RACE_FINAL, (struct contender **)contenders->pdata, contenders->len,
                  &final->rotation_bytes, error))
        return false;
    contenders_sort(contenders);
    final->best = nullptr;
    final->vendor = (struct duration){};
    for (guint i = contenders->len; i-- > 0;) {
        const struct contender *contender = contenders->pdata[i];
        if (!contender_is_good(contender))
            continue;
        if (contender->entrant.vendor_candidate == ENTRANT_OURS)
            final->best = contender;
        else
            final->vendor = contender->time;
    }
    return true;
}
