/* How the block fits the warps, their registers and the memories. */
#include "kernels/check/steps.h"
#include "kernels/runtime/integers.h"

#include <inttypes.h>

/* With pingpong a second set of compute warps works on the next tile. */
static int all_warps(const struct reading *reading)
{
    return reading_coverage(reading).warps * (reading_get(reading, KEY_PINGPONG, false) ? 2 : 1);
}

static bool threads(const struct reading *reading, struct rejection *why)
{
    return limit_threads(reading->target, all_warps(reading), why);
}

static bool loader(const struct reading *reading, struct rejection *why)
{
    const enum loader named = reading_get(reading, KEY_LOADER, LOADER_REGISTERS);
    return limit_has_loader(reading->target, named) ||
           reject(why, RULE_AVAILABILITY, "%s has no loader=%s", reading->target->name,
                  knob_info(KNOB_LOADER)->words[named]);
}

static int cluster_ctas(const struct reading *reading)
{
    return question_get(reading->question, KEY_CLUSTER, AXIS_M, 1) *
           question_get(reading->question, KEY_CLUSTER, AXIS_N, 1);
}

static bool cluster(const struct reading *reading, struct rejection *why)
{
    return limit_cluster(reading->target, cluster_ctas(reading), why);
}

static bool cga_cluster(const struct reading *reading, struct rejection *why)
{
    const struct value *bases = reading_value(reading, KEY_CGA_LAYOUT);
    if (!bases->given || bases->count == 0)
        return true;
    const int ctas = 1 << (bases->count / 2);
    if (reading_has(reading, KEY_CLUSTER) && ctas != cluster_ctas(reading))
        return reject(why, RULE_CGA_LAYOUT, "cga_layout has %d CTAs, but the cluster has %d", ctas,
                      cluster_ctas(reading));
    return limit_cluster(reading->target, ctas, why);
}

static bool cover(const struct reading *reading, enum dimension dimension, struct rejection *why)
{
    const enum axis axis = operand_axis(reading_covered(reading), dimension);
    const struct coverage coverage = reading_coverage(reading);
    return limit_block_tiling(reading_axis(reading, axis), reading_block(reading, axis),
                              coverage.tile[dimension], coverage.pattern[dimension],
                              dimension == DIM_ROWS && reading->row->family == FAMILY_WGMMA, why);
}

static bool cover_rows(const struct reading *reading, struct rejection *why)
{
    return cover(reading, DIM_ROWS, why);
}

static bool cover_columns(const struct reading *reading, struct rejection *why)
{
    return cover(reading, DIM_COLUMNS, why);
}

static bool cover_depth(const struct reading *reading, struct rejection *why)
{
    int depth = reading->shape[AXIS_K];
    if (reading_has(reading, KEY_K_WIDTH)) {
        /* The narrower operand has more lanes along K, so it reaches further. */
        const bool tall =
            reading->row->family == FAMILY_MFMA && reading->shape[AXIS_M] > reading->shape[AXIS_N];
        const struct distribution lanes =
            fragment_operand(reading->target, reading->row, tall ? TT_B : TT_A,
                             reading_get(reading, KEY_K_WIDTH, 0));
        depth = lanes.extent[tall ? DIM_ROWS : DIM_COLUMNS];
    }
    return limit_block_tiling(AXIS_K, reading_block(reading, AXIS_K), depth, 1, false, why);
}

/* The sums of the block, or of one pattern where the block is free or shorter. */
static int64_t block_sums(const struct reading *reading, const struct coverage *coverage)
{
    int64_t sums = 1;
    for (enum dimension each = DIM_ROWS; each <= DIM_COLUMNS; each++)
        sums *= MAX(reading_block(reading, operand_axis(TT_C, each)),
                    coverage->tile[each] * coverage->pattern[each]);
    return sums;
}

/* Each quarter of a multiprocessor has a quarter of the registers, and every fourth warp. */
static int thread_budget(const struct target *target, int warps)
{
    const int share = target->registers / target->warp_threads / (int)tt_round_up(warps, 4);
    return MIN(share / REGISTER_STEP * REGISTER_STEP, target->thread_registers);
}

