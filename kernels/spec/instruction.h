/* Matrix instructions, as table rows. Validation, enumeration and code generation all read them. */
#pragma once

#include "kernels/config.h"
#include "kernels/layout/linear.h"
#include "kernels/spec/target.h"

enum { WARP_THREADS = 32, WARPGROUP_WARPS = 4, WARPGROUP_THREADS = 128 };

#define DTYPE_BIT(dtype) (1U << (dtype))

/* The types of one product: accumulator += a * b. */
struct types {
    enum tt_dtype a, b, accumulator;
};

static inline struct types types_of(const struct tt_problem *problem)
{
    return (struct types){problem->dtype[TT_A], problem->dtype[TT_B], problem->accumulator};
}

/* "f32 += bf16 * bf16". The caller frees it. */
char *types_to_text(struct types types);

/* What an instruction can be asked to do beyond the plain product. */
enum ability {
    CAN_TRANSPOSE = 1 << 0, /* take an operand that is contiguous along M or N, not K */
    CAN_SATURATE = 1 << 1,  /* clamp integer sums */
    CAN_NEGATE = 1 << 2,    /* negate an input */
    CAN_XOR = 1 << 3,       /* count the differing bits of 1-bit inputs */
    CAN_AND = 1 << 4,       /* count their common bits */
};

struct instruction {
    unsigned isas; /* the instruction sets that have it */
    enum family family;
    unsigned inputs, accumulators; /* DTYPE_BITs; A and B may be any two of the inputs */
    int m, k;
    int n_least, n_most, n_step;
    int k_width;         /* neighbours along K that a thread holds in a row; 0 if unspecified */
    int flops_per_cycle; /* of one multiprocessor; 0 if the target's rates give it */
    unsigned abilities;
    bool paired;      /* two CTAs run it, and each holds half of its rows */
    const char *name; /* PTX or an LLVM intrinsic, with blanks that instruction_name() fills */
    /* Which thread holds which sum; null if that is unspecified or they are not in registers. */
    const struct fragment *result;
};

/* A family's rows for all targets. Those for the same types come in the order of preference. */
const struct instruction *instruction_table(enum family family, size_t *count);

/* The target's next row for these types after `previous`, or its first after null; else null. */
const struct instruction *instruction_next(const struct target *target, enum family family,
                                           struct types types, const struct instruction *previous);

/* The preferred row for a problem's types, or null. */
const struct instruction *instruction_find(const struct target *target, enum family family,
                                           const struct tt_problem *problem);

static inline bool instruction_has_shape(const struct instruction *row, const int shape[3])
{
    return shape[AXIS_M] == row->m && shape[AXIS_K] == row->k && shape[AXIS_N] >= row->n_least &&
           shape[AXIS_N] <= row->n_most && shape[AXIS_N] % row->n_step == 0;
}

/* The operations that one multiprocessor does with it in a cycle. */
int instruction_rate(const struct target *target, const struct instruction *row);

/* Whether it is a 4x64 or 64x4 MFMA that stands for sixteen, which step along K. */
static inline bool instruction_is_deep(const struct instruction *row)
{
    return row->family == FAMILY_MFMA && (row->m == 4 || row->n_least == 4) &&
           row->k > row->k_width;
}

/* The warps that run one instruction together. */
static inline int instruction_warps(const struct instruction *row)
{
    return row->family == FAMILY_WGMMA ? WARPGROUP_WARPS : 1;
}

/* Whether it takes its operands from shared memory, through descriptors. */
static inline bool instruction_reads_shared(const struct instruction *row)
{
    return row->family == FAMILY_WGMMA || row->family == FAMILY_TCGEN05;
}

/*
 * Whether kernels transpose an input that is not contiguous along K, in a pass of their own: wgmma
 * transposes only 16 bits, and for warps, gathering single bytes would be slower.
 */
static inline bool instruction_wants_k_major(const struct instruction *row, int bits)
{
    return !(row->abilities & CAN_TRANSPOSE) && (instruction_reads_shared(row) || bits <= 8);
}

/*
 * The PTX opcode in its plain form, or the intrinsic without the suffix for overloaded types.
 * The caller frees it.
 */
char *instruction_name(const struct instruction *row, struct types types, int n);

/* "16,8,16 or 16,8,8", for messages; empty if there is no row. The caller frees it. */
char *instruction_list_shapes(const struct target *target, enum family family, struct types types);
