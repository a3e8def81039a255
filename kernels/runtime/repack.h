/*
 * Inputs that a product's loader or instruction cannot read as they lie are first copied to the
 * workspace: with rows that start on lines of 128 bytes, and transposed if the recipe says so.
 */
#pragma once

#include "kernels/runtime/launch.h"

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

/* The problem as the product's kernel sees it: with the copies' layouts and strides. */
struct tt_problem tt_repacked(const struct tt_recipe *recipe, const struct tt_problem *problem);

/* Where the product's kernel finds TT_A or TT_B. */
uint64_t tt_repacked_address(const struct tt_recipe *recipe, const struct tt_problem *problem,
                             const struct tt_call *call, enum tt_operand input);

/* Of both copies; 0 if nothing is copied. */
uint64_t tt_repack_bytes(const struct tt_recipe *recipe, const struct tt_problem *problem);

/* For tt_recipe_bind(). */
struct tt_launch tt_repack_bind(const struct tt_recipe *recipe, const struct tt_problem *problem,
                                const struct tt_call *call);
