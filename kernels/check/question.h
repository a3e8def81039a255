/* A question for `check` or `layout`: a target, and values for some keys. */
#pragma once

#include "kernels/check/key.h"
#include "kernels/spec/target.h"

enum { VALUE_MAX_LIST = 8, VALUE_MAX_NUMBERS = 2 * VALUE_MAX_LIST };

/* A flag, word or type is its number. Bases are pairs of numbers: a row and a column. */
struct value {
    bool given;
    bool wrong_rank; /* some basis was written with more or fewer than two numbers */
    int count;
    int numbers[VALUE_MAX_NUMBERS];
};

/* Plain data. Start from {.target = ...}. An instr_shape whose K is 0 leaves K free. */
struct question {
    const struct target *target;
    bool from_gluon; /* some values came from a constructor, so Gluon's limits apply throughout */
    struct value values[KEY_COUNT];
};

static inline bool question_has(const struct question *question, enum key key)
{
    return question->values[key].given;
}

/* One of a key's numbers, or `otherwise` if the key was left out. */
static inline int question_get(const struct question *question, enum key key, int index,
                               int otherwise)
{
    return question_has(question, key) ? question->values[key].numbers[index] : otherwise;
}

/* These two fail with TT_BAD_INPUT. Values may be spelled as in Python: "[16, 16, 32]", "True". */
bool question_set(struct question *question, const char *key, const char *text,
                  struct tt_error *error);
/* Adds "key=value" words, separated by spaces. */
bool question_parse(struct question *question, const char *words, struct tt_error *error);

/*
 * Unless the types are named or follow from a layout, makes them bf16, or f16 where the target has
 * no bf16.
 */
void question_default_types(struct question *question);

/* Whether two questions differ in a key. */
bool question_differs(const struct question *a, const struct question *b, enum key key);

/* A given key's value, as question_set() reads it. The caller frees it. */
char *question_value_text(const struct question *question, enum key key);

/*
 * Cuts at the separators that are outside all brackets. Drops empty parts, and all spaces but one
 * between two words, lest "2 2" be read as 22.
 */
GStrv split_outside_brackets(const char *text, const char *separators);
