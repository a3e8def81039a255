/*
 * Kernels that are written on Triton's tl.dot, as Inductor's and AITER's are. Their configs name a
 * block, warps and stages; the compiler chooses the instruction, the warps' places and the swizzle.
 */
#pragma once

#include "kernels/check/consumer.h"

/* Whether Triton multiplies these types. Fails with TT_NEGATIVE. */
bool dot_takes(const struct target *target, const struct tt_problem *problem,
               struct tt_error *error);

/* Whether each CTA works alone, on one block at a time, and all its sizes are powers of two. */
bool dot_has_plain_block(struct instance instance);

/* Whether such a kernel can have the config, apart from `split_k`. */
bool dot_expresses(struct instance instance);

/* The same for a kernel that cannot split K. */
bool dot_expresses_unsplit(struct instance instance);

int dot_warps(const struct config *config);
int dot_stages(const struct config *config);

/* The bytes of one K tile of A and B. */
int dot_stage_bytes(struct instance instance);

/* The block and the tile order, under the names of Triton's tutorial. The caller owns it. */
json_t *dot_block_sizes(const struct config *config);

/* Adds the options of Triton's AMD back end, if the target is AMD's. */
void dot_add_amd_options(json_t *object, struct instance instance);
