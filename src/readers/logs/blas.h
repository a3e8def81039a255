/*
 * A call as BLAS libraries see it, column-major: D[m,n] = op(A)[m,k] * op(B)[k,n].
 *
 * A column-major matrix is its row-major transpose, and (A * B)^T = B^T * A^T. So the same memory
 * holds the row-major product n x m x k, whose A is the call's B and whose B is the call's A, each
 * transposed as the call says. PyTorch's linear layer of 567 tokens, 2560 inputs and 9728 outputs
 * is logged as TN with m=9728 n=567 k=2560, and is the problem 567x9728x2560 nt.
 */
#pragma once

#include "kernels/runtime/error.h"
#include "kernels/runtime/problem.h"

#include <glib.h>

enum { BLAS_UNSTATED = -1 };

enum blas_scaling { BLAS_UNSCALED, BLAS_SCALAR, BLAS_VECTOR, BLAS_BLOCKS };

struct blas_matrix {
    enum tt_dtype dtype;
    int64_t ld;     /* BLAS_UNSTATED or 0 for no padding */
    int64_t stride; /* from one matrix of a batch to the next, or BLAS_UNSTATED */
    bool transposed;
    enum blas_scaling scaling;
};

struct blas_call {
    int64_t m, n, k, batch;
    struct blas_matrix a, b, c, d; /* beta multiplies C */
    enum tt_dtype compute;         /* the accumulator; TT_TF32 also rounds f32 inputs */
    uint32_t epilogue;             /* without the matrices' scaling */
    int64_t count;                 /* of the calls that the line stands for */
    char obstacle[96];             /* why no problem can express the call; else empty */
};

/* One call, of a batch of 1, that states no stride. */
struct blas_call blas_call_new(void);

/* Names an obstacle, unless the call has one already. */
[[gnu::format(printf, 2, 3)]]
void blas_call_exclude(struct blas_call *call, const char *format, ...);

/* A type of data or of computing, in any library's words. One that we lack excludes the call. */
enum tt_dtype blas_call_type(struct blas_call *call, const char *name);

/* Sets `problem`, unless the call has or gets an obstacle. Fails with TT_BAD_INPUT. */
bool blas_call_convert(struct blas_call *call, struct tt_problem *problem, struct tt_error *error);
