/* Where a plan's operands, outputs and barriers lie in shared memory, and how they get there. */
#include "kernels/layout/swizzle.h"
#include "kernels/plan/steps.h"
#include "kernels/runtime/integers.h"
#include "kernels/runtime/repack.h"
#include "kernels/spec/limits.h"

enum {
    GOOD_RUN_BYTES = 256,
    /* Room of their own saves partial sums a round of barriers, but must not cost a stage. */
    MAX_SEPARATE_PARTIALS = 20 * 1024,
};

bool plan_stages_k_major(const struct plan *plan, enum tt_operand operand)
{
    return instruction_wants_k_major(plan->instruction, plan->element_bytes * 8) ||
           tt_problem_k_major(&plan->problem, operand);
}

/*
 * Each side of a warp-level loop narrows the swizzle to its own rows. Without one they stay whole.
 */
static void choose_panels(const struct plan *plan, struct side_plan *side, int inner)
{
    const int swizzle = plan->config.swizzle, whole = (inner & -inner) * plan->element_bytes;
    side->swizzle = swizzle;
    side->row_bytes = swizzle_row_bytes(swizzle);
    if (!plan_is_warp_level(plan) || whole < SWIZZLE_PIECE_BYTES)
        return;
    side->row_bytes = MIN(whole, swizzle ? swizzle : TMA_MAX_BOX_ROWS * plan->element_bytes);
    side->swizzle = swizzle && side->row_bytes > SWIZZLE_PIECE_BYTES ? side->row_bytes : 0;
}

static void choose_repacking(struct plan *plan, struct side_plan *side)
{
    const int64_t ld_bytes = plan->problem.ld[side->operand] * plan->element_bytes;
    side->copy_bytes = PLAN_WIDEST_ACCESS;
    if (side->k_major != tt_problem_k_major(&plan->problem, side->operand))
        plan->recipe.repack[side->operand] = TT_REPACK_TRANSPOSE;
    else if (plan->config.realign)
        side->copy_bytes = (int)MIN(ld_bytes & -ld_bytes, PLAN_WIDEST_ACCESS);
    else if (!tt_rows_are_aligned(&plan->problem, side->operand))
        plan->recipe.repack[side->operand] = TT_REPACK_ALIGN;
    if (plan_loads_directly(plan) && !(plan->target->async_copy_sizes >> side->copy_bytes & 1))
        side->copy_bytes = MIN(side->copy_bytes, (int)sizeof(uint32_t));
}

static bool load_by_tma(struct plan *plan, const struct side_plan *side, struct rejection *why)
{
    const int box_rows = limit_multicast(side->operand, side->panel_rows, side->sharers, why);
    /* Memory is slow on short runs, but reading ahead of a long one only repeats its requests. */
    const bool reads_ahead = side->panels * side->row_bytes < GOOD_RUN_BYTES;
    plan->recipe.boxes[side->operand] = (struct tt_box){side->row_bytes / plan->element_bytes,
                                                        box_rows, side->swizzle, reads_ahead};
    plan->recipe.map_count = 2;
    return box_rows > 0;
}

static int pieces_a_row(const struct side_plan *side)
{
    return side->panels * side->row_bytes / side->copy_bytes;
}

/* A wave's direct loads land side by side, so they keep to one panel. */
int plan_loading_lanes(const struct plan *plan, const struct side_plan *side)
{
    const int pieces = pieces_a_row(side) / (plan_loads_directly(plan) ? side->panels : 1);
    return MIN(pieces & -pieces, plan_compute_threads(plan));
}

int plan_copies(const struct plan *plan, const struct side_plan *side)
{
    const int lanes = plan_loading_lanes(plan, side),
              rows = side->k_major && !target_is(plan->target, ISA_AMD) ? side->extent
                                                                        : side->panel_rows;
    return (int)tt_ceil_div(rows, plan_compute_threads(plan) / lanes) *
           (pieces_a_row(side) / lanes);
}

/* A direct load is all data or all zeros, and on gfx1250 never zeros. */
static bool load_directly(const struct plan *plan, const struct side_plan *side,
                          struct rejection *why)
{
    const int lanes = plan_loading_lanes(plan, side), period = swizzle_period(side->swizzle);
    const int whole = !target_is(plan->target, ISA_CDNA) ? plan->config.block[AXIS_K]
                      : side->k_major                    ? side->copy_bytes / plan->element_bytes
                                                         : 1;
    if (side->copy_bytes < MAX((int)sizeof(uint32_t), plan->element_bytes))
        return reject(why, RULE_LOADER, "a direct load has whole dwords and whole elements");
    if (plan->problem.k % whole)
        return reject(why, RULE_LOADER, "direct loads need a K that is a multiple of %d", whole);
    if (side->panel_rows * lanes % plan->group_threads ||
        (side->swizzle && plan_compute_threads(plan) / lanes < period))
        return reject(
            why, RULE_LOADER,
            "direct loads need a panel of %c that whole waves fill, %d rows or more at a time",
            'A' + side->operand, period);
    return true;
}

