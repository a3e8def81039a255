/*
 * The rest of the double: a library that allocated, copied or waited would break a graph capture.
 */
#include "kernels/runtime/driver.h"

#include <stdlib.h>

static __attribute__((used)) void forbidden(void)
{
    abort();
}

#define FORBID(name) void name(void) __attribute__((weak, alias("forbidden")));

#define X(name, cuda, hip, parameters) FORBID(cuda)
TT_DRIVER_FUNCTIONS(X)
#undef X
#define X(name, result, parameters) FORBID(name)
TT_CUDA_FUNCTIONS(X)
#undef X
