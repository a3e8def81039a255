/*
 * The hardware's rules for a tile, which plans and `check` share. Each function passes, or records
 * the broken rule in `why`; none formats a message unless `why` asks for one.
 */
#pragma once

#include "kernels/spec/instruction.h"
#include "kernels/spec/rule.h"

enum {
    REGISTER_STEP = 8, /* threads get their registers in units of this many */
    TMA_MAX_BOX_ROWS = 256,
};

/* The family's row for these types and this M,N,K, or null. For simt, a warp's lanes are a shape
 * too. */
const struct instruction *limit_instruction(const struct target *target, enum family family,
                                            struct types types, const int shape[3],
                                            struct rejection *why);

/* The warps along the instruction's rows form whole groups of those that run it together. */
bool limit_warpgroup(const struct instruction *row, int warps, struct rejection *why);

/*
 * A pattern of `tiles` instruction tiles, each `instruction` long, repeats to cover `extent`.
 * With `may_overhang` a lone instruction may instead run past a short block, as wgmma's rows can.
 */
bool limit_block_tiling(enum axis axis, int extent, int instruction, int tiles, bool may_overhang,
                        struct rejection *why);

/* Whether the hardware has what the loader needs. */
bool limit_has_loader(const struct target *target, enum loader loader);

bool limit_threads(const struct target *target, int warps, struct rejection *why);
bool limit_cluster(const struct target *target, int ctas, struct rejection *why);
bool limit_shared(const struct target *target, int64_t bytes, struct rejection *why);
bool limit_swizzle(const struct target *target, int swizzle, struct rejection *why);
bool limit_tall_mfma(const struct instruction *row, bool transposed, struct rejection *why);

/*
 * Along the axis in which it is contiguous, an operand's tile of `extent` elements is whole panels
 * (see layout/swizzle.h). So is `step`, the part of it that must start at a panel's edge.
 */
bool limit_operand_tiling(enum tt_operand operand, enum axis contiguous, int extent, int step,
                          int swizzle, int element_bits, struct rejection *why);

/* The rows of one TMA load, when `sharers` CTAs each load a slice of a panel for all; or 0. */
int limit_multicast(enum tt_operand operand, int panel_rows, int sharers, struct rejection *why);
