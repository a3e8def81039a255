#include "search/model_amd.h"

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

struct model model_for_amd(const struct model *model, const struct plan *plan)
{
    const struct target *target = plan->target;
    const struct config *config = &plan->config;
    const bool woven = plan->steps.ahead && config->family != FAMILY_SIMT;
    const double bank_lines = (double)target->banks.count * BANK_BYTES / LINE_BYTES;
    struct model amd = *model;

    amd.ingest_cycles = LINE_BYTES / cache_bytes_a_cycle(target);
    amd.l2_cycles = LINE_BYTES / l2_bytes_a_cycle(target);
    amd.memory_slowdown = 1.25;
    amd.copy_latency_cycles = 800;

    /* A 32x32 MFMA moves twice the sums for its work, and so lowers the clock. */
    amd.matrix_slowdown = config->instr_shape[AXIS_M] == 32 ? 1.15 : 1.1;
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
