/*
 * A bundle: verified binaries for one model of GPU, their recipes, and which M each serves.
 *
 * The file is 64-bit little-endian words. It begins with 16 bytes of text, the format's version,
 * the file's size and a checksum of the rest. The members of struct tt_bundle follow, in their
 * order.
 *
 * A binary is right only for the launch code that it was verified with, and a library may be older
 * or newer than that. So each kernel has a digest of its launches, which a reader must reproduce.
 */
#pragma once

#include "kernels/runtime/error.h"
#include "kernels/runtime/launch.h"

#include <stddef.h>

/* In a decoded bundle it points into the file's bytes, is aligned to 8, and has a NUL behind it. */
struct tt_blob {
    const void *data;
    size_t size;
};

struct tt_bundled_kernel {
    struct tt_problem problem; /* that it won for */
    struct tt_recipe recipe;
    size_t binary; /* an index; kernels may share one */
};

/* The values of M that a kernel serves, all else being as in its problem. No two overlap. */
struct tt_stretch {
    int64_t first_m, last_m;
    size_t kernel;
    bool vendor_is_faster;
};

/* What tells models of GPU apart, as far as kernels care. */
struct tt_gpu_model {
    char target[16]; /* "sm_90" */
    int multiprocessors;
    int64_t l2_bytes;
};

struct tt_bundle {
    struct tt_gpu_model gpu;
    size_t binary_count, kernel_count, stretch_count;
    struct tt_blob *binaries;
    struct tt_bundled_kernel *kernels;
    struct tt_stretch *stretches;
    struct tt_blob table; /* JSON, for the application */
};

/* Returns the file's size, and writes the file to `bytes` unless that is null. */
size_t tt_bundle_encode(struct tt_bundle *bundle, void *bytes);

/*
 * The bytes must outlive the bundle, which is to be cleared whether or not this succeeds. Fails
 * with TT_BAD_INPUT. It detects accidents, not forgery: a bundle is code, and trusted as such.
 */
bool tt_bundle_decode(struct tt_bundle *bundle, const void *bytes, size_t size,
                      struct tt_error *error);
void tt_bundle_clear(struct tt_bundle *bundle);

/* Equal for problems that differ only in M. */
uint64_t tt_digest_without_m(const struct tt_problem *problem);
