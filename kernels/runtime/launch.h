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

/* The CTAs for a kernel that loops over its tasks. */
int tt_looping_ctas(int64_t tasks, int tasks_per_cta);

/* The kernels of one binary, in the order in which they run. Most recipes have only the product. */
enum tt_pass {
    TT_PASS_REPACK, /* copies inputs to the workspace; see repack.h */
    TT_PASS_PRODUCT,
    TT_PASS_REDUCE, /* adds the parts of K that the product left in the workspace */
    TT_PASS_COUNT
};

/* The kernel's name in the binary. */
const char *tt_pass_name(enum tt_pass pass);

/* The words that follow the tensor maps in the parameters of a product, and of a reduction. */
enum {
    TT_WORD_A,
    TT_WORD_B,
    TT_WORD_C,
    TT_WORD_PARTS, /* the address of the partial sums */
    TT_WORD_M,
    TT_WORD_BATCH,
    TT_WORD_ALPHA, /* the bits of an f32, or of an f64 if the sums are */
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
    uint64_t workspace; /* of tt_workspace_bytes(); what it holds between calls does not matter */
    /* Of these, only what the problem's epilogue names is read. */
    double alpha, beta;
    uint64_t arrays[TT_ARRAY_COUNT];
};

/* Why an input is first copied to the workspace. */
enum tt_repack { TT_REPACK_NONE, TT_REPACK_ALIGN, TT_REPACK_TRANSPOSE };

/* A thread of the reduction writes one run of outputs at a time. */
enum { TT_REDUCE_THREADS = 128, TT_REDUCE_RUN = 4 };

struct tt_recipe {
    int threads, shared_bytes, cluster;
    int tile_m, tile_n; /* the part of C that one cluster computes at a time */
    bool persistent;    /* a cluster loops over tiles; otherwise each tile has its own */
    int map_count;      /* A and B if the kernel loads through TMA, and C if it stores so */
    struct tt_box boxes[TT_OPERAND_COUNT];
    enum tt_repack repack[2]; /* of A and B */
    int parts;                /* of K that clusters leave in the workspace; 0 or 1 for none */
    bool overlaps;            /* its kernels wait for their predecessors themselves */
};

bool tt_recipe_runs(const struct tt_recipe *recipe, enum tt_pass pass);

/* The partial sums of one part of K. The parts follow each other. */
struct tt_matrix tt_partial_sums(const struct tt_problem *problem);

/* 0 if the recipe needs no workspace. It grows with M. */
uint64_t tt_workspace_bytes(const struct tt_recipe *recipe, const struct tt_problem *problem);

/*
 * The launch of a pass that the recipe runs.
 *
 * `resident_clusters` is how many clusters of the recipe's size the GPU runs at once with one CTA
 * a multiprocessor. It affects speed only.
 *
 * TMA takes several times as long to make a row of zeros as to load one. So A's box gets no more
 * rows than M, and the kernel expects that: what the others hold reaches no output.
 */
struct tt_launch tt_recipe_bind(const struct tt_recipe *recipe, enum tt_pass pass,
                                const struct tt_problem *problem, const struct tt_call *call,
                                int resident_clusters);
