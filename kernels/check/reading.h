/*
 * A reading is a question with an instruction filled in. Rules judge readings, and a question is
 * legal if one of its readings is. Every other key that was left out takes its mildest value.
 *
 * Rows, columns, A and B are the instruction's: with `swap` its A is the problem's B.
 */
#pragma once

#include "kernels/check/question.h"
#include "kernels/spec/access.h"
#include "kernels/spec/limits.h"

struct reading {
    const struct question *question;
    const struct target *target;
    const struct instruction *row;
    struct types types;
    int shape[3];
};

static inline bool reading_has(const struct reading *reading, enum key key)
{
    return question_has(reading->question, key);
}

/* The value of a key that has one number, or `otherwise` if it was left out. */
static inline int reading_get(const struct reading *reading, enum key key, int otherwise)
{
    return question_get(reading->question, key, 0, otherwise);
}

static inline const struct value *reading_value(const struct reading *reading, enum key key)
{
    return &reading->question->values[key];
}

static inline int reading_bits(const struct reading *reading)
{
    return tt_dtype_bits(reading->types.a);
}

/* The inputs in one 16-byte piece, which is what a swizzle moves and ldmatrix reads as a row. */
static inline int reading_piece(const struct reading *reading)
{
    return SWIZZLE_PIECE_BYTES * 8 / reading_bits(reading);
}

/* The problem's axis, and its operand, that stand for the instruction's. */
enum axis reading_axis(const struct reading *reading, enum axis axis);
enum tt_operand reading_problem_operand(const struct reading *reading, enum tt_operand operand);

/* The block's extent along the instruction's axis, or 0 if it is free. */
int reading_block(const struct reading *reading, enum axis axis);

/* The axis along which a dimension of A, B or C runs. */
enum axis operand_axis(enum tt_operand operand, enum dimension dimension);

/* The matrix that `operand` names; C by default. */
enum tt_operand reading_subject(const struct reading *reading);

/* The matrix that the keys for shared memory describe: the subject, or A in place of the sums. */
enum tt_operand reading_staged(const struct reading *reading);

/* The matrix whose tile the warps cover: the sums, unless a scanline layout loads an operand. */
enum tt_operand reading_covered(const struct reading *reading);

/* The dimension of a matrix whose neighbours lie together in shared memory. */
enum dimension reading_contiguous(const struct reading *reading, enum tt_operand operand);
bool reading_k_major(const struct reading *reading, enum tt_operand operand);

/* Gluon's `transposed`, which 64x4 needs. */
bool reading_transposed(const struct reading *reading);

/* Whether the warps' tile is a scanline layout and not an instruction's. */
static inline bool reading_is_scanline(const struct reading *reading)
{
    return reading->row->family == FAMILY_SIMT;
}

/* How the warps cover the block. A team is the warps that run one instruction together. */
struct coverage {
    int tile[2];    /* of a team's instruction or scanline layout, in elements */
    int pattern[2]; /* the tiles that all teams cover before the pattern repeats */
    int teams, warps;
    int team_tiles; /* of the pattern, that each team holds */
};

struct coverage reading_coverage(const struct reading *reading);

/* cga_layout's bases, counted in blocks. The CTAs take the level of the warps. */
struct distribution reading_ctas(const struct reading *reading);

/* Whether the pattern is given by bases, and those: warp_bases and reg_bases, counted in tiles. */
bool reading_has_bases(const struct reading *reading);
struct distribution reading_bases(const struct reading *reading);

/*
 * The pattern in the same form however it was given, with teams for warps.
 * False if it has no such form, as with three warpgroups.
 */
bool reading_pattern(const struct reading *reading, struct distribution *pattern);

/* The teams along a dimension, and the dimension along which neighbouring teams follow. */
int reading_teams(const struct reading *reading, enum dimension dimension);
enum dimension reading_team_order(const struct reading *reading);

/* The swizzle mode that vec, per_phase and max_phase spell, the widest if several do; or -1. */
int reading_phase_mode(const struct reading *reading);

static inline bool reading_has_phases(const struct reading *reading)
{
    return reading_has(reading, KEY_VEC) || reading_has(reading, KEY_PER_PHASE) ||
           reading_has(reading, KEY_MAX_PHASE);
}

/* The swizzle mode that the keys name, directly or through phases; or -1. */
int reading_swizzle(const struct reading *reading);

/*
 * Composable Kernel's choice of a shape for the reading's family and types: of each M x N only the
 * largest K is a candidate, and a warp's part of the block must be a multiple of it. False if there
 * is none.
 */
bool reading_default_shape(const struct reading *reading, int shape[3]);
