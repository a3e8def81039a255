/*
 * The keywords of triton.Config for a Gluon kernel, whose constants include all its layouts.
 *
 * They describe the instruction's product, [rows, K] by [K, columns]. With `swap` its A is the
 * problem's B, transposed.
 */
#include "kernels/layout/distribution.h"
#include "kernels/layout/swizzle.h"
#include "kernels/plan.h"
#include "reports/export/dot.h"
#include "reports/export/shortlist.h"

enum { NVIDIA_WARP_ROWS = 16 };

static bool is_amd_matrix(const struct plan *plan)
{
    return plan->config.family == FAMILY_MFMA || plan->config.family == FAMILY_WMMA;
}

static bool expresses_instruction(const struct plan *plan)
{
    const struct config *config = &plan->config;
    const struct side_plan *rows = &plan->sides[SIDE_ROWS];
    switch (config->family) {
    case FAMILY_WGMMA:
        return config->swizzle > 0 && rows->extent >= rows->instruction;
    case FAMILY_MMA:
        return config->instr_shape[AXIS_M] == NVIDIA_WARP_ROWS;
    case FAMILY_MFMA: /* Gluon's thin ones always take sixteen steps along K */
        return config->instr_shape[AXIS_M] == config->instr_shape[AXIS_N] ||
               instruction_is_deep(plan->instruction);
    case FAMILY_SIMT:
        return config->instr_shape[AXIS_K] == 1;
    default:
        return !config->interleave;
    }
}

static bool expresses(struct instance instance)
{
    struct plan plan;
    return instance.config->split_k == 1 && dot_has_plain_block(instance) &&
           instance_plan(instance, &plan) && expresses_instruction(&plan);
}

static json_t *layout(const char *class, json_t *keywords)
{
    return json_pack("{s:s,s:o}", "class", class, "kwargs", keywords);
}

static json_t *pair(const int numbers[2])
{
    return json_pack("[i,i]", numbers[0], numbers[1]);
}

/* The sums */

/* It has no tiles_per_warp: a warp gets as many tiles as ours, but in turn with the others. */
static json_t *nvidia_layout(const struct config *config)
{
    const bool is_wgmma = config->family == FAMILY_WGMMA;
    json_t *shape = pair((int[]){NVIDIA_WARP_ROWS, config->instr_shape[AXIS_N]});
    if (is_wgmma)
        json_array_append_new(shape, json_integer(config->instr_shape[AXIS_K]));
    return layout("NVMMADistributedLayout",
                  json_pack("{s:[i,i],s:o,s:o}", "version", is_wgmma ? 3 : 2, 0, "warps_per_cta",
                            pair(config->warps_per_cta), "instr_shape", shape));
}

/* The steps, in tiles, among a warp's own tiles or among the warps. N comes first. */
static json_t *tile_bases(const struct config *config, enum level level)
{
    json_t *bases = json_array();
    for (int axis = AXIS_N; axis >= AXIS_M; axis--) {
        const int own = config->tiles_per_warp[axis];
        const int end = level == LEVEL_WARP ? own * config->warps_per_cta[axis] : own;
        for (int step = level == LEVEL_WARP ? own : 1; step < end; step *= 2)
            json_array_append_new(
                bases, pair((int[]){axis == AXIS_M ? step : 0, axis == AXIS_N ? step : 0}));
    }
    return bases;
}

static json_t *amd_layout(const struct plan *plan, bool with_bases)
{
    const struct config *config = &plan->config;
    const int *shape = config->instr_shape;
    const bool is_mfma = config->family == FAMILY_MFMA;
    json_t *keywords =
        json_pack("{s:i,s:[i,i,i],s:b}", "version", plan->target->gluon_version, "instr_shape",
                  shape[AXIS_M], shape[AXIS_N], shape[AXIS_K], "transposed", config->transposed);
    if (with_bases && !is_mfma) {
        json_object_set_new(keywords, "warp_bases", tile_bases(config, LEVEL_WARP));
        json_object_set_new(keywords, "reg_bases", tile_bases(config, LEVEL_ELEMENT));
    } else {
        json_object_set_new(keywords, "warps_per_cta", pair(config->warps_per_cta));
        json_object_set_new(keywords, "tiles_per_warp", pair(config->tiles_per_warp));
    }
    if (is_mfma)
        json_object_set_new(keywords, "element_bitwidth",
                            json_integer(tt_dtype_bits(plan->problem.accumulator)));
    return layout(is_mfma ? "amd.AMDMFMALayout" : "amd.AMDWMMALayout", keywords);
}

