#include "search/final.h"

#include "search/model.h"

bool final_is_heavy(const struct lab *lab, const struct tt_problem *problem)
{
    return model_draws_full_power(&lab_device(lab)->gpu, problem);
}

bool final_run(struct final *final, struct lab *lab, struct tt_error *error)
{
    GPtrArray *contenders = final->contenders;
    if (!lab_race(lab, RACE_FINAL, (struct contender **)contenders->pdata, contenders->len,
                  &final->rotation_bytes, error))
        return false;
    contenders_sort(contenders);
    final->best = NULL;
    final->vendor = (struct duration){0};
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