/* Only the sums are counted, so they must leave something over unless they lie apart. */
static bool registers(const struct reading *reading, struct rejection *why)
{
    const struct target *target = reading->target;
    if (reading->row->family == FAMILY_TCGEN05 || reading_covered(reading) != TT_C)
        return true;
    const struct coverage coverage = reading_coverage(reading);
    const int bits = tt_dtype_bits(reading->types.accumulator);
    const int64_t all = block_sums(reading, &coverage) * bits / 32;
    const bool apart = target->sums_apart && reading->row->family == FAMILY_MFMA;
    const int spare = apart ? 0 : 1;
    const char *use = apart ? "for them" : "for sums, operands and addresses";
    if (all + spare > target->registers)
        return reject(why, RULE_REGISTERS, "the sums take %" PRId64 " registers; %s has %d %s", all,
                      target->name, target->registers, use);

    /* Warps that are left out can be as many as it takes to share the block. */
    const bool fixed =
        reading_has(reading, KEY_WARPS_PER_CTA) || reading_has(reading, KEY_WARP_BASES);
    const int64_t tile = (int64_t)coverage.tile[DIM_ROWS] * coverage.tile[DIM_COLUMNS] * bits / 32;
    const int64_t per_tile =
        fixed ? all / coverage.pattern[DIM_ROWS] / coverage.pattern[DIM_COLUMNS] : tile;
    const int64_t needed =
        per_tile * coverage.team_tiles / target->warp_threads / instruction_warps(reading->row);
    const int budget = thread_budget(target, all_warps(reading));
    return needed + spare <= budget ||
           reject(why, RULE_REGISTERS,
                  "the sums take %" PRId64 " registers a thread; with %d warps it has %d %s",
                  needed, all_warps(reading), budget, use);
}

static bool is_in_shared(const struct reading *reading, enum tt_operand operand)
{
    return operand == TT_B || reading_get(reading, KEY_A_SOURCE, A_IN_SHARED) == A_IN_SHARED;
}

/* An A that lies there needs 32-bit columns for at least one instruction's K. */
static bool tensor_memory(const struct reading *reading, struct rejection *why)
{
    if (reading->row->family != FAMILY_TCGEN05)
        return true;
    const struct coverage coverage = reading_coverage(reading);
    const int for_a =
        is_in_shared(reading, TT_A) ? 0 : reading->shape[AXIS_K] * reading_bits(reading) / 32;
    const int64_t needed = tt_ceil_div(block_sums(reading, &coverage), TMEM_LANES) + for_a;
    if (needed > TMEM_COLUMNS)
        return reject(why, RULE_TENSOR_MEMORY,
                      "the sums%s take %" PRId64 " columns of tensor memory; there are %d",
                      for_a ? " and A" : "", needed, TMEM_COLUMNS);
    /* A may have an allocation of its own. */
    const int columns = reading_get(reading, KEY_TMEM_COLUMNS, TMEM_COLUMNS);
    return needed - for_a <= columns ||
           reject(why, RULE_TENSOR_MEMORY,
                  "the sums take %" PRId64 " columns of tensor memory; tmem_columns gives %d",
                  needed - for_a, columns);
}

/* Of a config's two operands in a warp-level loop, one may be too narrow, and swizzles less. */
static bool may_narrow(const struct reading *reading, enum tt_operand operand)
{
    const enum tt_operand other = operand == TT_A ? TT_B : TT_A;
    const int extent =
        reading_block(reading, operand_axis(other, reading_contiguous(reading, other)));
    return !instruction_reads_shared(reading->row) && reading_has(reading, KEY_LOADER) &&
           extent * reading_bits(reading) % (8 * reading_swizzle(reading)) == 0;
}

static bool operand_tiling(const struct reading *reading, enum tt_operand operand,
                           struct rejection *why)
{
    const bool panels = instruction_reads_shared(reading->row);
    const int swizzle = MAX(reading_swizzle(reading), 0);
    if (!is_in_shared(reading, operand) || (swizzle == 0 && !panels) ||
        (swizzle > 0 && may_narrow(reading, operand)))
        return true;
    const enum dimension minor = reading_contiguous(reading, operand);
    const enum axis axis = operand_axis(operand, minor);
    const struct value *shape = reading_value(reading, KEY_SHAPE);
    int extent = reading_block(reading, axis);
    if (shape->given && operand == reading_staged(reading))
        extent = shape->numbers[minor == DIM_ROWS ? 0 : shape->count - 1];
    /* A descriptor can start within a panel only along K. */
    const int step = panels && axis != AXIS_K ? reading->shape[axis] : extent;
    return limit_operand_tiling(reading_problem_operand(reading, operand),
                                reading_axis(reading, axis), extent, step, swizzle,
                                reading_bits(reading), why);
}

static bool a_tiling(const struct reading *reading, struct rejection *why)
{
    return operand_tiling(reading, TT_A, why);
}

