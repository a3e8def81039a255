#include "kernels/version.h"

#include <llvm/Config/llvm-config.h>

const char *version_generator(void)
{
    return GENERATOR_DIGEST; /* the Makefile computes it */
}

const char *version_llvm(void)
{
    return LLVM_VERSION_STRING;
}
