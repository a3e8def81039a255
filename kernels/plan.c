#include "kernels/plan.h"

#include "kernels/invariance.h"
#include "kernels/layout/swizzle.h"
#include "kernels/plan_steps.h"
#include "kernels/runtime/integers.h"
#include "kernels/spec/limits.h"

enum {
    MAX_THREAD_REGISTERS = 248,
    REGISTER_BYTES = 4,
};

bool plan_has_family(const struct target *target, enum family family, struct types types)
{
    const bool generated =
        family != FAMILY_TCGEN05 && (family != FAMILY_WMMA || target_is(target, ISA_AMD));
    return generated && instruction_next(target, family, types, NULL);
}

bool plan_has_loader(const struct target *target, enum family family, enum loader loader)
{
    if (loader == LOADER_TMA)
        return target_is(target, ISA_SINCE_SM90);
    return family != FAMILY_WGMMA && (loader == LOADER_REGISTERS || target->async_copy_sizes);
}

static bool supports_input(const struct target *target, enum tt_dtype dtype, struct tt_error *error)
{
    const bool fnuz = tt_dtype_is_fnuz(dtype);
    if (tt_dtype_bits(dtype) < 8)
        return tt_fail(
            error, TT_NEGATIVE,
            "kernels for %s are not generated yet; 'tiletune check' validates their configs",
            tt_dtype_name(dtype));
    return tt_dtype_bits(dtype) > 8 || !tt_dtype_precision(dtype) ||
           fnuz == (target_fp8(target) == TT_E4M3FNUZ) ||
           tt_fail(error, TT_NEGATIVE, "%s has no %s; its fp8 is %s", target->name,
                   tt_dtype_name(dtype), tt_dtype_name(target_fp8(target)));
}

static bool supports_output(const struct tt_problem *problem, struct tt_error *error)
{
    const unsigned floats = DTYPE_BIT(TT_F16) | DTYPE_BIT(TT_BF16) | DTYPE_BIT(TT_F32);
    const enum tt_dtype output = problem->dtype[TT_C];
    if (problem->accumulator == TT_F64)
        return (output == TT_F64 && !(problem->epilogue & (TT_GELU | TT_SILU))) ||
               tt_fail(error, TT_NEGATIVE,
                       "kernels for f64 are generated only with an output of f64, and without gelu "
                       "and silu");
    return DTYPE_BIT(output) & floats ||
           (output == TT_S32 && problem->accumulator == TT_S32 && !problem->epilogue) ||
           tt_fail(error, TT_NEGATIVE,
                   "kernels are generated only with an output of bf16, f16 or f32, or of s32 "
                   "for integers without an epilogue");
}

bool plan_supports(const struct target *target, const struct tt_problem *problem,
                   struct tt_error *error)
{
    const struct types types = types_of(problem);
    if (!supports_input(target, types.a, error) || !supports_input(target, types.b, error))
        return false;
    if (!plan_has_family(target, FAMILY_SIMT, types) ||
        (types.a != types.b && (tt_dtype_bits(types.a) > 8 || tt_dtype_bits(types.b) > 8)))
        return tt_fail(error, TT_NEGATIVE,
                       "kernels are generated only with sums of f32, or f64 for f64 and s32 for "
                       "integers, and only inputs of 8 bits may differ in type");
    return supports_output(problem, error);
}