static bool b_tiling(const struct reading *reading, struct rejection *why)
{
    return operand_tiling(reading, TT_B, why);
}

/* A's tile is shared by the CTAs along N, and B's by those along M. */
static bool multicast(const struct reading *reading, enum tt_operand operand, struct rejection *why)
{
    const enum axis across = reading_axis(reading, operand == TT_A ? AXIS_N : AXIS_M);
    const int sharers = question_get(reading->question, KEY_CLUSTER, (int)across, 1);
    const int rows =
        reading_block(reading, operand_axis(operand, !reading_contiguous(reading, operand)));
    return !rows || sharers == 1 || !target_is(reading->target, ISA_NVIDIA) ||
           limit_multicast(reading_problem_operand(reading, operand), rows, sharers, why);
}

static bool a_multicast(const struct reading *reading, struct rejection *why)
{
    return multicast(reading, TT_A, why);
}

static bool b_multicast(const struct reading *reading, struct rejection *why)
{
    return multicast(reading, TT_B, why);
}

/* The elements of one stage of both operands. Each CTA of a pair keeps half of B. */
static int64_t stage_elements(const struct reading *reading)
{
    const struct coverage coverage = reading_coverage(reading);
    int64_t extent[2];
    for (enum dimension each = DIM_ROWS; each <= DIM_COLUMNS; each++) {
        extent[each] = reading_block(reading, operand_axis(TT_C, each));
        if (!extent[each])
            extent[each] = (int64_t)coverage.tile[each] * coverage.pattern[each];
    }
    const int64_t lines = (is_in_shared(reading, TT_A) ? extent[DIM_ROWS] : 0) +
                          extent[DIM_COLUMNS] / (reading->row->paired ? 2 : 1);
    return lines * MAX(reading_block(reading, AXIS_K), reading->shape[AXIS_K]);
}

/* A layout of registers alone does not say that anything passes through shared memory. */
static bool shared_memory(const struct reading *reading, struct rejection *why)
{
    const struct value *shape = reading_value(reading, KEY_SHAPE);
    if (!shape->given && !reading_has(reading, KEY_BLOCK) && !reading_has(reading, KEY_STAGES))
        return true;
    int64_t elements = shape->given ? 1 : stage_elements(reading);
    for (int i = 0; shape->given && i < shape->count; i++)
        elements = MIN(elements * shape->numbers[i], INT32_MAX);
    const int64_t bytes = tt_ceil_div(elements * reading_bits(reading), 8);
    return limit_shared(reading->target, bytes * reading_get(reading, KEY_STAGES, 1), why);
}

const struct step tile_steps[] = {
    {threads, SUSPECTS(KEY_WARPS_PER_CTA, KEY_WARP_BASES)},
    {loader, SUSPECTS(KEY_LOADER)},
    {cluster, SUSPECTS(KEY_CLUSTER)},
    {cga_cluster, SUSPECTS(KEY_CGA_LAYOUT, KEY_CLUSTER)},
    {cover_rows, SUSPECTS(KEY_BLOCK, KEY_TILES_PER_WARP, KEY_WARPS_PER_CTA)},
    {cover_columns, SUSPECTS(KEY_BLOCK, KEY_TILES_PER_WARP, KEY_WARPS_PER_CTA)},
    {cover_depth, SUSPECTS(KEY_BLOCK)},
    {registers, SUSPECTS(KEY_WARPS_PER_CTA, KEY_BLOCK, KEY_TILES_PER_WARP, KEY_REG_BASES,
                         KEY_SIZE_PER_THREAD, KEY_INSTR_SHAPE)},
    {tensor_memory, SUSPECTS(KEY_TMEM_COLUMNS, KEY_BLOCK, KEY_TILES_PER_WARP)},
    {a_tiling, SUSPECTS(KEY_SWIZZLE, KEY_BLOCK, KEY_SHAPE, KEY_MAX_PHASE, KEY_INSTR_SHAPE)},
    {b_tiling, SUSPECTS(KEY_SWIZZLE, KEY_BLOCK, KEY_SHAPE, KEY_MAX_PHASE, KEY_INSTR_SHAPE)},
    {a_multicast, SUSPECTS(KEY_CLUSTER, KEY_BLOCK)},
    {b_multicast, SUSPECTS(KEY_CLUSTER, KEY_BLOCK)},
    {shared_memory, SUSPECTS(KEY_STAGES, KEY_SHAPE, KEY_BLOCK)},
    {},
};
