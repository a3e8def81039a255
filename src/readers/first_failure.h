/* For readers that take all the values they want, and check for a failure once at the end. */
#pragma once

#include "kernels/runtime/error.h"

#include <stddef.h>

/* The error, or null if it is set already: `tt_fail(first_failure(error), ...)`. */
static inline struct tt_error *first_failure(struct tt_error *error)
{
    return error->status == TT_OK ? error : nullptr;
}
