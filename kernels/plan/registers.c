/* The registers that a plan needs and may have, and how many CTAs they leave room for. */
#include "kernels/plan/steps.h"
#include "kernels/runtime/integers.h"
#include "kernels/spec/limits.h"

enum { MAX_THREAD_REGISTERS = 248 };

static int register_floor(int registers)
{
    return MIN(registers / REGISTER_STEP * REGISTER_STEP, MAX_THREAD_REGISTERS);
}

static int sum_registers(const struct plan *plan)
{
    return plan->accumulators * plan->sum_bytes / TT_REGISTER_BYTES;
}

/* The registers that hold a side's inputs for one step. */
static int operand_registers(const struct plan *plan, enum side which)
{
    const int bytes = plan->config.family == FAMILY_SIMT ? plan->sum_bytes : plan->element_bytes;
    return plan->sides[which].tiles * plan_step_elements(plan, which) * bytes / TT_REGISTER_BYTES;
}

/*
 * The registers that hold the next K tile on its way to shared memory, and its offsets in a window.
 */
static int loader_registers(const struct plan *plan)
{
    int registers = 0;
    for (enum side which = SIDE_ROWS; plan->config.loader != LOADER_TMA && which < SIDE_COUNT;
         which++) {
        const struct side_plan *side = &plan->sides[which];
        const int data = plan->config.loader == LOADER_REGISTERS
                             ? MAX(side->copy_bytes / TT_REGISTER_BYTES, 1)
                             : 0;
        registers += plan_copies(plan, side) * (data + plan->by_windows);
    }
    return registers;
}

/* Interleaved tiles are read together, and only then sorted into each instruction's registers. */
static int sorting_registers(const struct plan *plan)
{
    int most = 0;
    for (enum side which = SIDE_ROWS; plan->config.interleave && which < SIDE_COUNT; which++) {
        if (plan->sides[which].vector > 1)
            most = MAX(most, operand_registers(plan, which) / plan->sides[which].tiles);
    }
    return most;
}

/*
 * A warp holds the rows' inputs and passes the columns' by them; or, with room, two steps' of both.
 */
static bool count_registers(struct plan *plan, int most, struct rejection *why)
{
    enum { ADDRESSES = 8, MOST_INSTRUCTIONS = 4096 };
    /* AMD keeps what a wave shares in scalar registers. */
    const int spare = plan->by_windows ? ADDRESSES : PLAN_SPARE_REGISTERS;
    plan->registers = sum_registers(plan) + (plan->promotes ? plan->fragment_size : 0) + spare;
    if (plan_is_warp_level(plan)) {
        const bool simt = plan->config.family == FAMILY_SIMT;
        const int rows = operand_registers(plan, SIDE_ROWS),
                  columns = operand_registers(plan, SIDE_COLUMNS);
        const int own =
            plan->registers + loader_registers(plan) + sorting_registers(plan) + ADDRESSES;
        plan->steps.ahead =
            own + 2 * (rows + columns) <= most && !(simt && plan->steps.k_width > 1);
        plan->registers =
            own + (plan->steps.ahead
                       ? 2 * (rows + columns)
                       : rows + MIN(columns, 2 * columns / plan->sides[SIDE_COLUMNS].tiles));
        const int instructions = plan->accumulators / (simt ? 1 : plan_instruction_sums(plan)) *
                                 (plan->config.block[AXIS_K] / plan->config.instr_shape[AXIS_K]);
        if (instructions > MOST_INSTRUCTIONS)
            return reject(why, RULE_PIPELINE,
                          "a K tile takes a warp %d instructions; the most is %d", instructions,
                          MOST_INSTRUCTIONS);
    }
    return (plan->registers <= most && plan->accumulators <= PLAN_MAX_ACCUMULATORS) ||
           reject(why, RULE_REGISTERS, "needs %d registers a thread; %d warps can have %d",
                  plan->registers, plan_compute_threads(plan) / plan->target->warp_threads, most);
}

/*
 * Each quarter of a multiprocessor holds one warp of every warpgroup, and one quarter also holds
 * the producer. If an even share is too small, the producer becomes a whole warpgroup, which can
 * hand its registers over with setmaxnreg.
 */
static bool share_with_producer(struct plan *plan, struct rejection *why)
{
    enum { LEAN_PRODUCER = 24, EASY_PRODUCER = 40, COMFORT = 8 };
    const int groups = plan_compute_threads(plan) / WARPGROUP_THREADS;
    const int at_entry = register_floor(plan->target->registers / WARPGROUP_THREADS / (groups + 1));
    const int pool = at_entry * (groups + 1);
    const int most = register_floor((pool - LEAN_PRODUCER) / groups);
    const int for_one = plan->fragment_size + PLAN_SPARE_REGISTERS;
    if (!count_registers(plan, most, why))
        return false;
    if (for_one > at_entry)
        return reject(why, RULE_REGISTERS,
                      "one instruction needs %d registers at entry; %d warpgroups start with %d",
                      for_one, groups, at_entry);

    const int wanted = plan->registers + COMFORT;
    plan->recipe.threads = groups * WARPGROUP_THREADS + WARP_THREADS;
    if (wanted > at_entry && most > at_entry) {
        const int easy = register_floor((pool - EASY_PRODUCER) / groups);
        plan->consumer_registers = wanted <= easy ? easy : most;
        plan->producer_registers = register_floor(pool - groups * plan->consumer_registers);
        plan->recipe.threads = (groups + 1) * WARPGROUP_THREADS;
    }
    return true;
}

/* Of one lane of a scheduler, for all its warps. */
static int simd_registers(const struct target *target)
{
    return target->registers / PLAN_SCHEDULERS / target->warp_threads;
}

bool plan_budget_registers(struct plan *plan, struct rejection *why)
{
    const struct target *target = plan->target;
    if (plan->config.loader == LOADER_TMA)
        return share_with_producer(plan, why);
    plan->recipe.threads = plan_compute_threads(plan);
    const int warps = MAX(plan_waves_per_simd(plan, 1), plan->config.waves_per_simd);
    int most = MIN(simd_registers(target) / warps, target->thread_registers);
    if (target_is(target, ISA_CDNA)) {
        const int most_waves = target_is(target, ISA_GFX908) ? 10 : 8;
        if (warps > most_waves) /* LLVM would ignore the whole budget */
            return reject(why, RULE_REGISTERS, "a SIMD of %s holds at most %d waves", target->name,
                          most_waves);
        const int sums = sum_registers(plan);
        const int agprs = plan->config.family == FAMILY_MFMA && sums <= PLAN_VGPRS ? sums : 0;
        most =
            target->sums_apart ? most + (agprs <= most ? agprs : 0) : MIN(most, PLAN_VGPRS + agprs);
    }
    return count_registers(plan, most, why);
}

int plan_residency(const struct plan *plan)
{
    enum { MOST_USEFUL = 8 };
    const struct target *target = plan->target;
    if (plan->consumer_registers)
        return 1;
    const int by_shared = (target->shared_bytes + target->shared_bytes_reserved) /
                          (plan->recipe.shared_bytes + target->shared_bytes_reserved) *
                          target->shared_memories;
    const int apart =
        target->sums_apart && plan->config.family == FAMILY_MFMA ? sum_registers(plan) : 0;
    const int registers = (int)tt_round_up(MAX(plan->registers - apart, apart), REGISTER_STEP);
    g_assert(registers > 0);
    const int threads = simd_registers(target) / registers * PLAN_SCHEDULERS * target->warp_threads;
    return CLAMP(MIN(by_shared, MIN(threads, target->max_threads) / plan->recipe.threads), 1,
                 MOST_USEFUL);
}
