/*
 * A plan is everything that follows from a target, a problem and a config: how warps cover the
 * tile, where things lie in shared memory, how the kernel is launched. It needs no GPU.
 *
 * The instruction computes rows x columns. Without `swap` the rows run along M and come from A;
 * with it they run along N and come from B. A "side" is one of those two roles.
 *
 * A "group" is the threads that run one instruction together: a warpgroup for wgmma, and otherwise
 * a warp. For simt, an "instruction" is a few multiply-adds in each lane of a warp.
 */
#pragma once

#include "kernels/spec/access.h"
#include "kernels/spec/rule.h"

enum side { SIDE_ROWS, SIDE_COLUMNS, SIDE_COUNT };

enum {
    PLAN_MAX_ACCUMULATORS = 256, /* a thread */
    PLAN_SPARE_REGISTERS = 26,   /* what a compute thread needs besides its accumulators */
    PLAN_STORE_COLUMNS = 64,     /* of an instruction tile, in one store buffer */
    PLAN_RUN =
        TT_REDUCE_RUN,       /* neighbours in a row of C that a thread finishes together, at most */
    PLAN_WIDEST_ACCESS = 16, /* bytes of one thread */
    PLAN_MOST_COPIES = 32,   /* of one thread, for an operand's K tile */
    PLAN_SCHEDULERS = 4,     /* of a multiprocessor; each has its own warps and registers */
    PLAN_BARRIER_BYTES = 8,
    PLAN_VGPRS = 256,       /* of a thread on CDNA; only sums can lie in the AGPRs beyond them */
    PLAN_PROMOTION_K = 128, /* of K, that the instruction sums alone if the plan `promotes` */
};

/* A K tile of an operand spans less than this, if AMD's threads reach it through a window. */
constexpr int64_t PLAN_WINDOW_BYTES = INT64_C(1) << 31;

struct side_plan {
    enum axis axis; /* M or N; the operand is A for M and B for N */
    enum tt_operand operand;
    int extent;      /* of the block; the rows may fall short of one instruction */
    int instruction; /* extent of one instruction */
    int groups;      /* along this side */
    int tiles;       /* instruction tiles of one group */
    int adjacent;    /* of which this many lie next to each other */
    int vector;      /* simt, interleave: neighbours along this side that a thread holds; else 1 */

    /* One stage of the operand in shared memory; see layout/swizzle.h for panels. */
    bool k_major; /* a panel's rows run along `axis` and its columns along K, or the reverse */
    int swizzle;  /* the config's, or less if a row of the tile is shorter */
    int offset, panels, panel_rows, panel_bytes, row_bytes;
    int copy_bytes; /* that a thread loads at a time, unless TMA does */
    int sharers;    /* CTAs that need the same tile: each loads a slice of every panel for all */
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
    /* The code does not depend on M, nor with TMA on aligned strides of A and B. */
    struct tt_problem problem;
    struct config config;

    struct side_plan sides[SIDE_COUNT];
    int element_bytes, sum_bytes, output_bytes;
    bool promotes;   /* the instruction sums in about 14 bits, so its sums are added to f32 ones */
    bool by_windows; /* the loader uses emit/window.h */
    int k_tiles;
    int group_threads;
    int team_groups;                 /* groups that work on one tile */
    int groups;                      /* all compute groups: two teams with `pingpong` */
    int fragment_size, accumulators; /* a thread's sums of one instruction tile, and of all */
    int registers;                   /* an estimate of what a compute thread needs */
    /* Without wgmma, warps read their operands into registers, in steps along K. */
    struct {
        int k_width; /* neighbours along K that a thread reads together */
        int depth;
        bool by_ldmatrix; /* where the tile's layout allows it */
        bool ahead;       /* each step's are read during the step before */
    } steps;
    /* What setmaxnreg gives to each role, or 0 if all keep the registers that they start with. */
    int consumer_registers, producer_registers;
    /* With `split_k`: the rows of the block that one CTA sums, and sums from one to the next. */
    struct {
        int rows, pitch;
    } slices;
    int store_rounds; /* buffers that a group fills for one tile */
    /* A warp's store buffer: its instruction tiles along N, and the sums from row to row. */
    struct {
        int tiles, pitch;
    } patch;
    struct shared_plan shared;
    struct tt_recipe recipe;
};