static bool load_by_threads(const struct plan *plan, const struct side_plan *side,
                            struct rejection *why)
{
    const int copies = plan_copies(plan, side);
    if (plan->config.loader == LOADER_ASYNC &&
        !(plan->target->async_copy_sizes >> side->copy_bytes & 1))
        return reject(why, RULE_LOADER, "%s has no asynchronous copy of %d bytes",
                      plan->target->name, side->copy_bytes);
    if (plan_loads_directly(plan) && !load_directly(plan, side, why))
        return false;
    return copies <= PLAN_MOST_COPIES ||
           reject(why, RULE_LOADER, "a thread would load %d pieces of %c's tile; the most is %d",
                  copies, 'A' + side->operand, PLAN_MOST_COPIES);
}

static bool stage_operand(struct plan *plan, enum side which, struct rejection *why)
{
    const struct config *config = &plan->config;
    struct side_plan *side = &plan->sides[which];
    side->k_major = plan_stages_k_major(plan, side->operand);
    const int inner = side->k_major ? config->block[AXIS_K] : side->extent;
    const bool by_instruction = !side->k_major && !plan_is_warp_level(plan);
    choose_panels(plan, side, inner);
    if (!limit_operand_tiling(side->operand, side->k_major ? AXIS_K : side->axis, inner,
                              by_instruction ? side->instruction : inner,
                              plan_is_warp_level(plan) ? 0 : config->swizzle,
                              plan->element_bytes * 8, why))
        return false;
    choose_repacking(plan, side);
    side->panels = inner * plan->element_bytes / side->row_bytes;
    side->panel_rows = (int)tt_round_up(side->k_major ? side->extent : config->block[AXIS_K],
                                        swizzle_period(side->swizzle));
    side->panel_bytes = side->panel_rows * side->row_bytes;
    side->offset = plan->shared.stage_bytes;
    plan->shared.stage_bytes +=
        (int)tt_round_up((int64_t)side->panels * side->panel_bytes,
                         (int64_t)SWIZZLE_ROWS * swizzle_row_bytes(config->swizzle));
    side->sharers = config->cluster[axis_across(side->axis)];
    return config->loader == LOADER_TMA ? load_by_tma(plan, side, why)
                                        : load_by_threads(plan, side, why);
}

/* Rows that lie too far apart for a window are left to 64-bit addresses and branches. */
static bool choose_windows(struct plan *plan, struct rejection *why)
{
    plan->by_windows = target_is(plan->target, ISA_AMD);
    for (enum side which = SIDE_ROWS; plan->by_windows && which < SIDE_COUNT; which++) {
        const struct side_plan *side = &plan->sides[which];
        const int64_t ld = tt_repacked(&plan->recipe, &plan->problem).ld[side->operand];
        plan->by_windows =
            side->panel_rows * ld * plan->element_bytes + (int64_t)side->panels * side->row_bytes <
            PLAN_WINDOW_BYTES;
    }
    return plan->by_windows || (!plan_loads_directly(plan) && plan->config.stages > 1) ||
           reject(why, RULE_LOADER,
                  "a K tile spans 2 GiB or more, so it needs loader=registers and stages=2");
}

bool plan_stage_operands(struct plan *plan, struct rejection *why)
{
    const struct config *config = &plan->config;
    if (!limit_swizzle(plan->target, config->swizzle, why))
        return false;
    if (config->stages < plan_least_stages(plan->target, config->loader))
        return reject(why, RULE_PIPELINE,
                      "one stage is read while the next is filled, so it takes two");
    if (config->loader == LOADER_REGISTERS && config->stages > 2)
        return reject(why, RULE_PIPELINE, "loader=registers has two stages at most");
    if (!stage_operand(plan, SIDE_ROWS, why) || !stage_operand(plan, SIDE_COLUMNS, why) ||
        !choose_windows(plan, why))
        return false;
    return MAX(plan->sides[SIDE_ROWS].swizzle, plan->sides[SIDE_COLUMNS].swizzle) ==
               config->swizzle ||
           reject(why, RULE_OPERAND_TILING,
                  "neither operand's tile has rows that are multiples of swizzle=%d bytes",
                  config->swizzle);
}

