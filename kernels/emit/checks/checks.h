/*
 * The kernels that verification and timing run around a candidate. They use plain loads, stores
 * and arithmetic, and none of the product's layouts. All take CHECK_THREADS threads a CTA, any
 * number of CTAs, and the 64-bit words listed for each.
 */
#pragma once

#include "kernels/runtime/problem.h"

enum { CHECK_THREADS = 256 };

enum check_kernel {
    CHECK_FILL,
    CHECK_REFERENCE,
    CHECK_PROBE,
    CHECK_COMPARE,
    CHECK_SWEEP,
    CHECK_KERNEL_COUNT
};

static inline const char *check_kernel_name(enum check_kernel kernel)
{
    static const char *const names[] = {"fill", "reference", "probe", "compare", "sweep"};
    return names[kernel];
}

/* Values from {-1, 0, 1}, whose product is exact; or roughly normal ones. */
enum check_data { CHECK_EXACT, CHECK_RANDOM, CHECK_DATA_COUNT };

constexpr float CHECK_ALPHA = 1.25F;
constexpr float CHECK_BETA = -0.5F;

/* The words that describe one stored matrix, with the rows of a whole batch. */
enum { MATRIX_ADDRESS, MATRIX_ROWS, MATRIX_COLUMNS, MATRIX_LD, MATRIX_WORDS };

/* Lets the next kernel start, waits FILL_DELAY nanoseconds, and fills A, B, C and the epilogue's
 * arrays, but not padding. Any of them may be empty. */
enum {
    FILL_DATA,
    FILL_DELAY,
    FILL_A,
    FILL_B = FILL_A + MATRIX_WORDS,
    FILL_C = FILL_B + MATRIX_WORDS,
    FILL_ARRAYS = FILL_C + MATRIX_WORDS, /* the addresses */
    FILL_LENGTHS = FILL_ARRAYS + TT_ARRAY_COUNT,
    FILL_WORDS = FILL_LENGTHS + TT_ARRAY_COUNT
};

/* Writes the product as dense sums. An input is an address, and strides along M or N, K and the
 * batch. */
enum { INPUT_ADDRESS, INPUT_STRIDE, INPUT_K_STRIDE, INPUT_BATCH_STRIDE, INPUT_WORDS };
enum {
    REFERENCE_M,
    REFERENCE_N,
    REFERENCE_K,
    REFERENCE_BATCH,
    REFERENCE_OUTPUT,
    REFERENCE_A,
    REFERENCE_B = REFERENCE_A + INPUT_WORDS,
    REFERENCE_WORDS = REFERENCE_B + INPUT_WORDS
};
enum { REFERENCE_TILE = 64, REFERENCE_SHARED_BYTES = 17 * 1024 };

/*
 * The probe takes the reference's words, and overwrites A and B with floats that expose the order
 * of a summation. Each value follows from its place in the product, whatever M and the layout are,
 * and all rows of a matrix of A are the same. In B's even columns the second half of K cancels the
 * first, so that those outputs are nothing but rounding errors, and show them even in a bf16.
 */

/*
 * Applies the epilogue's steps to the reference, and adds what it finds in C to CHECK_TALLIES
 * tallies, which start as zeros.
 */
enum {
    COMPARE_REFERENCE,
    COMPARE_TALLIES,
    COMPARE_STEPS,
    COMPARE_M,
    COMPARE_C,
    COMPARE_WORDS = COMPARE_C + MATRIX_WORDS
};
enum {
    CHECK_TALLIES = 64,
    CHECK_POISON = 0xff /* in every byte: not a number in any float type */
};

struct check_tally {
    /* Outputs that are not the rounded reference; or near it, for GELU and SiLU, and on gfx11. */
    uint64_t different;
    uint64_t trampled;   /* elements of padding that are no longer poison */
    uint64_t digest;     /* of every output's bits and place */
    uint64_t row_digest; /* the same without the row: that of one row times M, if all are equal */
    double error;        /* the sum of squared differences from the reference */
    double rounding;     /* the same for the rounded reference */
    double energy;       /* the sum of the reference's squares, without the activation */
};

/* Reads memory, to push everything else out of L2. */
enum { SWEEP_ADDRESS, SWEEP_BYTES, SWEEP_WORDS };

struct ir;

/* Adds the kernels to the module. They depend only on the problem's types. */
void checks_emit(struct ir *ir, const struct tt_problem *problem);