static json_t *scanline_layout(const struct plan *plan)
{
    return layout("BlockedLayout",
                  json_pack("{s:[i,i],s:o,s:o,s:[i,i]}", "size_per_thread",
                            plan->sides[SIDE_ROWS].vector, plan->sides[SIDE_COLUMNS].vector,
                            "threads_per_warp", pair(plan->config.instr_shape), "warps_per_cta",
                            pair(plan->config.warps_per_cta), "order", 1, 0));
}

static json_t *sums_layout(const struct plan *plan, bool with_bases)
{
    if (plan->config.family == FAMILY_SIMT)
        return scanline_layout(plan);
    return is_amd_matrix(plan) ? amd_layout(plan, with_bases) : nvidia_layout(&plan->config);
}

/* The operands */

/*
 * Ours may span several instructions. Triton 3.6 follows only on AMD, and not for all wide types.
 */
static int k_width_of(const struct plan *plan)
{
    return is_amd_matrix(plan) && plan->element_bytes <= 2 ? plan->steps.k_width
                                                           : plan->instruction->k_width;
}

static json_t *operand_layout(const struct plan *plan, enum side which, json_t *sums)
{
    if (instruction_reads_shared(plan->instruction))
        return json_null();
    return layout("DotOperandLayout", json_pack("{s:i,s:O,s:i}", "operand_index", which, "parent",
                                                sums, "k_width", k_width_of(plan)));
}

/* A tile as it lies in memory. It is `flipped` if a stored row is a column of the operand. */
struct stored_tile {
    int rows, columns;
    bool flipped;
};

static struct stored_tile stored_tile(const struct plan *plan, enum side which, bool k_major)
{
    const int extent = plan->sides[which].extent, depth = plan->config.block[AXIS_K];
    return (struct stored_tile){.rows = k_major ? extent : depth,
                                .columns = k_major ? depth : extent,
                                .flipped = k_major != (which == SIDE_ROWS)};
}

/* Two numbers for the stored rows and columns, in the operand's order. */
static json_t *oriented(struct stored_tile tile, int row, int column)
{
    return tile.flipped ? pair((int[]){column, row}) : pair((int[]){row, column});
}

/* For global memory: up to 16 bytes a thread, with lanes and then warps following the rows. */
static json_t *blocked_layout(const struct plan *plan, struct stored_tile tile, int bytes)
{
    const int lanes = plan->target->warp_threads, warps = dot_warps(&plan->config);
    const int own = MIN(SWIZZLE_PIECE_BYTES / bytes, tile.columns);
    const int row_lanes = MIN(tile.columns / own, lanes);
    const int row_warps = MIN(tile.columns / own / row_lanes, warps);
    return layout("BlockedLayout",
                  json_pack("{s:o,s:o,s:o,s:o}", "size_per_thread", oriented(tile, 1, own),
                            "threads_per_warp", oriented(tile, lanes / row_lanes, row_lanes),
                            "warps_per_cta", oriented(tile, warps / row_warps, row_warps), "order",
                            oriented(tile, 1, 0)));
}

static json_t *load_layout(const struct plan *plan, enum side which)
{
    const bool k_major = tt_problem_k_major(&plan->problem, plan->sides[which].operand);
    return blocked_layout(plan, stored_tile(plan, which, k_major), plan->element_bytes);
}