/* A warp's buffer holds sums: one instruction tile along M, and adjacent ones along N. */
static bool stage_patches(struct plan *plan, struct rejection *why)
{
    const struct side_plan *down = plan_side_along(plan, AXIS_M),
                           *across = plan_side_along(plan, AXIS_N);
    const int adjacent = across->groups > 1 ? across->adjacent : across->tiles & -across->tiles;
    plan->patch.tiles = CLAMP(PLAN_STORE_COLUMNS / across->instruction, 1, adjacent);
    const int columns = plan->patch.tiles * across->instruction;
    plan->patch.pitch = plan_sums_pitch(plan, columns);
    plan->store_rounds = down->tiles * across->tiles / plan->patch.tiles;
    plan->shared.store_slot_bytes = (int)tt_round_up(
        (int64_t)down->instruction * plan->patch.pitch * plan->sum_bytes, SWIZZLE_WIDEST);
    return plan->config.store_slots == 0 ||
           (plan->config.store_slots == 1 && columns % PLAN_RUN == 0) ||
           reject(why, RULE_STORE,
                  "a warp has one store slot at most, of %d adjacent columns or more", PLAN_RUN);
}

static bool stage_tma_stores(struct plan *plan, struct rejection *why)
{
    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    const int slots = plan->config.store_slots;
    plan->store_rounds =
        rows->tiles * columns->tiles * (int)tt_ceil_div(columns->instruction, PLAN_STORE_COLUMNS);
    if (slots == 0)
        return true;
    if (rows->extent < rows->instruction)
        return reject(why, RULE_STORE, "short blocks store from registers: use store_slots=0");
    if (slots > plan->store_rounds)
        return reject(why, RULE_STORE, "a tile fills only %d store slots", plan->store_rounds);

    /* The widest box that divides the instruction's columns: their lowest set bit. */
    const int width = MIN(columns->instruction & -columns->instruction, PLAN_STORE_COLUMNS);
    const int bytes = plan->output_bytes;
    struct tt_box *box = &plan->recipe.boxes[TT_C];
    box->columns = MIN(plan->config.swap ? rows->instruction : width, SWIZZLE_WIDEST / bytes);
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

bool plan_stage_output(struct plan *plan, struct rejection *why)
{
    if (plan->config.split_k > 1 && plan->config.store_slots)
        return reject(why, RULE_STORE, "split_k stores from registers: use store_slots=0");
    return plan_is_warp_level(plan) ? stage_patches(plan, why) : stage_tma_stores(plan, why);
}

/* From a stage's start to the end of what the instructions read: beyond a short block's rows. */
static int rows_reach(const struct plan *plan)
{
    const struct side_plan *rows = &plan->sides[SIDE_ROWS];
    const int excess = MAX(rows->instruction - rows->extent, 0);
    const int excess_bytes =
        rows->k_major ? rows->row_bytes : rows->panel_rows * plan->element_bytes;
    return rows->panels * rows->panel_bytes + excess * excess_bytes;
}

static int slots_bytes(const struct plan *plan)
{
    return plan->groups * plan->config.store_slots * plan->shared.store_slot_bytes;
}

static int take(int *end, int bytes)
{
    *end += bytes;
    return *end - bytes;
}

/* The store slots come first, since they may need a stricter alignment than the stages. */
static int allocate_beside_producer(struct plan *plan)
{
    const struct config *config = &plan->config;
    struct shared_plan *shared = &plan->shared;
    int end = 0;
    shared->store_slots =
        take(&end, (int)tt_round_up(slots_bytes(plan), (int64_t)SWIZZLE_ROWS * SWIZZLE_WIDEST));
    shared->stages = take(&end, config->stages * shared->stage_bytes);
    const int reach = end - shared->stage_bytes + rows_reach(plan);
    if (plan_splits_in_cluster(plan)) {
        const int bytes =
            (2 * config->split_k - 1) * plan->slices.rows * plan->slices.pitch * plan->sum_bytes;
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
    return end;
}

/* Without a producer a CTA has one tile and no barriers, so its store slots reuse the stages. */
bool plan_allocate_shared(struct plan *plan, struct rejection *why)
{
    plan->recipe.shared_bytes =
        plan->config.loader == LOADER_TMA
            ? allocate_beside_producer(plan)
            : MAX(plan->config.stages * plan->shared.stage_bytes, slots_bytes(plan));
    return limit_shared(plan->target, plan->recipe.shared_bytes, why);
}
