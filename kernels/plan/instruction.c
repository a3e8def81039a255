/* The first steps of a plan: its instruction and its loader, and the knobs that go with them. */
#include "kernels/plan/steps.h"
#include "kernels/runtime/integers.h"
#include "kernels/spec/limits.h"

/* A thread reads 16 bytes at once where it can; ldmatrix does so with the instruction's own 4. */
static void choose_steps(struct plan *plan)
{
    enum { OUTER_PRODUCT_WIDTH = 4 }; /* a wider one would hold too many widened inputs */
    const struct config *config = &plan->config;
    const int widest = PLAN_WIDEST_ACCESS / plan->element_bytes, own = plan->instruction->k_width;
    if (config->family != FAMILY_SIMT) {
        const bool by_ldmatrix =
            target_is(plan->target, ISA_NVIDIA) && own * plan->element_bytes == TT_REGISTER_BYTES;
        plan->steps.by_ldmatrix = by_ldmatrix;
        plan->steps.k_width =
            by_ldmatrix || instruction_is_deep(plan->instruction) ? own : MAX(own, widest);
        plan->steps.depth =
            by_ldmatrix ? plan->instruction->k : plan_operand(plan, SIDE_ROWS).extent[DIM_COLUMNS];
        return;
    }
    plan->steps.k_width = widest;
    if (config->instr_shape[AXIS_K] == 1) {
        const bool k_major = plan_stages_k_major(plan, TT_A) || plan_stages_k_major(plan, TT_B);
        plan->steps.k_width = k_major ? MIN(widest, OUTER_PRODUCT_WIDTH) : 1;
    }
    plan->steps.depth = plan->steps.k_width * config->instr_shape[AXIS_K];
}

bool plan_choose_instruction(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    const struct types types = types_of(&plan->problem);
    const int *shape = config->instr_shape;
    const struct instruction *row =
        limit_instruction(plan->target, config->family, types, shape, why);
    if (!row)
        return false;
    const bool simt = config->family == FAMILY_SIMT;
    if (!plan_has_family(plan->target, config->family, types) || !(simt || row->result))
        return reject(why, RULE_INSTRUCTION,
                      "kernels with %s's %d,%d,%d are not generated yet; 'tiletune check' "
                      "validates their configs",
                      family_name(config->family), shape[AXIS_M], shape[AXIS_N], shape[AXIS_K]);
    if (target_is(plan->target, ISA_SM90) && config->family == FAMILY_MMA &&
        row->inputs & DTYPE_BIT(TT_E4M3) && row->k == 16)
        return reject(why, RULE_INSTRUCTION,
                      "fp8's 16,8,16 needs PTX 8.7, and kernels for sm_90 keep to 8.4");
    plan->instruction = row;
    plan->group_threads = instruction_warps(row) * plan->target->warp_threads;
    if (simt && shape[AXIS_M] * shape[AXIS_N] * shape[AXIS_K] == 1)
        return reject(why, RULE_INSTR_SHAPE,
                      "a simt kernel's instr_shape is the %d lanes of a warp along M,N,K",
                      plan->group_threads);
    if (simt && config->swap)
        return reject(why, RULE_INSTRUCTION, "simt has no swap: exchange its lanes instead");
    plan->element_bytes = tt_dtype_bits(types.a) / 8;
    plan->sum_bytes = tt_dtype_bits(types.accumulator) / 8;
    plan->output_bytes = tt_dtype_bits(plan->problem.dtype[TT_C]) / 8;
    plan->promotes = !simt && target_is(plan->target, ISA_NVIDIA) && plan->element_bytes == 1 &&
                     types.accumulator == TT_F32;
    plan->steps.depth = row->k;
    if (plan_is_warp_level(plan))
        choose_steps(plan);
    return limit_warpgroup(row, config->warps_per_cta[SIDE_ROWS], why);
}

bool plan_check_amd_knobs(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    const struct instruction *row = plan->instruction;
    if (!target_is(plan->target, ISA_AMD) && (config->waves_per_simd || config->chiplets))
        return reject(why, RULE_PIPELINE, "waves_per_simd and chiplets are for AMD's targets");
    if (config->transposed && row->family != FAMILY_MFMA && row->family != FAMILY_WMMA)
        return reject(why, RULE_INSTRUCTION, "only mfma and AMD's wmma can be transposed");
    if (config->interleave &&
        (!target_is(plan->target, ISA_AMD) || row->m < 16 || row->n_least < 16))
        return reject(why, RULE_INSTRUCTION, "only AMD's 16x16 and 32x32 tiles can interleave");
    if (config->transposed && instruction_is_deep(row) && row->m == 4)
        return reject(why, RULE_MFMA_TRANSPOSED,
                      "a transposed 4x64 MFMA cannot share its narrow operand along K; its K is %d",
                      row->k_width);
    return limit_tall_mfma(row, config->transposed, why);
}

/* One that is not transposed, and so aligned, in the workspace anyway. */
static bool has_unaligned_input(const struct plan *plan)
{
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (!tt_rows_are_aligned(&plan->problem, input) &&
            plan_stages_k_major(plan, input) == tt_problem_k_major(&plan->problem, input))
            return true;
    }
    return false;
}

bool plan_choose_loader(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    const struct target *target = plan->target;
    const int multicast = config->cluster[AXIS_M] * config->cluster[AXIS_N];
    plan->recipe.overlaps = target_is(target, ISA_SINCE_SM90);
    if (config->pingpong && plan_is_warp_level(plan))
        return reject(why, RULE_PIPELINE, "only wgmma has pingpong");
    if (!plan_has_loader(target, config->family, config->loader))
        return reject(why, RULE_LOADER, "%s on %s has no loader=%s", family_name(config->family),
                      target->name, knob_info(KNOB_LOADER)->words[config->loader]);
    if (config->realign && (config->loader == LOADER_TMA || !has_unaligned_input(plan)))
        return reject(why, RULE_LOADER, "realign is for unaligned rows, and not with loader=tma");
    if (target_is(target, ISA_SM120) && multicast > 1)
        return reject(why, RULE_LOADER, "%s only emulates multicast", target->name);
    if (config->loader == LOADER_TMA)
        return true;
    if (config->prefetch || multicast > 1 || plan_splits_in_cluster(plan))
        return reject(
            why, RULE_LOADER,
            "prefetch, cluster, and split_k without reduce_pass need loader=tma%s",
            plan_has_loader(target, config->family, LOADER_TMA) ? "" : ", which this target lacks");
    return config->trigger == 0 || (config->trigger == 100 && plan->recipe.overlaps) ||
           reject(why, RULE_LOADER, "without TMA, trigger is 0; or 100, from sm_90 on");
}
