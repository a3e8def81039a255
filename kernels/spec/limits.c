#include "kernels/spec/limits.h"

#include "kernels/layout/swizzle.h"
#include "kernels/runtime/integers.h"

#include <inttypes.h>

static void explain_shape(const struct target *target, enum family family, struct types types,
                          const int shape[3], struct rejection *why)
{
    g_autofree char *shapes = instruction_list_shapes(target, family, types);
    g_autofree char *product = types_to_text(types);
    if (*shapes && family == FAMILY_SIMT)
        reject(why, RULE_INSTR_SHAPE, "simt's instr_shape is the %d lanes of a warp along M,N,K",
               target->warp_threads);
    else if (*shapes)
        reject(why, RULE_INSTR_SHAPE, "%s has no %d,%d,%d for %s; instr_shape must be %s",
               family_name(family), shape[AXIS_M], shape[AXIS_N], shape[AXIS_K], product, shapes);
    else
        reject(why, RULE_INSTRUCTION, "%s has no %s instruction for %s", target->name,
               family_name(family), product);
}

const struct instruction *limit_instruction(const struct target *target, enum family family,
                                            struct types types, const int shape[3],
                                            struct rejection *why)
{
    enum rule broken = RULE_INSTRUCTION;
    for (const struct instruction *row = nullptr;
         (row = instruction_next(target, family, types, row));) {
        if (instruction_has_shape(row, shape) ||
            (family == FAMILY_SIMT &&
             shape[AXIS_M] * shape[AXIS_N] * shape[AXIS_K] == target->warp_threads))
            return row;
        broken = RULE_INSTR_SHAPE;
    }
    why->rule = broken;
    if (why->explain)
        explain_shape(target, family, types, shape, why);
    return nullptr;
}

bool limit_warpgroup(const struct instruction *row, int warps, struct rejection *why)
{
    const int together = instruction_warps(row);
    return warps % together == 0 ||
           reject(why, RULE_WARPGROUP, "%s needs a multiple of %d warps along its rows",
                  family_name(row->family), together);
}

bool limit_block_tiling(enum axis axis, int extent, int instruction, int tiles, bool may_overhang,
                        struct rejection *why)
{
    const int pattern = instruction * tiles;
    const bool overhangs =
        may_overhang && tiles == 1 && extent < pattern && extent % SWIZZLE_ROWS == 0;
    return extent % pattern == 0 || overhangs ||
           reject(why, RULE_BLOCK_TILING,
                  "the warps cover %d along %c at a time, which does not divide the block's %d",
                  pattern, "MNK"[axis], extent);
}

bool limit_has_loader(const struct target *target, enum loader loader)
{
    if (loader == LOADER_TMA)
        return target_is(target, ISA_SINCE_SM90);
    return loader == LOADER_REGISTERS || target->async_copy_sizes;
}

bool limit_threads(const struct target *target, int warps, struct rejection *why)
{
    return warps * target->warp_threads <= target->max_threads ||
           reject(why, RULE_THREADS, "%d warps of %d threads exceed the %d threads of a CTA", warps,
                  target->warp_threads, target->max_threads);
}

bool limit_cluster(const struct target *target, int ctas, struct rejection *why)
{
    if (ctas <= target->max_cluster)
        return true;
    if (target->max_cluster == 1)
        return reject(why, RULE_CLUSTER_SIZE, "needs a cluster of %d CTAs; %s has no clusters",
                      ctas, target->name);
    return reject(why, RULE_CLUSTER_SIZE,
                  "needs a cluster of %d CTAs; the most that every %s GPU can run is %d", ctas,
                  target->name, target->max_cluster);
}

bool limit_shared(const struct target *target, int64_t bytes, struct rejection *why)
{
    return bytes <= target->shared_bytes ||
           reject(why, RULE_SHARED_MEMORY, "needs %" PRId64 " bytes of shared memory; %s has %d",
                  bytes, target->name, target->shared_bytes);
}

bool limit_swizzle(const struct target *target, int swizzle, struct rejection *why)
{
    const int widest = target->banks.count * BANK_BYTES;
    return swizzle == 0 || swizzle == 32 || swizzle == 64 || swizzle == 128 || swizzle == widest ||
           reject(why, RULE_SWIZZLE_MODE, "swizzle must be 0, 32, 64%s",
                  widest > 128 ? ", 128 or 256" : " or 128");
}

bool limit_tall_mfma(const struct instruction *row, bool transposed, struct rejection *why)
{
    return row->family != FAMILY_MFMA || row->n_least != 4 || transposed ||
           reject(why, RULE_MFMA_TRANSPOSED, "a 64x4 MFMA layout must be transposed");
}

bool limit_operand_tiling(enum tt_operand operand, enum axis contiguous, int extent, int step,
                          int swizzle, int element_bits, struct rejection *why)
{
    const int width = swizzle_row_bytes(swizzle) * 8 / element_bits;
    return (extent % width == 0 && step % width == 0) ||
           reject(why, RULE_OPERAND_TILING,
                  "%c is contiguous along %c, so with swizzle=%d its tiles must be multiples of %d "
                  "along it",
                  'A' + operand, "MNK"[contiguous], swizzle, width);
}

int limit_multicast(enum tt_operand operand, int panel_rows, int sharers, struct rejection *why)
{
    const int boxes = sharers * (int)tt_ceil_div(panel_rows / sharers, TMA_MAX_BOX_ROWS);
    if (boxes > 0 && panel_rows % (boxes * SWIZZLE_ROWS) == 0)
        return panel_rows / boxes;
    reject(why, RULE_MULTICAST_SLICE,
           "%c's %d rows do not split into %d loads of whole %d-row groups", 'A' + operand,
           panel_rows, MAX(boxes, sharers), SWIZZLE_ROWS);
    return 0;
}
