#include "kernels/plan/invariance.h"
#include "kernels/plan/steps.h"

bool plan_make(struct plan *plan, const struct target *target, const struct tt_problem *problem,
               const struct config *config, struct rejection *why)
{
    static bool (*const steps[])(struct plan *, struct rejection *) = {
        plan_choose_instruction, plan_check_amd_knobs,   plan_choose_loader,  plan_cover_block,
        plan_divide_among_ctas,  plan_check_index_range, plan_stage_operands, plan_budget_registers,
        plan_stage_output,       plan_allocate_shared,   invariance_check,
    };
    *plan = (struct plan){.target = target, .problem = *problem, .config = *config};
    for (why->passed = 0; why->passed < (int)G_N_ELEMENTS(steps); why->passed++) {
        if (!steps[why->passed](plan, why))
            return false;
    }
    return true;
}

bool plan_make_or_fail(struct plan *plan, const struct target *target,
                       const struct tt_problem *problem, const struct config *config,
                       struct tt_error *error)
{
    struct rejection why = {.explain = true};
    return plan_make(plan, target, problem, config, &why) ||
           tt_fail(error, TT_NEGATIVE, "%s (rule %s)", why.message, rule_name(why.rule));
}
