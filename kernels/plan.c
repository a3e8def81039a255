#include "kernels/plan.h"

#include "kernels/invariance.h"
#include "kernels/layout/swizzle.h"
#include "kernels/runtime/integers.h"
#include "kernels/spec/limits.h"

enum {
    GOOD_RUN_BYTES = 256,
    WIDEST_SWIZZLE = 128,
    MAX_THREAD_REGISTERS = 248,
    /* Room of their own saves partial sums a round of barriers, but must not cost a stage. */
    MAX_SEPARATE_PARTIALS = 20 * 1024,
};

bool plan_supports(const struct target *target, const struct tt_problem *problem,
                   struct tt_error *error)
{
    const enum tt_dtype *types = problem->dtype;
    const unsigned floats = DTYPE_BIT(TT_F16) | DTYPE_BIT(TT_BF16) | DTYPE_BIT(TT_F32);
    if (!target_is(target, ISA_SM90))
        return tt_fail(error, TT_NEGATIVE, "kernels are generated only for sm_90, not for %s",
                       target->name);
    if (!instruction_find(target, FAMILY_WGMMA, problem) || types[TT_A] == TT_B1 ||
        problem->accumulator == TT_F16)
        return tt_fail(error, TT_NEGATIVE,
                       "kernels are generated only for bf16, f16, tf32, e4m3 and e5m2 inputs with "
                       "f32 sums, and for s8 and u8");
    if (!(DTYPE_BIT(types[TT_C]) & floats) &&
        (types[TT_C] != TT_S32 || problem->accumulator != TT_S32 || problem->epilogue))
        return tt_fail(error, TT_NEGATIVE,
                       "kernels are generated only with an output of bf16, f16 or f32, or of s32 "
                       "for integers without an epilogue");
    return true;
}

static bool choose_instruction(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    if (config->family != FAMILY_WGMMA) {
        reject(why, RULE_INSTRUCTION, "no %s kernel is generated", family_name(config->family));
        return false;
    }
    const struct types types = types_of(&plan->problem);
    plan->instruction =
        limit_instruction(plan->target, config->family, types, config->instr_shape, why);
    plan->element_bytes = tt_dtype_bits(types.a) / 8;
    plan->output_bytes = tt_dtype_bits(plan->problem.dtype[TT_C]) / 8;
    plan->promotes = plan->element_bytes == 1 && types.accumulator == TT_F32;
    return plan->instruction &&
           limit_warpgroup(plan->instruction, config->warps_per_cta[SIDE_ROWS], why);
}

static bool cover_side(struct plan *plan, enum side which, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct side_plan *side = &plan->sides[which];
    side->axis = (which == SIDE_ROWS) != config->swap ? AXIS_M : AXIS_N;
    side->operand = side->axis == AXIS_M ? TT_A : TT_B;
    side->extent = config->block[side->axis];
    side->instruction = config->instr_shape[which];
    side->groups = config->warps_per_cta[which] / (which == SIDE_ROWS ? WARPGROUP_WARPS : 1);
    side->adjacent = config->tiles_per_warp[which];
    side->tiles = (int)tt_ceil_div(side->extent, (int64_t)side->instruction * side->groups);

    return limit_block_tiling(side->axis, side->extent, side->instruction,
                              side->groups * side->adjacent, which == SIDE_ROWS, why);
}

static bool cover_block(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    if (!cover_side(plan, SIDE_ROWS, why) || !cover_side(plan, SIDE_COLUMNS, why) ||
        !limit_block_tiling(AXIS_K, config->block[AXIS_K], plan->instruction->k, 1, false, why))
        return false;

    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    plan->k_tiles = (int)tt_ceil_div(plan->problem.k, config->block[AXIS_K]);
    plan->team_groups = rows->groups * columns->groups;
    plan->groups = plan->team_groups * (config->pingpong ? 2 : 1);
    plan->accumulators =
        rows->tiles * columns->tiles * rows->instruction * columns->instruction / WARPGROUP_THREADS;
    /* The producer may become one more warpgroup. */
    return limit_threads(plan->target, (plan->groups + 1) * WARPGROUP_WARPS, why);
}

static int needed_registers(const struct plan *plan)
{
    return plan->accumulators + (plan->promotes ? plan_fragment_size(plan) : 0) +
           PLAN_SPARE_REGISTERS;
}

static int register_floor(int registers)
{
    return MIN(registers / REGISTER_STEP * REGISTER_STEP, MAX_THREAD_REGISTERS);
}

/*
 * Each quarter of a multiprocessor holds one warp of every warpgroup, and one quarter also holds
 * the producer. If an even share is too small, the producer becomes a whole warpgroup, which can
 * hand its registers over with setmaxnreg.
 */
