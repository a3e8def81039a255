/*
 * A plan is everything that follows from a target, a problem and a config: how warps cover the
 * tile, where things lie in shared memory, how the kernel is launched. It needs no GPU.
 *
 * The instruction computes rows x columns. Without `swap` the rows run along M and come from A;
 * with it they run along N and come from B. A "side" is one of those two roles.
 */
#pragma once

#include "kernels/spec/instruction.h"
#include "kernels/spec/rule.h"

enum side { SIDE_ROWS, SIDE_COLUMNS, SIDE_COUNT };

enum {
    PLAN_MAX_ACCUMULATORS = 224, /* a thread */
    PLAN_SPARE_REGISTERS = 26,   /* what a compute thread needs besides its accumulators */
    PLAN_STORE_COLUMNS = 64,     /* of an instruction tile, in one TMA store buffer */
    PLAN_BARRIER_BYTES = 8,
    PLAN_PROMOTION_K =
        128, /* how much of K the instruction may sum alone, if the plan `promotes` */
};

struct side_plan {
    enum axis axis; /* M or N; the operand is A for M and B for N */
    enum tt_operand operand;
    int extent;      /* of the block; the rows may fall short of one instruction */
    int instruction; /* extent of one instruction */
    int groups;      /* warpgroups along this side */
    int tiles;       /* instruction tiles of one warpgroup */
    int adjacent;    /* of which this many lie next to each other */

    /* One stage of the operand in shared memory; see layout/swizzle.h for panels. */
    bool k_major; /* a panel's rows run along `axis` and its columns along K, or the reverse */
    int offset, panels, panel_rows, panel_bytes;
    int sharers; /* CTAs that need the same tile: each loads a slice of every panel for all */
};

/* Byte offsets in shared memory. */
struct shared_plan {
    int store_slots, store_slot_bytes;
    int stages, stage_bytes;
    int partials; /* for `split_k`; equal to `stages` if it reuses that room */
    int full, empty, turns, drained, arrived, delivered; /* barriers */
};

struct plan {
    const struct target *target;
    const struct instruction *instruction;
    struct tt_problem
        problem; /* the code does not depend on M, nor on aligned strides of A and B */
    struct config config;

    struct side_plan sides[SIDE_COUNT];
    int element_bytes, output_bytes;
    bool promotes; /* the instruction sums in about 14 bits, so its sums are added to f32 ones */
    int k_tiles;
    int team_groups;  /* warpgroups that work on one tile */
    int groups;       /* all compute warpgroups: two teams with `pingpong` */
    int accumulators; /* a thread */
    /* What setmaxnreg gives to each role, or 0 if all keep the registers that they start with. */
    int consumer_registers, producer_registers;
    /* With `split_k`: the rows of the block that one CTA sums, and floats from one to the next. */
    struct {
        int rows, pitch;
    } slices;
    int store_rounds; /* buffers that a warpgroup fills for one tile */
    struct shared_plan shared;
    struct tt_recipe recipe;
};

static inline const struct side_plan *plan_side_along(const struct plan *plan, enum axis axis)
{
    return &plan->sides[plan->sides[SIDE_ROWS].axis == axis ? SIDE_ROWS : SIDE_COLUMNS];
}

/* A thread's accumulators for one instruction tile. */
static inline int plan_fragment_size(const struct plan *plan)
{
    return plan->sides[SIDE_ROWS].instruction * plan->sides[SIDE_COLUMNS].instruction /
           WARPGROUP_THREADS;
}

/* Whether any kernel can be generated for the problem. Fails with TT_NEGATIVE. */
bool plan_supports(const struct target *target, const struct tt_problem *problem,
                   struct tt_error *error);

/* Fills `plan`, or names the first rule that the config breaks. The problem must be supported. */
bool plan_make(struct plan *plan, const struct target *target, const struct tt_problem *problem,
               const struct config *config, struct rejection *why);

/* The same, for a config that the user gave: fails with TT_NEGATIVE and the rule's message. */
bool plan_make_or_fail(struct plan *plan, const struct target *target,
                       const struct tt_problem *problem, const struct config *config,
                       struct tt_error *error);

/* How many such CTAs fit on one multiprocessor, by shared memory and an estimate of registers. */
int plan_residency(const struct plan *plan);