/* The side that runs along M. The other, its negation, runs along N. */
static inline enum side plan_side_down(const struct plan *plan)
{
    return plan->config.swap ? SIDE_COLUMNS : SIDE_ROWS;
}

static inline const struct side_plan *plan_side_along(const struct plan *plan, enum axis axis)
{
    return &plan->sides[axis == AXIS_M ? plan_side_down(plan) : !plan_side_down(plan)];
}

static inline int plan_compute_threads(const struct plan *plan)
{
    return plan->groups * plan->group_threads;
}

/* A thread's sums of one matrix instruction: fewer than a tile's with `interleave`. */
static inline int plan_instruction_sums(const struct plan *plan)
{
    return plan->fragment_size / plan->sides[SIDE_ROWS].vector / plan->sides[SIDE_COLUMNS].vector;
}

/* Whether the main loop is the warp-level one, which all families but wgmma share. */
static inline bool plan_is_warp_level(const struct plan *plan)
{
    return plan->config.family != FAMILY_WGMMA;
}

/* The side along which groups are numbered first. As in Gluon: warpgroups down, warps across. */
static inline enum side plan_first_side(const struct plan *plan)
{
    return plan_is_warp_level(plan) ? SIDE_COLUMNS : SIDE_ROWS;
}

/* Whether threads round f32s to tf32, as TMA would. AMD's instructions take them as they are. */
static inline bool plan_rounds_inputs(const struct plan *plan)
{
    return plan->problem.dtype[TT_A] == TT_TF32 && plan->config.loader != LOADER_TMA &&
           target_is(plan->target, ISA_NVIDIA);
}

/* Whether the loader is AMD's direct-to-LDS one. */
static inline bool plan_loads_directly(const struct plan *plan)
{
    return plan->config.loader == LOADER_ASYNC && target_is(plan->target, ISA_AMD);
}

/* Whether a cluster adds the parts of K, in its shared memory. */
static inline bool plan_splits_in_cluster(const struct plan *plan)
{
    return plan->config.split_k > 1 && !plan->config.reduce_pass;
}

/* Without TMA: the threads that share a stored row of a side's tile, and the pieces that each
 * loads. */
int plan_loading_lanes(const struct plan *plan, const struct side_plan *side);
int plan_copies(const struct plan *plan, const struct side_plan *side);

/* Which thread of a group holds which sum of an instruction tile. Lanes along K hold copies. */
struct fragment plan_result(const struct plan *plan);

/* Which lane reads what for one tile in one step. Rows run along the side, columns along K. */
struct distribution plan_operand(const struct plan *plan, enum side which);

/* How many elements each lane reads there. */
int plan_step_elements(const struct plan *plan, enum side which);

/* One panel of a side's tile in shared memory. */
struct shared_tile plan_panel(const struct plan *plan, const struct side_plan *side);

/* How a warp-level loop reads it. */
struct access plan_access(const struct plan *plan, enum side which);

/* Whether the family's kernels are generated for the target and the types. */
bool plan_has_family(const struct target *target, enum family family, struct types types);

/* Whether they can have the loader. */
bool plan_has_loader(const struct target *target, enum family family, enum loader loader);

/* AMD's registers can stand in for the second stage, which leaves all of its LDS to one. */
static inline int plan_least_stages(const struct target *target, enum loader loader)
{
    return target_is(target, ISA_AMD) && loader == LOADER_REGISTERS ? 1 : 2;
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

/* The waves that each of AMD's SIMDs holds, if a multiprocessor holds so many CTAs. */
static inline int plan_waves_per_simd(const struct plan *plan, int ctas)
{
    return (ctas * plan->groups + PLAN_SCHEDULERS - 1) / PLAN_SCHEDULERS;
}

/* Whether the sums lie in CDNA's AGPRs: where they must, or the VGPRs may not be enough. */
static inline bool plan_uses_agprs(const struct plan *plan)
{
    return plan->config.family == FAMILY_MFMA &&
           (plan->target->sums_apart ||
            (plan->registers > PLAN_VGPRS * 3 / 4 &&
             MAX(plan_waves_per_simd(plan, 1), plan->config.waves_per_simd) == 1));
}

/* How many such CTAs fit on one multiprocessor, by shared memory and an estimate of registers. */
int plan_residency(const struct plan *plan);