static bool budget_registers(struct plan *plan, struct rejection *why)
{
    enum { LEAN_PRODUCER = 24, EASY_PRODUCER = 40, COMFORT = 8 };
    const int groups = plan->groups;
    const int at_entry = register_floor(plan->target->registers / WARPGROUP_THREADS / (groups + 1));
    const int pool = at_entry * (groups + 1);
    const int needed = needed_registers(plan);
    const int most = register_floor((pool - LEAN_PRODUCER) / groups);
    const int for_one = plan_fragment_size(plan) + PLAN_SPARE_REGISTERS;
    if (needed > most)
        return reject(why, RULE_REGISTERS, "needs %d registers a thread; %d warpgroups can have %d",
                      needed, groups, most);
    if (for_one > at_entry)
        return reject(why, RULE_REGISTERS,
                      "one instruction needs %d registers at entry; %d warpgroups start with %d",
                      for_one, groups, at_entry);

    plan->recipe.threads = groups * WARPGROUP_THREADS + WARP_THREADS;
    if (needed + COMFORT > at_entry && most > at_entry) {
        const int easy = register_floor((pool - EASY_PRODUCER) / groups);
        plan->consumer_registers = needed + COMFORT <= easy ? easy : most;
        plan->producer_registers = register_floor(pool - groups * plan->consumer_registers);
        plan->recipe.threads = (groups + 1) * WARPGROUP_THREADS;
    }
    return true;
}

static bool form_cluster(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct tt_recipe *recipe = &plan->recipe;
    recipe->cluster = config->cluster[AXIS_M] * config->cluster[AXIS_N] * config->split_k;
    recipe->tile_m = config->block[AXIS_M] * config->cluster[AXIS_M];
    recipe->tile_n = config->block[AXIS_N] * config->cluster[AXIS_N];
    recipe->persistent = config->split_k == 1;
    if (!limit_cluster(plan->target, recipe->cluster, why))
        return false;
    if (config->split_k > plan->k_tiles)
        return reject(why, RULE_SPLIT_K, "split_k is %d, but K has only %d tiles", config->split_k,
                      plan->k_tiles);
    if (config->split_k > 1 && config->pingpong)
        return reject(why, RULE_SPLIT_K,
                      "with split_k a CTA has one tile, so pingpong cannot work");
    /* The padding spreads a warp's writes of its fragment over all banks. */
    plan->slices.pitch = config->swap ? config->block[AXIS_N] + 4 : config->block[AXIS_N] | 8;
    plan->slices.rows = (int)tt_ceil_div(config->block[AXIS_M], config->split_k);
    return true;
}

static bool check_index_range(struct plan *plan, struct rejection *why)
{
    const struct tt_recipe *recipe = &plan->recipe;
    const int64_t tiles_m = tt_ceil_div(plan->problem.m, recipe->tile_m);
    const int64_t tiles_n = tt_ceil_div(plan->problem.n, recipe->tile_n);
    const int64_t end = INT64_C(1) << 31;
    if (tiles_m * recipe->tile_m > end || tiles_n * recipe->tile_n > end ||
        (int64_t)plan->k_tiles * plan->config.block[AXIS_K] > end ||
        MAX(tiles_m, plan->config.group_m) * tiles_n >= end / recipe->cluster / plan->problem.batch)
        return reject(why, RULE_INDEX_RANGE, "the tiles' coordinates or their number exceed 2^31");
    return true;
}

static bool stage_operand(struct plan *plan, enum side which, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct side_plan *side = &plan->sides[which];
    const int row_bytes = swizzle_row_bytes(config->swizzle);
    const int width = row_bytes / plan->element_bytes;
    side->k_major = !(plan->instruction->abilities & CAN_TRANSPOSE) || /* else it is repacked */
                    tt_problem_k_major(&plan->problem, side->operand);
    if (side->k_major != tt_problem_k_major(&plan->problem, side->operand))
        plan->recipe.repack[side->operand] = TT_REPACK_TRANSPOSE;
    else if (!tt_rows_are_aligned(&plan->problem, side->operand))
        plan->recipe.repack[side->operand] = TT_REPACK_ALIGN;
    const int inner = side->k_major ? config->block[AXIS_K] : side->extent;
    if (!limit_operand_tiling(side->operand, side->k_major ? AXIS_K : side->axis, inner,
                              side->k_major ? inner : side->instruction, config->swizzle,
                              plan->element_bytes * 8, why))
        return false;
    side->panels = inner / width;
    side->panel_rows = side->k_major ? side->extent : config->block[AXIS_K];
    side->panel_bytes = side->panel_rows * row_bytes;
    side->offset = plan->shared.stage_bytes;
    plan->shared.stage_bytes += side->panels * side->panel_bytes;

    side->sharers = config->cluster[axis_across(side->axis)];
    const int box_rows = limit_multicast(side->operand, side->panel_rows, side->sharers, why);
    /* Memory is slow on short runs, but reading ahead of a long one only repeats its requests. */
    const bool reads_ahead = inner * plan->element_bytes < GOOD_RUN_BYTES;
    plan->recipe.boxes[side->operand] =
        (struct tt_box){width, box_rows, config->swizzle, reads_ahead};
    return box_rows > 0;
}

