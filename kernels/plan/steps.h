/* The steps of plan_make(), in order. Each builds on those before it, or names a broken rule. */
#pragma once

#include "kernels/plan.h"

bool plan_choose_instruction(struct plan *plan, struct rejection *why);
bool plan_check_amd_knobs(struct plan *plan, struct rejection *why);
bool plan_choose_loader(struct plan *plan, struct rejection *why);
bool plan_cover_block(struct plan *plan, struct rejection *why);
bool plan_divide_among_ctas(struct plan *plan, struct rejection *why);
bool plan_check_index_range(struct plan *plan, struct rejection *why);
bool plan_stage_operands(struct plan *plan, struct rejection *why);
bool plan_budget_registers(struct plan *plan, struct rejection *why);
bool plan_stage_output(struct plan *plan, struct rejection *why);
bool plan_allocate_shared(struct plan *plan, struct rejection *why);

/* Whether the operand of a side lies in shared memory with neighbours along K together. */
bool plan_stages_k_major(const struct plan *plan, enum tt_operand operand);

/* From one row of sums in shared memory to the next: a warp's writes then reach all banks. */
static inline int plan_sums_pitch(const struct plan *plan, int columns)
{
    return plan->config.swap ? columns + PLAN_RUN : columns | 8;
}