static json_t *store_layout(const struct plan *plan)
{
    const struct config *config = &plan->config;
    const struct stored_tile tile = {config->block[AXIS_M], config->block[AXIS_N], config->swap};
    return blocked_layout(plan, tile, plan->output_bytes);
}

/* The position of the element at each power of two of the offset: shared_tile_map() inverted. */
static json_t *offset_bases(struct stored_tile tile, const struct shared_tile *panel)
{
    const struct linear_map map = shared_tile_map(panel);
    const int width = panel->panel_columns;
    json_t *bases = json_array();
    for (int column = 1; column < width; column *= 2)
        json_array_append_new(bases, oriented(tile, 0, column));
    for (int row = 1; row < tile.rows; row *= 2)
        json_array_append_new(
            bases, oriented(tile, row, (int)linear_apply(&map, LINEAR_AT(row, 0)) % width));
    for (int column = width; column < tile.columns; column *= 2)
        json_array_append_new(bases, oriented(tile, 0, column));
    return bases;
}

/* Gluon's plainest class that has our map. SwizzledSharedLayout knows no panels. */
static json_t *shared_layout(const struct plan *plan, enum side which)
{
    const struct side_plan *side = &plan->sides[which];
    const struct stored_tile tile = stored_tile(plan, which, side->k_major);
    const int bits = plan->element_bytes * 8, swizzle = side->swizzle;
    if (swizzle && target_is(plan->target, ISA_NVIDIA))
        return layout("NVMMASharedLayout",
                      json_pack("{s:i,s:i,s:i,s:b}", "swizzle_byte_width", swizzle,
                                "element_bitwidth", bits, "rank", 2, "transposed", tile.flipped));
    const struct shared_tile panel = plan_panel(plan, side);
    if (side->panels > 1)
        return layout("SharedLinearLayout",
                      json_pack("{s:o}", "offset_bases", offset_bases(tile, &panel)));
    return layout("SwizzledSharedLayout",
                  json_pack("{s:i,s:i,s:i,s:o}", "vec", panel.vec, "per_phase", panel.per_phase,
                            "max_phase", panel.max_phase, "order", oriented(tile, 1, 0)));
}

static json_t *spell(struct instance instance, bool with_bases)
{
    const struct config *config = instance.config;
    struct plan plan;
    if (!instance_plan(instance, &plan))
        g_assert_not_reached(); /* expresses() made it */
    json_t *sums = sums_layout(&plan, with_bases), *constants = dot_block_sizes(config);
    json_object_update_new(constants,
                           json_pack("{s:i,s:b,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o}", "NUM_BUFFERS",
                                     config->stages, "SWAP", config->swap, "MMA_LAYOUT", sums,
                                     "OPERAND_LAYOUT_A", operand_layout(&plan, SIDE_ROWS, sums),
                                     "OPERAND_LAYOUT_B", operand_layout(&plan, SIDE_COLUMNS, sums),
                                     "SHARED_LAYOUT_A", shared_layout(&plan, SIDE_ROWS),
                                     "SHARED_LAYOUT_B", shared_layout(&plan, SIDE_COLUMNS),
                                     "BLOCKED_LAYOUT_A", load_layout(&plan, SIDE_ROWS),
                                     "BLOCKED_LAYOUT_B", load_layout(&plan, SIDE_COLUMNS),
                                     "BLOCKED_LAYOUT_C", store_layout(&plan)));
    if (target_is(instance.target, ISA_AMD))
        json_object_set_new(constants, "waves_per_eu", json_integer(config->waves_per_simd));
    return json_pack("{s:o,s:i}", "kwargs", constants, "num_warps", dot_warps(config));
}

static json_t *spell_with_counts(struct instance instance)
{
    return spell(instance, false);
}

static json_t *spell_with_bases(struct instance instance)
{
    return spell(instance, true);
}

static const struct consumer gluon = {"Gluon", dot_takes, expresses};
const struct export_format export_gluon = {shortlists_write, &gluon, .spell = spell_with_counts};
const struct export_format export_gluon_warp_bases = {shortlists_write, &gluon,
                                                      .spell = spell_with_bases};
