#include "search/model_step.h"

#include "kernels/runtime/integers.h"

/* Warpgroups */

static double instruction_cycles(const struct model *model, const struct plan *plan)
{
    const struct instruction *instruction = plan->instruction;
    const int rows = instruction->m, columns = plan->config.instr_shape[AXIS_N];
    const double tensor = 2.0 * rows * columns * instruction->k / instruction->flops_per_cycle;
    const double lines =
        (double)(rows + columns) * instruction->k * plan->element_bytes / (double)TT_LINE_BYTES;
    return soft_max(model->tensor_slowdown * tensor, model->operand_cycles * lines,
                    2 * model->step_sharpness);
}

/* A warpgroup that promotes its sums alternates between the tensor cores and adding. */
static double promotion_cycles(const struct model *model, const struct plan *plan,
                               double instructions)
{
    const double round_trip_cycles = 100;
    if (!plan->promotes)
        return 0;
    const double own = instructions / plan->team_groups;
    const double rounds =
        own * plan->instruction->k / MIN(plan->config.block[AXIS_K], PLAN_PROMOTION_K);
    return own * instruction_cycles(model, plan) +
           rounds * (round_trip_cycles + plan->fragment_size);
}

static double warpgroup_cycles(const struct model *model, const struct plan *plan)
{
    const double instructions = (double)plan->team_groups * plan->sides[SIDE_ROWS].tiles *
                                plan->sides[SIDE_COLUMNS].tiles * plan->config.block[AXIS_K] /
                                plan->instruction->k;
    return fmax(instructions * instruction_cycles(model, plan),
                promotion_cycles(model, plan, instructions));
}

/* Warps */

/* What one warp does in a K tile. */
struct warp_work {
    double instructions, shared_cycles;
};

static void add_reads(const struct model *model, const struct plan *plan, enum side which,
                      struct warp_work *work)
{
    const struct side_plan *side = &plan->sides[which];
    const struct access access = plan_access(plan, which);
    const bool simt = plan->config.family == FAMILY_SIMT;
    const int copies = simt ? plan->config.instr_shape[!which] : 1;
    const double elements = (double)side->tiles * plan_step_elements(plan, which) *
                            plan->config.block[AXIS_K] / plan->steps.depth;
    const double reads = elements * plan->element_bytes / access.bytes;
    const double lines = fmax(
        (double)access.bytes * plan->group_threads / (plan->target->banks.count * BANK_BYTES), 1);
    const bool rounds = plan_rounds_inputs(plan);
    work->instructions +=
        reads + (simt ? plan->element_bytes < plan->sum_bytes : 2 * rounds) * elements;
    if (!simt && !side->k_major && !plan->steps.by_ldmatrix && plan->element_bytes == 2)
        work->instructions += elements / 2; /* to pair neighbours along K */
    work->shared_cycles += reads * lines * access.ways * model->read_cycles *
                           (copies > 1 ? model->broadcast_share : 1);
    if (plan->config.loader == LOADER_TMA)
        return;
    work->instructions += model->copy_issues * plan_copies(plan, side);
    work->shared_cycles += model->copy_cycles * plan_copies(plan, side) *
                           (plan_loads_directly(plan) ? side->copy_bytes : PLAN_WIDEST_ACCESS) *
                           plan->group_threads / (double)TT_LINE_BYTES;
}

/* Arithmetic, issuing and shared memory limit it; and so do stalls that no other warp fills. */
static double warp_cycles(const struct model *model, const struct plan *plan,
                          const struct workshare *share)
{
    const struct config *config = &plan->config;
    const bool simt = config->family == FAMILY_SIMT;
    const double sums =
        (double)plan->accumulators * config->block[AXIS_K] / config->instr_shape[AXIS_K];
    struct warp_work work = {
        .instructions = simt ? sums : sums / plan_instruction_sums(plan) + plan->promotes * sums};
    add_reads(model, plan, SIDE_ROWS, &work);
    add_reads(model, plan, SIDE_COLUMNS, &work);

    const double warps = plan->groups, all_warps = warps * share->together;
    const double schedulers = fmin(PLAN_SCHEDULERS, all_warps);
    const double arithmetic =
        2.0 * config->block[AXIS_M] * config->block[AXIS_N] * config->block[AXIS_K] /
        instruction_rate(plan->target, plan->instruction) * (double)PLAN_SCHEDULERS / schedulers *
        (simt ? 1 : model->matrix_slowdown);
    const double issuing = model->issue_slowdown * work.instructions * warps / schedulers;
    const double busy = soft_max(simt ? fmax(arithmetic, issuing)
                                      : soft_max(arithmetic, issuing, model->warp_sharpness),
                                 work.shared_cycles * warps, model->warp_sharpness);
    const double stalls =
        (model->step_stall_cycles + !plan->steps.ahead * model->late_stall_cycles) *
        config->block[AXIS_K] / plan->steps.depth;
    return busy + stalls * warps / schedulers / pow(all_warps / schedulers, 2) +
           (config->loader != LOADER_TMA) * model->turn_stall_cycles / share->together;
}

/* Both */

/* The instructions, the loads' bandwidth and the loads' latency limit it. */
double model_step_cycles(const struct model *model, const struct plan *plan,
                         const struct workshare *share)
{
    const struct config *config = &plan->config;
    const bool by_tma = config->loader == LOADER_TMA;
    const double compute =
        plan_is_warp_level(plan) ? warp_cycles(model, plan, share) : warpgroup_cycles(model, plan);
    const double rows =
        (double)(MIN(config->block[AXIS_M], plan->problem.m) + config->block[AXIS_N]);
    const int run_bytes = MIN(plan_side_along(plan, AXIS_N)->row_bytes, TT_LINE_BYTES);
    const double narrowness = pow((double)TT_LINE_BYTES / run_bytes, model->narrow_power);
    const double ingest = model->ingest_cycles * narrowness * rows * config->block[AXIS_K] *
                          plan->element_bytes / (double)TT_LINE_BYTES;
    const bool multicast = config->cluster[AXIS_M] * config->cluster[AXIS_N] > 1;
    const double refill = (by_tma ? model->latency_cycles : model->copy_latency_cycles) +
                          multicast * model->multicast_cycles + ingest;
    /* Threads spread their asynchronous loads over a K tile, so those start late. */
    const double late = config->loader != LOADER_ASYNC ? 0 : plan_loads_directly(plan) ? 0.25 : 0.5;
    const double ahead = MAX(config->stages - 1, 1) - late;
    const double in_flight = fmin(ahead, (double)share->waves * share->steps) * share->together;
    return soft_max(soft_max(compute, ingest, model->step_sharpness), refill / in_flight,
                    model->step_sharpness);
}
