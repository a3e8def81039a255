/*
 * The values of a Hugging Face config.json, in which null counts as absent. One that is missing or
 * malformed sets the error, which keeps the first failure, so a caller takes all it wants and
 * checks once.
 */
#pragma once

#include "kernels/runtime/error.h"

#include <jansson.h>
#include <stdint.h>

/* Small enough that a product of two sizes cannot overflow. */
enum { HF_MAX_SIZE = 1 << 24 };

/* As a fallback, says that a size must be there and not 0. */
enum { HF_REQUIRED = -1 };

struct hf_config {
    const json_t *root;
    const json_t *text;     /* the language model: text_config, or else the root */
    struct tt_error *error; /* its status is TT_OK until something fails with TT_BAD_INPUT */
};

struct hf_config hf_config_of(const json_t *root, struct tt_error *error);

/* The value of the first of the space-separated `keys` that `object` has, or null. */
const json_t *hf_member(const json_t *object, const char *keys);

/* The same as a string; "" if it is none. */
const char *hf_word(const json_t *object, const char *keys);

/* The language model's value, or else the root's, or null. */
const json_t *hf_inherited(const struct hf_config *config, const char *keys);

/* Values of the language model, or `fallback`. A size is 1 after a failure, so it can divide. */
int64_t hf_size(const struct hf_config *config, const char *keys, int64_t fallback);
bool hf_flag(const struct hf_config *config, const char *keys, bool fallback);
