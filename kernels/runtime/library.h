/* Shared libraries that are opened at run time, so that one binary serves every machine. */
#pragma once

#include "kernels/runtime/error.h"

#include <stddef.h>

/* A function, and where a struct of function pointers keeps it. */
struct tt_symbol {
    const char *name;
    size_t offset;
};

/* Expands X(name, result, parameters) to a member of such a struct. */
#define TT_FUNCTION_MEMBER(name, result, parameters) typeof(result parameters) *(name);

/*
 * Opens one of `files`, which end with null, and fills `functions`: one that the process already
 * has, or else the first that loads. It stays open. Fails with TT_ENVIRONMENT and the loader's
 * words.
 */
bool tt_library_open(const char *const *files, const struct tt_symbol *symbols, size_t count,
                     void *functions, struct tt_error *error);
