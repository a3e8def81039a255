/* How operands get from shared memory to an instruction, and the bank conflicts on the way. */
#pragma once

#include "kernels/layout/swizzle.h"
#include "kernels/spec/fragments.h"

enum access_kind {
    ACCESS_UNKNOWN, /* the instruction's fragments are unspecified */
    ACCESS_LOADS,   /* each lane loads its own elements, as many at once as lie together */
    ACCESS_MATRIX,  /* 8 rows of 16 bytes at a time, by ldmatrix or through a descriptor */
};

/* A warp's first access. The others are shifted copies of it, so they conflict as it does. */
struct access {
    enum access_kind kind;
    int bytes;                 /* of a lane; for ACCESS_MATRIX a "lane" is one of the rows */
    struct linear_map address; /* from the lane to its byte offset */
    int ways;                  /* cycles a group of lanes: 1 without conflicts, 0 if unknown */
};

/* Ordinary loads or stores of `lanes`, whose rows and columns are those of the stored tile. */
struct access access_by_lanes(const struct target *target, const struct distribution *lanes,
                              const struct shared_tile *tile, int element_bits);

/* An instruction's TT_A or TT_B in shared memory. */
struct staged_operand {
    enum tt_operand operand;
    int element_bits;
    bool k_major; /* a stored row runs along K */
    int k_width;  /* as for fragment_operand() */
    struct shared_tile tile;
};

/*
 * The tile that a config's `swizzle` gives to `rows` stored rows of `columns` elements. Without a
 * swizzle the rows stay whole, unless the instruction needs panels.
 */
struct shared_tile access_tile(const struct instruction *row, int swizzle, int rows, int columns,
                               int element_bits);

/* The widest reads that the layout allows. AMD's transposing reads are not among them. */
struct access access_operand(const struct target *target, const struct instruction *row,
                             const struct staged_operand *staged);

/*
 * Whether a legal config is not worth a trial: reading an operand takes at least four times the
 * cycles that it would with another swizzle. Never so for wgmma, whose four modes are all free of
 * conflicts. `row` is the config's instruction.
 */
bool access_is_hopeless(const struct target *target, const struct instruction *row,
                        const struct tt_problem *problem, const struct config *config);
