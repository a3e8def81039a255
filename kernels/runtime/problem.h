/* A problem: C[M,N] = A[M,K] * B[K,N], with row-major storage. */
#pragma once

#include "kernels/runtime/dtype.h"

#include <stdint.h>

#define TT_MAX_DIMENSION INT32_MAX

enum tt_operand { TT_A, TT_B, TT_C, TT_OPERAND_COUNT };

/*
 * X(ID, name): what can follow the product, in the order in which it applies.
 *
 *     C = out_scale * activation(alpha * scale * row_scale[i] * column_scale[j] * (A * B)
 *                                + beta * C + bias[j])
 *
 * A problem says which steps there are; their values come with the launch. `scale` is the product
 * of one factor for A and one for B. Databases store a step by its position here: append only.
 */
#define TT_EPILOGUE_STEPS(X)        \
    X(ALPHA, "alpha")               \
    X(SCALE, "scale")               \
    X(ROW_SCALE, "row_scale")       \
    X(COLUMN_SCALE, "column_scale") \
    X(BETA, "beta")                 \
    X(BIAS, "bias")                 \
    X(RELU, "relu")                 \
    X(GELU, "gelu")                 \
    X(SILU, "silu")                 \
    X(OUT_SCALE, "out_scale")

enum tt_step {
#define X(id, name) TT_STEP_##id,
    TT_EPILOGUE_STEPS(X)
#undef X
        TT_STEP_COUNT
};

/* The bits of an epilogue. It has at most one of TT_ACTIVATIONS. */
enum {
#define X(id, name) TT_##id = 1 << TT_STEP_##id,
    TT_EPILOGUE_STEPS(X)
#undef X
        TT_ACTIVATIONS = TT_RELU | TT_GELU | TT_SILU
};

/* Plain data. Compare with tt_problem_equal(), since the struct has padding. */
struct tt_problem {
    int64_t m, n, k, batch;
    int64_t ld[TT_OPERAND_COUNT];          /* elements from one stored row to the next */
    enum tt_dtype dtype[TT_OPERAND_COUNT]; /* of A, B and the output */
    enum tt_dtype accumulator;
    bool transposed[2]; /* A is stored as [K,M]; B is stored as [N,K] */
    uint32_t epilogue;  /* TT_BIAS and its like; 0 for none */
    /* A row of A must give the same bits as in every such problem that differs only in M. */
    bool batch_invariant;
};

/* An operand as it lies in memory. The matrices of a batch follow each other without a gap. */
struct tt_matrix {
    int64_t rows, columns, ld;
    enum tt_dtype dtype;
    int64_t batch;
};

/* What an epilogue reads besides C. All products of a batch share these. */
enum tt_array {
    TT_ARRAY_SCALE_A,
    TT_ARRAY_SCALE_B,
    TT_ARRAY_ROW_SCALE,
    TT_ARRAY_COLUMN_SCALE,
    TT_ARRAY_BIAS,
    TT_ARRAY_OUT_SCALE,
    TT_ARRAY_COUNT
};

/*
 * A problem with no padding and the default accumulator and output. `layout` is "nt" or the like.
 */
struct tt_problem tt_problem_dense(int64_t m, int64_t n, int64_t k, enum tt_dtype dtype,
                                   const char *layout);

bool tt_problem_equal(const struct tt_problem *a, const struct tt_problem *b);

/* "nn", "nt", "tn" or "tt". */
const char *tt_problem_layout(const struct tt_problem *problem);

struct tt_matrix tt_problem_matrix(const struct tt_problem *problem, enum tt_operand operand);

/* One row, which is empty if the problem lacks the step. The bias has C's type; scales are f32. */
struct tt_matrix tt_problem_array(const struct tt_problem *problem, enum tt_array array);

/* Whether neighbours along K are neighbours in memory, for TT_A or TT_B. */
bool tt_problem_k_major(const struct tt_problem *problem, enum tt_operand operand);

double tt_problem_flops(const struct tt_problem *problem);

/* The least traffic that the product needs: every element once, without padding. */
double tt_problem_bytes(const struct tt_problem *problem);

/* Bytes of all rows of the batch, with their padding; UINT64_MAX if that overflows. */
uint64_t tt_matrix_bytes(struct tt_matrix matrix);