/* A thread reads 16 bytes at once where it can; ldmatrix does so with the instruction's own 4. */
static void choose_steps(struct plan *plan)
{
    enum { OUTER_PRODUCT_WIDTH = 4 }; /* a wider one would hold too many widened inputs */
    const struct config *config = &plan->config;
    const int widest = PLAN_WIDEST_ACCESS / plan->element_bytes, own = plan->instruction->k_width;
    if (config->family != FAMILY_SIMT) {
        const bool by_ldmatrix =
            target_is(plan->target, ISA_NVIDIA) && own * plan->element_bytes == REGISTER_BYTES;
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

static bool choose_instruction(struct plan *plan, struct rejection *why)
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
    if (simt && (config->swap || shape[AXIS_M] * shape[AXIS_N] * shape[AXIS_K] == 1))
        return reject(
            why, RULE_INSTR_SHAPE,
            "simt needs swap=false, and the %d lanes of a warp along M,N,K as its instr_shape",
            plan->group_threads);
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

static bool check_amd_knobs(struct plan *plan, struct rejection *why)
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

static bool choose_loader(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    const struct target *target = plan->target;
    plan->recipe.overlaps = target_is(target, ISA_SINCE_SM90);
    if (config->pingpong && plan_is_warp_level(plan))
        return reject(why, RULE_PIPELINE, "only wgmma has pingpong");
    if (!plan_has_loader(target, config->family, config->loader))
        return reject(why, RULE_LOADER, "%s on %s has no loader=%s", family_name(config->family),
                      target->name, knob_info(KNOB_LOADER)->words[config->loader]);
    if (target_is(target, ISA_SM120) && config->cluster[AXIS_M] * config->cluster[AXIS_N] > 1)
        return reject(why, RULE_LOADER, "%s only emulates multicast", target->name);
    if (config->loader == LOADER_TMA)
        return !config->realign || reject(why, RULE_LOADER, "TMA cannot realign");
    if (config->prefetch || config->cluster[AXIS_M] * config->cluster[AXIS_N] > 1 ||
        plan_splits_in_cluster(plan))
        return reject(why, RULE_LOADER,
                      "prefetch, cluster, and split_k without reduce_pass need loader=tma");
    return config->trigger == 0 || (config->trigger == 100 && plan->recipe.overlaps) ||
           reject(why, RULE_LOADER, "without TMA, trigger is 0; or 100, from sm_90 on");
}

/* Where neighbours along the side lie together, a thread can take adjacent tiles in one read. */
static int side_vector(const struct plan *plan, const struct side_plan *side, int adjacent)
{
    if ((plan->config.family != FAMILY_SIMT && !plan->config.interleave) ||
        plan_stages_k_major(plan, side->operand))
        return 1;
    return MIN(MIN(adjacent, PLAN_RUN), PLAN_WIDEST_ACCESS / plan->element_bytes);
}

static bool cover_side(struct plan *plan, enum side which, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct side_plan *side = &plan->sides[which];
    const int adjacent = config->tiles_per_warp[which];
    side->axis = (which == SIDE_ROWS) != config->swap ? AXIS_M : AXIS_N;
    side->operand = side->axis == AXIS_M ? TT_A : TT_B;
    side->extent = config->block[side->axis];
    side->groups = config->warps_per_cta[which] /
                   (which == SIDE_ROWS ? instruction_warps(plan->instruction) : 1);
    /* Then a warp's place, a tile's and a lane's never set the same bit, and addresses are XORs. */
    if (plan_is_warp_level(plan) && !(is_power_of_two(side->groups) && is_power_of_two(adjacent)))
        return reject(why, RULE_POWER_OF_TWO,
                      "%s needs powers of two in warps_per_cta and tiles_per_warp",
                      family_name(config->family));
    side->vector = side_vector(plan, side, adjacent);
    side->instruction = config->instr_shape[which] * side->vector;
    side->adjacent = adjacent / side->vector;
    side->tiles = (int)tt_ceil_div(side->extent, (int64_t)side->instruction * side->groups);

    return limit_block_tiling(side->axis, side->extent, side->instruction,
                              side->groups * side->adjacent,
                              which == SIDE_ROWS && !plan_is_warp_level(plan), why);
}

static bool cover_block(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    if (!cover_side(plan, SIDE_ROWS, why) || !cover_side(plan, SIDE_COLUMNS, why) ||
        !limit_block_tiling(AXIS_K, config->block[AXIS_K], MAX(plan->steps.depth, SWIZZLE_ROWS), 1,
                            false, why))
        return false;

    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    if (config->interleave && rows->vector * columns->vector == 1)
        return reject(
            why, RULE_OPERAND_TILING,
            "interleave needs adjacent tiles of an operand that is contiguous along M or N");
    plan->k_tiles = (int)tt_ceil_div(plan->problem.k, config->block[AXIS_K]);
    plan->team_groups = rows->groups * columns->groups;
    plan->groups = plan->team_groups * (config->pingpong ? 2 : 1);
    plan->fragment_size = config->family == FAMILY_SIMT
                              ? rows->vector * columns->vector
                              : rows->instruction * columns->instruction / plan->group_threads;
    plan->accumulators = rows->tiles * columns->tiles * plan->fragment_size;
    /* ptxas 13.0 omits the wait if a loop's first f64 mma needs the result of its last. */
    if (config->family == FAMILY_MMA && plan->element_bytes == 8 &&
        rows->tiles * columns->tiles == 1)
        return reject(why, RULE_PIPELINE, "f64 needs at least two instruction tiles a warp");
    const int warps = plan->groups * instruction_warps(plan->instruction);
    if (config->loader != LOADER_TMA)
        return limit_threads(plan->target, warps, why);
    /* The producer may become one more warpgroup. */
    return (warps % WARPGROUP_WARPS == 0 ||
            reject(why, RULE_LOADER, "loader=tma needs a multiple of %d warps", WARPGROUP_WARPS)) &&
           limit_threads(plan->target, warps + WARPGROUP_WARPS, why);
}

static int register_floor(int registers)
{
    return MIN(registers / REGISTER_STEP * REGISTER_STEP, MAX_THREAD_REGISTERS);
}

static int sum_registers(const struct plan *plan)
{
    return plan->accumulators * plan->sum_bytes / REGISTER_BYTES;
}

/* The registers that hold a side's inputs for one step. */
static int operand_registers(const struct plan *plan, enum side which)
{
    const int bytes = plan->config.family == FAMILY_SIMT ? plan->sum_bytes : plan->element_bytes;
    return plan->sides[which].tiles * plan_step_elements(plan, which) * bytes / REGISTER_BYTES;
}

/* The registers that hold the next K tile on its way to shared memory, and its offsets in a window.
 */
static int loader_registers(const struct plan *plan)
{
    int registers = 0;
    for (enum side which = SIDE_ROWS; plan->config.loader != LOADER_TMA && which < SIDE_COUNT;
         which++) {
        const struct side_plan *side = &plan->sides[which];
        const int data =
            plan->config.loader == LOADER_REGISTERS ? MAX(side->copy_bytes / REGISTER_BYTES, 1) : 0;
        registers += plan_copies(plan, side) * (data + plan->by_windows);
    }
    return registers;
}

/* A warp holds the rows' inputs and passes the columns' by them; or, with room, two steps' of both.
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
        const int own = plan->registers + loader_registers(plan) + ADDRESSES;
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

static bool budget_registers(struct plan *plan, struct rejection *why)
{
    const struct target *target = plan->target;
    if (plan->config.loader == LOADER_TMA)
        return share_with_producer(plan, why);
    plan->recipe.threads = plan_compute_threads(plan);
    const int warps = MAX(plan_waves_per_simd(plan, 1), plan->config.waves_per_simd);
    int most = MIN(simd_registers(target) / warps, target->thread_registers);
    if (target_is(target, ISA_CDNA)) {
        const int sums = sum_registers(plan);
        const int agprs = plan->config.family == FAMILY_MFMA && sums <= PLAN_VGPRS ? sums : 0;
        most =
            target->sums_apart ? most + (agprs <= most ? agprs : 0) : MIN(most, PLAN_VGPRS + agprs);
    }
    return count_registers(plan, most, why);
}

static bool divide_among_ctas(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct tt_recipe *recipe = &plan->recipe;
    recipe->parts = config->reduce_pass ? config->split_k : 1;
    recipe->cluster =
        config->cluster[AXIS_M] * config->cluster[AXIS_N] * config->split_k / recipe->parts;
    recipe->tile_m = config->block[AXIS_M] * config->cluster[AXIS_M];
    recipe->tile_n = config->block[AXIS_N] * config->cluster[AXIS_N];
    recipe->persistent = config->split_k == 1 && config->loader == LOADER_TMA;
    if (!limit_cluster(plan->target, recipe->cluster, why))
        return false;
    if (config->split_k == 1)
        return !config->reduce_pass || reject(why, RULE_SPLIT_K, "reduce_pass needs split_k");
    if (config->split_k > plan->k_tiles)
        return reject(why, RULE_SPLIT_K, "split_k is %d, but K has only %d tiles", config->split_k,
                      plan->k_tiles);
    if (config->pingpong)
        return reject(why, RULE_SPLIT_K,
                      "with split_k a CTA has one tile, so pingpong cannot work");
    plan->slices.pitch = plan_sums_pitch(plan, config->block[AXIS_N]);
    plan->slices.rows = (int)tt_ceil_div(config->block[AXIS_M], config->split_k);
    return config->block[AXIS_N] % PLAN_RUN == 0 ||
           reject(why, RULE_SPLIT_K, "split_k needs a multiple of %d columns in a block", PLAN_RUN);
}

static bool check_index_range(struct plan *plan, struct rejection *why)
{
    const struct tt_recipe *recipe = &plan->recipe;
    const int64_t tiles_m = tt_ceil_div(plan->problem.m, recipe->tile_m);
    const int64_t tiles_n = tt_ceil_div(plan->problem.n, recipe->tile_n);
    const int64_t end = INT64_C(1) << 31;
    if (tiles_m * recipe->tile_m > end || tiles_n * recipe->tile_n > end ||
        (int64_t)plan->k_tiles * plan->config.block[AXIS_K] > end ||
        MAX(tiles_m, plan->config.group_m) * tiles_n >=
            end / recipe->cluster / recipe->parts / plan->problem.batch)
        return reject(why, RULE_INDEX_RANGE, "the tiles' coordinates or their number exceed 2^31");
    const int64_t ctas = tiles_m * tiles_n * recipe->parts * plan->problem.batch;
    return !target_is(plan->target, ISA_AMD) || ctas * plan_compute_threads(plan) <= UINT32_MAX ||
           reject(why, RULE_INDEX_RANGE, "HIP launches fewer than 2^32 threads");
}

bool plan_make(struct plan *plan, const struct target *target, const struct tt_problem *problem,
               const struct config *config, struct rejection *why)
{
    static bool (*const steps[])(struct plan *, struct rejection *) = {
        choose_instruction, check_amd_knobs,      choose_loader,       cover_block,
        divide_among_ctas,  check_index_range,    plan_stage_operands, budget_registers,
        plan_stage_output,  plan_allocate_shared, invariance_check,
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
    const int lanes = PLAN_SCHEDULERS * target->warp_threads;
    const int threads = target->registers / lanes / registers * lanes;
    return CLAMP(MIN(by_shared, MIN(threads, target->max_threads) / plan->recipe.threads), 1,
                 MOST_USEFUL);
}
