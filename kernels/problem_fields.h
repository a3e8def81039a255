/*
 * A problem as users write and read it: named fields. One table serves the command line's options,
 * the columns of workload files, text and JSON.
 */
#pragma once

#include "kernels/runtime/error.h"
#include "kernels/runtime/problem.h"

#include <glib.h>
#include <jansson.h>

/* X(ID, name, placeholder in --help, help) */
#define FIELDS(X)                                                                                 \
    X(M, m, "M", "Rows of C")                                                                     \
    X(N, n, "N", "Columns of C")                                                                  \
    X(K, k, "K", "Length of the sums")                                                            \
    X(DTYPE, dtype, "TYPE", "Type of the inputs, or A,B for two types (default: bf16)")           \
    X(LAYOUT, layout, "XY",                                                                       \
      "A letter for A and one for B: n as written, t stored transposed (default: nt, a PyTorch "  \
      "linear layer, which BLAS calls TN)")                                                       \
    X(BATCH, batch, "N", "Products in one call (default: 1)")                                     \
    X(LDA, lda, "N", "Elements from one stored row of A to the next (default: no padding)")       \
    X(LDB, ldb, "N", "The same for B")                                                            \
    X(LDC, ldc, "N", "The same for C")                                                            \
    X(ACC, acc, "TYPE", "Type of the accumulator (default: f32; f64 for f64, s32 for integers)")  \
    X(OUT, out, "TYPE", "Type of C (default: as the inputs; bf16 for fp8, s32 for integers)")     \
    X(EPILOGUE, epilogue, "STEPS", "What follows the product, such as bias+gelu (default: none)") \
    X(BATCH_INVARIANT, batch_invariant, "BOOL", "A row of A gives the same bits whatever M is")

enum field {
#define X(id, name, placeholder, help) FIELD_##id,
    FIELDS(X)
#undef X
        FIELD_COUNT
};

#define FIELD_BIT(field) (UINT32_C(1) << (field))
#define FIELDS_SHAPE (FIELD_BIT(FIELD_M) | FIELD_BIT(FIELD_N) | FIELD_BIT(FIELD_K))

/* Some of a problem: the fields that the user named. The others take defaults. Start from {}. */
struct problem_draft {
    struct tt_problem values;
    uint32_t given; /* FIELD_BITs */
    bool any_fp8;   /* it says "fp8" and names no encoding, so the target's own is meant */
};

const char *field_name(enum field field);

bool problem_draft_has(const struct problem_draft *draft, enum field field);

/* These three fail with TT_BAD_INPUT. */
bool problem_draft_set(struct problem_draft *draft, enum field field, const char *text,
                       struct tt_error *error);
bool problem_draft_set_shape(struct problem_draft *draft, const char *m_x_n_x_k,
                             struct tt_error *error);
/* Fills in the defaults and checks that the fields agree. The draft has M, N and K. */
bool problem_draft_finish(const struct problem_draft *draft, struct tt_problem *problem,
                          struct tt_error *error);

/* Gives the inputs that are 8-bit floats the FNUZ encoding. */
void problem_make_fnuz(struct tt_problem *problem);

/* The FIELD_BITs of the fields in which two problems differ. */
uint32_t problem_differences(const struct tt_problem *a, const struct tt_problem *b);

/* The FIELD_BITs of the fields, besides the shape, inputs and layout, that are not default. */
uint32_t problem_unusual_fields(const struct tt_problem *problem);

/* For GHashTables whose keys point to problems. */
guint problem_hash(gconstpointer problem);
gboolean problem_equal(gconstpointer a, gconstpointer b);

/* "name=value" words for the given FIELD_BITs. The caller frees it. */
char *problem_fields_to_text(const struct tt_problem *problem, uint32_t fields);

/* "16x4096x4096 bf16 nt", and then any unusual fields: "lda=4160". The caller frees it. */
char *problem_to_text(const struct tt_problem *problem);

/* An object with every field, but `batch_invariant` only if it is true. The caller owns the
 * reference. */
json_t *problem_to_json(const struct tt_problem *problem);
