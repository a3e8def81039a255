/*
 * Inputs that TMA and wgmma cannot read as they lie are first copied to a workspace: those whose
 * rows are not a multiple of 16 bytes apart, and those of 8 or 32 bits that are not contiguous
 * along K. The copy is one launch before the product's, from the same binary.
 */
#pragma once

#include "kernels/runtime/launch.h"

#define TT_REPACK_KERNEL "tiletune_repack"

/* The kernel's words for each input. The rows and columns are the copy's. */
enum {
    TT_REPACK_FROM,
    TT_REPACK_TO,
    TT_REPACK_ROWS, /* of one matrix */
    TT_REPACK_BATCH,
    TT_REPACK_COLUMNS,
    TT_REPACK_FROM_LD,
    TT_REPACK_TO_LD,
    TT_REPACK_WORDS
};

/* A warp copies a stretch of one row; or, if it transposes, a piece of each of 32 rows. */
enum { TT_REPACK_THREADS = 256, TT_REPACK_STRETCH_BYTES = 1024, TT_REPACK_PIECE_BYTES = 32 };

bool tt_repack_is_needed(const struct tt_problem *problem, enum tt_operand input);

/* The problem as the product's kernel sees it: with the copies' layouts and strides. */
struct tt_problem tt_repacked(const struct tt_problem *problem);

/* Where the product's kernel finds an operand. */
uint64_t tt_repacked_address(const struct tt_problem *problem, const struct tt_call *call,
                             enum tt_operand operand);

/* 0 if nothing is copied. */
uint64_t tt_workspace_bytes(const struct tt_problem *problem);

/* The launch of TT_REPACK_KERNEL, for a problem that has a workspace. */
struct tt_launch tt_repack_bind(const struct tt_problem *problem, const struct tt_call *call);
