/*
 * libtiletune: runs the kernels that tiletune has tuned, from a file that
 * `tiletune export --format bundle` wrote. It needs only libc and the GPU's driver.
 * This header is C99, so that any application can include it, whether in C or in C++.
 *
 * An open bundle never changes, so any number of threads may use it at once. Finding and launching
 * neither allocate nor wait, and work while the stream captures a graph.
 */
#ifndef TILETUNE_H
#define TILETUNE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum tiletune_status {
    TILETUNE_OK,
    TILETUNE_NOT_COVERED, /* nothing was launched: compute the product some other way */
    TILETUNE_BAD_ARGUMENT,
    TILETUNE_BAD_BUNDLE, /* the file is unreadable or damaged, or for another library version */
    TILETUNE_WRONG_DEVICE,
    TILETUNE_DRIVER_FAILED
};

/* One line on why this thread's last call did not return TILETUNE_OK. It lasts until its next. */
const char *tiletune_reason(void);

enum tiletune_type {
    TILETUNE_DEFAULT_TYPE,
    TILETUNE_F16,
    TILETUNE_BF16,
    TILETUNE_TF32,
    TILETUNE_F32,
    TILETUNE_F64,
    TILETUNE_E4M3,
    TILETUNE_E5M2,
    TILETUNE_E4M3FNUZ,
    TILETUNE_E5M2FNUZ,
    TILETUNE_S8,
    TILETUNE_U8,
    TILETUNE_S4,
    TILETUNE_U4,
    TILETUNE_B1,
    TILETUNE_S32
};

/* A letter for A and one for B: N as written, T stored transposed. NT is a PyTorch linear layer. */
enum tiletune_layout { TILETUNE_NT, TILETUNE_NN, TILETUNE_TN, TILETUNE_TT };

/*
 * The steps of an epilogue:
 *
 *     C = out_scale * activation(alpha * scale_a * scale_b * row_scale[i] * column_scale[j] * A B
 *                                + beta * C + bias[j])
 */
enum {
    TILETUNE_ALPHA = 1 << 0,
    TILETUNE_SCALE = 1 << 1,
    TILETUNE_ROW_SCALE = 1 << 2,
    TILETUNE_COLUMN_SCALE = 1 << 3,
    TILETUNE_BETA = 1 << 4,
    TILETUNE_BIAS = 1 << 5,
    TILETUNE_RELU = 1 << 6,
    TILETUNE_GELU = 1 << 7,
    TILETUNE_SILU = 1 << 8,
    TILETUNE_OUT_SCALE = 1 << 9
};

/*
 * The row-major product C[m,n] = A[m,k] B[k,n]. A member that is zero has the default that it has
 * on tiletune's command line, so {.m = 16, .n = 4096, .k = 4096} is a bf16 linear layer.
 */
struct tiletune_problem {
    int64_t m, n, k;
    int64_t batch;         /* each operand's matrices follow each other without a gap */
    int64_t lda, ldb, ldc; /* elements from one stored row to the next */
    enum tiletune_type a_type, b_type, c_type, accumulator;
    enum tiletune_layout layout;
    uint32_t epilogue;
    /* Takes only kernels that were tuned so, and takes them even where the vendor's was faster. */
    bool batch_invariant;
};

/* Addresses are on the device. Of the epilogue's members, only those of its steps are read. */
struct tiletune_operands {
    const void *a, *b;
    void *c;
    void *workspace; /* it may hold anything, but launches that may overlap cannot share it */
    size_t workspace_bytes;
    double alpha, beta;
    const float *scale_a, *scale_b, *row_scale, *column_scale, *out_scale;
    const void *bias; /* of C's type */
};

struct tiletune_bundle;

/* Flags for opening. */
enum {
    TILETUNE_EVEN_IF_SLOWER = 1 << 0, /* also covers what the vendor's library does faster */
    TILETUNE_ANY_MODEL = 1 << 1       /* accepts any GPU of the bundle's architecture */
};

/*
 * Checks the file, and loads all its kernels on the thread's current GPU: call cudaSetDevice() or
 * hipSetDevice() first. On failure `*bundle` is NULL. Do not call it during a graph capture.
 */
enum tiletune_status tiletune_open(const char *path, unsigned flags,
                                   struct tiletune_bundle **bundle);

/* Its launches must have finished, and graphs that hold them must not run again. Accepts NULL. */
void tiletune_close(struct tiletune_bundle *bundle);

/* The winners, as `tiletune export --format table` writes them. It lasts as long as the bundle. */
const char *tiletune_table(const struct tiletune_bundle *bundle);

struct tiletune_kernel {
    size_t workspace_bytes; /* what a launch for this problem needs; mostly 0 */
    int64_t tuned_m;        /* the M that it won for */
};

/* Whether a kernel covers the problem, and which. */
enum tiletune_status tiletune_find(const struct tiletune_bundle *bundle,
                                   const struct tiletune_problem *problem,
                                   struct tiletune_kernel *kernel);

/*
 * Finds the kernel and queues it on a stream of the bundle's GPU, which must be the thread's
 * current one. An address that is not a multiple of 16 is not covered. C overlaps no input.
 */
enum tiletune_status tiletune_launch(const struct tiletune_bundle *bundle,
                                     const struct tiletune_problem *problem,
                                     const struct tiletune_operands *operands, void *stream);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
