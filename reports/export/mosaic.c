/* The keywords of TuningConfig in jax/experimental/pallas/ops/gpu/hopper_matmul_mgpu.py. */
#include "kernels/layout/swizzle.h"
#include "kernels/problem_fields.h"
#include "kernels/spec/instruction.h"
#include "reports/export/shortlist.h"

enum {
    ELEMENT_BYTES = 2,
    WARPGROUPS = 2,
    INSTRUCTION_ROWS = 64, /* which are also those of a store */
    MOST_COLUMNS = 256,
    STORE_SLOTS = 2,     /* a warpgroup */
    BARRIER_ROOM = 1024, /* the kernel's barriers, and the alignment of its buffers */
};

static bool takes(const struct target *target, const struct tt_problem *problem,
                  struct tt_error *error)
{
    const enum tt_dtype type = problem->dtype[TT_A];
    if (!target_is(target, ISA_SM90))
        return tt_fail(error, TT_NEGATIVE, "JAX's Hopper matmul runs only on sm_90");
    if ((type != TT_F16 && type != TT_BF16) || problem->dtype[TT_B] != type ||
        problem_unusual_fields(problem))
        return tt_fail(error, TT_NEGATIVE,
                       "JAX's Hopper matmul takes f16 or bf16 throughout, with no padding, batch "
                       "or epilogue");
    if (problem->transposed[TT_A] || problem->transposed[TT_B])
        return tt_fail(error, TT_NEGATIVE, "JAX's Hopper matmul takes only --layout nn");
    if (problem->m % INSTRUCTION_ROWS)
        return tt_fail(error, TT_NEGATIVE, "JAX's Hopper matmul needs a multiple of %d for M",
                       INSTRUCTION_ROWS);
    return true;
}

/* The part of the block that one of the two warpgroups computes. */
struct share {
    enum axis divided;
    int tile[2];
    int store_columns;
};

static struct share share_of(const struct config *config)
{
    struct share share = {.divided = config->warps_per_cta[AXIS_N] == WARPGROUPS ? AXIS_N : AXIS_M,
                          .tile = {config->block[AXIS_M], config->block[AXIS_N]}};
    share.tile[share.divided] /= WARPGROUPS;
    /* The kernel drops the columns that a store's width does not divide. */
    const int columns = share.tile[AXIS_N];
    share.store_columns = MIN(columns & -columns, SWIZZLE_WIDEST / ELEMENT_BYTES);
    return share;
}

/* B gets the swizzle of A, which is the widest that divides a row of its K tile. */
static bool suits_instruction(const struct share *share, int depth)
{
    const int swizzled = MIN(depth & -depth, SWIZZLE_WIDEST / ELEMENT_BYTES);
    return share->tile[AXIS_M] % INSTRUCTION_ROWS == 0 && share->tile[AXIS_N] <= MOST_COLUMNS &&
           share->tile[AXIS_N] % swizzled == 0;
}

/* The kernel has no code for edges. */
static bool divides_problem(const struct config *config, const struct tt_problem *problem)
{
    const int *block = config->block, *cluster = config->cluster;
    return problem->m % ((int64_t)block[AXIS_M] * cluster[AXIS_M]) == 0 &&
           problem->n % ((int64_t)block[AXIS_N] * cluster[AXIS_N]) == 0 &&
           problem->k % block[AXIS_K] == 0;
}

static int shared_bytes(const struct config *config, const struct share *share)
{
    const int *block = config->block;
    const int store = INSTRUCTION_ROWS * share->store_columns;
    const int stored = MIN(STORE_SLOTS * store, share->tile[AXIS_M] * share->tile[AXIS_N]);
    const int staged = config->stages * (block[AXIS_M] + block[AXIS_N]) * block[AXIS_K];
    return (staged + WARPGROUPS * stored) * ELEMENT_BYTES + BARRIER_ROOM;
}

static bool expresses(struct instance instance)
{
    const struct config *config = instance.config;
    const int warps = config->warps_per_cta[AXIS_M] * config->warps_per_cta[AXIS_N];
    if (config->family != FAMILY_WGMMA || warps != WARPGROUPS * WARPGROUP_WARPS || config->swap ||
        config->pingpong || config->split_k != 1 ||
        config->cluster[AXIS_M] * config->cluster[AXIS_N] > 2)
        return false;
    const struct share share = share_of(config);
    return suits_instruction(&share, config->block[AXIS_K]) &&
           divides_problem(config, instance.problem) &&
           shared_bytes(config, &share) <= instance.target->shared_bytes;
}

/* JAX numbers M and N as `enum axis` does. */
static json_t *spell(struct instance instance)
{
    const struct config *config = instance.config;
    const struct share share = share_of(config);
    json_t *cluster = json_null();
    for (enum axis axis = AXIS_M; axis <= AXIS_N; axis++)
        cluster = config->cluster[axis] > 1 ? json_integer(axis) : cluster;
    return json_pack("{s:i,s:i,s:i,s:i,s:i,s:i,s:i,s:i,s:i,s:o}", "tile_m", share.tile[AXIS_M],
                     "tile_n", share.tile[AXIS_N], "tile_k", config->block[AXIS_K],
                     "max_concurrent_steps", config->stages, "epi_tile_m", INSTRUCTION_ROWS,
                     "epi_tile_n", share.store_columns, "grid_minor_dim", AXIS_M, "grid_tile_width",
                     config->group_m, "wg_dimension", share.divided, "cluster_dimension", cluster);
}

static const struct consumer mosaic = {"JAX's Hopper matmul", takes, expresses};
const struct export_format export_mosaic = {shortlists_write, &mosaic, .spell = spell};
