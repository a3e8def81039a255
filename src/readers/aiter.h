/* What AITER's CSV files say beyond a problem's fields. They are row-major, like ours. */
#pragma once

#include "src/readers/intake.h"

/* X(ID, heading) */
#define AITER_COLUMNS(X)         \
    X(BIAS, "bias")              \
    X(SCALE_AB, "scaleAB")       \
    X(PRESHUFFLE, "bpreshuffle") \
    X(WEIGHT_TYPE, "q_dtype_w")  \
    X(MODEL_DIM, "model_dim")    \
    X(TOPK, "topk")

enum aiter_column {
#define X(id, heading) AITER_##id,
    AITER_COLUMNS(X)
#undef X
        AITER_COLUMN_COUNT
};

/* A cell that is empty or missing is null. */
struct aiter_row {
    char **cells; /* by enum aiter_column */
    const char *dtype, *out;
};

/* Why no problem can express the row, or null. The caller frees it. */
char *aiter_obstacle(const struct intake *intake, const struct aiter_row *row);

/* Adds the types and the epilogue that the cells imply. Fails with TT_BAD_INPUT. */
bool aiter_complete(const struct intake *intake, const struct aiter_row *row,
                    struct problem_draft *draft, struct tt_error *error);
