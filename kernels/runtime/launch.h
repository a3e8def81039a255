/*
 * A launch is data. A recipe says how one binary is launched, for any M; binding it to a problem
 * and to addresses gives a launch, which a driver or a simulator then carries out.
 */
#pragma once

#include "kernels/runtime/problem.h"

/* TMA needs addresses and strides that are multiples of this many bytes. */
enum { TT_TMA_ALIGNMENT = 16 };

enum { TT_MAX_CLUSTER = 8, TT_MAX_LAUNCH_WORDS = 32 };

/* The part of a stored matrix that one TMA instruction copies. */
struct tt_box {
    int columns, rows;
    int swizzle;      /* bytes: 0, 32, 64 or 128 */
    bool reads_ahead; /* L2 fetches 256 bytes of a row where less is asked for */
};

/* What a TMA tensor map holds, before the driver encodes it. A batch adds a third dimension. */
struct tt_tensor_map {
    uint64_t address;
    struct tt_matrix matrix;
    struct tt_box box;
};

/* The kernel's parameters are the tensor maps, 128 bytes each, and then the 64-bit words. */
struct tt_launch {
    int ctas, threads, shared_bytes; /* all along x; shared memory is dynamic */
    int cluster;                     /* CTAs a cluster; 0 or 1 for none */
    bool overlaps;                   /* may start before the previous kernel has finished */
    int map_count, word_count;
    struct tt_tensor_map maps[TT_OPERAND_COUNT];
    uint64_t words[TT_MAX_LAUNCH_WORDS];
};

#define TT_PRODUCT_KERNEL "tiletune_product"

/* The words that follow the tensor maps in the parameters of a product. */
enum {
    TT_WORD_C,
    TT_WORD_M,
    TT_WORD_BATCH,
    TT_WORD_ALPHA, /* the bits of an f32 */
    TT_WORD_BETA,
    TT_WORD_ARRAYS, /* an address for each tt_array */
    TT_PRODUCT_WORDS = TT_WORD_ARRAYS + TT_ARRAY_COUNT
};

/* Whether TMA can step from one of the operand's rows to the next. */
bool tt_rows_are_aligned(const struct tt_problem *problem, enum tt_operand operand);

/*
 * TMA stores whole pieces of 16 bytes, even across the end of a row. So C's tensor map has only
 * this many columns, and the kernel writes the others itself: all, if the rows are unaligned.
 */
int64_t tt_whole_columns(const struct tt_problem *problem);

/* Where one product's data lies. Addresses are multiples of 16. */
struct tt_call {
    uint64_t operands[TT_OPERAND_COUNT];
    uint64_t workspace; /* of tt_workspace_bytes(); see repack.h */
    /* Of these, only what the problem's epilogue names is read. */
    float alpha, beta;
    uint64_t arrays[TT_ARRAY_COUNT];
};

struct tt_recipe {
    int threads, shared_bytes, cluster;
    int tile_m, tile_n; /* the part of C that one cluster computes at a time */
    bool persistent;    /* a cluster loops over tiles; otherwise each tile has its own */
    int map_count;      /* A and B, and C if the kernel stores through TMA */
    struct tt_box boxes[TT_OPERAND_COUNT];
};

/*
 * `resident_clusters` is how many clusters of the recipe's size the GPU runs at once with one CTA
 * a multiprocessor. It affects speed only.
 *
 * TMA takes several times as long to make a row of zeros as to load one. So A's box gets no more
 * rows than M, and the kernel expects that: what the others hold reaches no output.
 */
struct tt_launch tt_recipe_bind(const struct tt_recipe *recipe, const struct tt_problem *problem,
                                const struct tt_call *call, int resident_clusters);