static bool stage_operands(struct plan *plan, struct rejection *why)
{
    if (!limit_swizzle(plan->config.swizzle, why))
        return false;
    if (plan->config.stages < 2)
        return reject(why, RULE_PIPELINE, "a stage is released one step late, so it takes two");
    plan->recipe.map_count = 2;
    plan->recipe.overlaps = target_is(plan->target, ISA_SINCE_SM90);
    return stage_operand(plan, SIDE_ROWS, why) && stage_operand(plan, SIDE_COLUMNS, why);
}

static bool stage_output(struct plan *plan, struct rejection *why)
{
    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    const int slots = plan->config.store_slots;
    plan->store_rounds =
        rows->tiles * columns->tiles * (int)tt_ceil_div(columns->instruction, PLAN_STORE_COLUMNS);
    if (slots == 0)
        return true;
    if (plan->config.split_k > 1 || rows->extent < rows->instruction)
        return reject(why, RULE_STORE,
                      "split_k and short blocks store from registers: use store_slots=0");
    if (slots > plan->store_rounds)
        return reject(why, RULE_STORE, "a tile fills only %d store slots", plan->store_rounds);

    /* The widest box that divides the instruction's columns: their lowest set bit. */
    const int width = MIN(columns->instruction & -columns->instruction, PLAN_STORE_COLUMNS);
    const int bytes = plan->output_bytes;
    struct tt_box *box = &plan->recipe.boxes[TT_C];
    box->columns = MIN(plan->config.swap ? rows->instruction : width, WIDEST_SWIZZLE / bytes);
    box->rows = plan->config.swap ? width : rows->instruction;
    box->swizzle = box->columns * bytes > swizzle_row_bytes(0) ? box->columns * bytes : 0;
    plan->recipe.map_count = tt_whole_columns(&plan->problem) ? 3 : 2;
    /* A slot's panels lie a full height apart, so only a last one can be cut short. */
    const bool whole_panels = plan->config.swap && box->columns < rows->instruction;
    const int held =
        whole_panels ? PLAN_STORE_COLUMNS : MIN(columns->instruction, PLAN_STORE_COLUMNS);
    plan->shared.store_slot_bytes = rows->instruction * held * bytes;
    return true;
}

/* From a stage's start to the end of what the instructions read: beyond a short block's rows. */
static int rows_reach(const struct plan *plan)
{
    const struct side_plan *rows = &plan->sides[SIDE_ROWS];
    const int excess = MAX(rows->instruction - rows->extent, 0);
    const int excess_bytes = rows->k_major ? swizzle_row_bytes(plan->config.swizzle)
                                           : rows->panel_rows * plan->element_bytes;
    return rows->panels * rows->panel_bytes + excess * excess_bytes;
}

static int take(int *end, int bytes)
{
    *end += bytes;
    return *end - bytes;
}

/* The store slots come first, since they may need a stricter alignment than the stages. */
static bool allocate_shared(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct shared_plan *shared = &plan->shared;
    int end = 0;
    shared->store_slots = take(&end, plan->groups * config->store_slots * shared->store_slot_bytes);
    shared->stages = take(&end, config->stages * shared->stage_bytes);
    const int reach = end - shared->stage_bytes + rows_reach(plan);
    if (config->split_k > 1) {
        const int bytes =
            (2 * config->split_k - 1) * plan->slices.rows * plan->slices.pitch * (int)sizeof(float);
        shared->partials = bytes <= MAX_SEPARATE_PARTIALS ? end : shared->stages;
        end = MAX(end, shared->partials + bytes);
    }
    end = MAX(end, reach);
    shared->full = take(&end, config->stages * PLAN_BARRIER_BYTES);
    shared->empty = take(&end, config->stages * PLAN_BARRIER_BYTES);
    shared->turns = take(&end, 2 * PLAN_BARRIER_BYTES);
    shared->arrived = take(&end, PLAN_BARRIER_BYTES);
    shared->delivered = take(&end, PLAN_BARRIER_BYTES);
    shared->drained = take(&end, PLAN_BARRIER_BYTES);
    plan->recipe.shared_bytes = end;
    return limit_shared(plan->target, end, why);
}

bool plan_make(struct plan *plan, const struct target *target, const struct tt_problem *problem,
               const struct config *config, struct rejection *why)
{
    static bool (*const steps[])(struct plan *, struct rejection *) = {
        choose_instruction, cover_block,  budget_registers, form_cluster,     check_index_range,
        stage_operands,     stage_output, allocate_shared,  invariance_check,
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

int plan_residency(const struct plan *plan)
{
    const struct target *target = plan->target;
    if (plan->consumer_registers)
        return 1;
    const int by_shared = (target->shared_bytes + target->shared_bytes_reserved) /
                          (plan->recipe.shared_bytes + target->shared_bytes_reserved);
    const int registers = (int)tt_round_up(needed_registers(plan), REGISTER_STEP);
    const int warps = target->registers / WARPGROUP_THREADS / registers * WARPGROUP_WARPS;
    return MIN(by_shared, warps / (plan->recipe.threads / WARP_THREADS));
}
