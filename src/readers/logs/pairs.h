/*
 * The named values of one line of a log. A value that is missing or malformed sets the error, which
 * keeps the first failure, so a caller takes all that it wants and then checks once.
 */
#pragma once

#include "kernels/runtime/error.h"

#include <stdint.h>

enum { PAIRS_MAX = 128 };

/* As a fallback, says that a number must be there. */
#define PAIRS_REQUIRED INT64_MIN

struct pairs {
    struct tt_error *error; /* its status is TT_OK until something fails with TT_BAD_INPUT */
    int count;
    struct {
        const char *key, *value;
    } items[PAIRS_MAX];
};

void pairs_init(struct pairs *pairs, struct tt_error *error);

/* Borrows the strings. The last value of a key counts. */
void pairs_add(struct pairs *pairs, const char *key, const char *value);

/* Each returns `fallback` if the key is missing. */
const char *pairs_text(const struct pairs *pairs, const char *key, const char *fallback);
int64_t pairs_number(const struct pairs *pairs, const char *key, int64_t most, int64_t fallback);

/* Whether the key is there, and is not false or a null pointer. */
bool pairs_flag(const struct pairs *pairs, const char *key);

/* Whether a factor is there, and is not known to be `neutral`. */
bool pairs_factor(const struct pairs *pairs, const char *key, double neutral);

/* Whether N, T or C, or OP_N and its like, ask for a transpose. The default is N. */
bool pairs_transposed(const struct pairs *pairs, const char *key);
