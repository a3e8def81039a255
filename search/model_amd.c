#include "search/model_amd.h"

#include "kernels/runtime/integers.h"
#include "search/model_step.h"

/* What L2 delivers to a multiprocessor in a cycle while all of them read. */
static double l2_bytes_a_cycle(const struct target *target)
{
    if (target_is(target, ISA_GFX908))
        return 34;
    if (target_is(target, ISA_GFX90A))
        return 39;
    return target_is(target, ISA_GFX942) ? 54 : target_is(target, ISA_GFX1250) ? 128 : 64;
}

/* A compute unit's vector cache takes 64 bytes a cycle. */
static double cache_bytes_a_cycle(const struct target *target)
{
    return target_is(target, ISA_GFX1250) ? 256 : 64 * target->shared_memories;
}

static bool loads_dwords(const struct plan *plan)
{
    return plan_loads_directly(plan) && plan->sides[SIDE_ROWS].copy_bytes < PLAN_WIDEST_ACCESS;
}

/* What keeps the matrix units from their nominal rate, even where nothing else is a limit. */
static double matrix_slowdown(const struct plan *plan)
{
    const struct config *config = &plan->config;
    double slowdown = 1.1;
    if (config->instr_shape[AXIS_M] == 32) /* it moves twice the sums, and so lowers the clock */
        slowdown += 0.05;
    if (config->loader == LOADER_REGISTERS) /* a store to LDS holds up its wave */
        slowdown += 0.1;
    if (loads_dwords(plan)) /* so do four times as many loads */
        slowdown += 0.25;
    if (config->block[AXIS_K] == plan->steps.depth) /* a lone step copies what it has read ahead */
        slowdown += 0.2;
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) { /* narrow reads of LDS */
        if (!plan->sides[which].k_major)
            slowdown += 0.4 / plan->sides[which].vector;
    }
    return slowdown;
}

struct model model_for_amd(const struct model *model, const struct plan *plan)
{
    const struct target *target = plan->target;
    const struct config *config = &plan->config;
    const bool woven = plan->steps.ahead && config->family != FAMILY_SIMT;
    const double line_bytes = TT_LINE_BYTES;
    const double bank_lines = (double)(target->banks.count * BANK_BYTES) / line_bytes;
    struct model amd = *model;

    amd.ingest_cycles = line_bytes / cache_bytes_a_cycle(target);
    if (loads_dwords(plan))
        amd.ingest_cycles *=
            2; /* each dword takes an address, and each instruction a write of M0 */
    amd.l2_cycles = line_bytes / l2_bytes_a_cycle(target);
    amd.memory_slowdown = 1.25;
    amd.copy_latency_cycles = 600;

    amd.matrix_slowdown = matrix_slowdown(plan);
    amd.issue_slowdown = target_is(target, ISA_CDNA) ? 4 : 1.15; /* 64 lanes on a SIMD of 16 */
    amd.copy_issues = config->loader == LOADER_REGISTERS ? 2 : 1.5;
    amd.read_cycles = 1.0 / target->shared_memories;
    amd.broadcast_share = 1;
    /* Stores from registers run at half the banks' rate. */
    amd.copy_cycles = (config->loader == LOADER_REGISTERS ? 2 : 1) * amd.read_cycles / bank_lines;
    amd.warp_sharpness = woven ? 6 : 3;
    amd.step_stall_cycles = woven ? 10 : 30;
    amd.late_stall_cycles = 120;
    amd.turn_stall_cycles = (woven ? 50 : 150) * (config->stages == 1 ? 2 : 1);

    /* Untransposed, a thread stores one output at a time. */
    amd.plain_store_cycles = config->transposed || config->family == FAMILY_SIMT ? 0.1 : 0.25;
    amd.patch_store_cycles = config->transposed ? 0.08 : 0.1;

    amd.launch_us = amd.pass_us = 2.5; /* launches never overlap */
    amd.exclusive_us = 0;
    amd.cta_us = 0.001;
    return amd;
}
