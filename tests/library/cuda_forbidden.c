/*
 * The rest of the double: a library that allocated, copied or waited would break a graph capture.
 */
#include "kernels/runtime/driver.h"

#include <stdlib.h>

[[gnu::used]] static void forbidden(void)
{
    abort();
}

#define FORBID(name) [[gnu::weak, gnu::alias("forbidden")]] void name(void);

#define X(name, cuda, hip, parameters) FORBID(cuda)
TT_DRIVER_FUNCTIONS(X)
#undef X
#define X(name, result, parameters) FORBID(name)
TT_CUDA_FUNCTIONS(X)
#undef X
