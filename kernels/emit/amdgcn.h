/* AMD's hardware operations, as LLVM's intrinsics. AMD's ISA guides describe the instructions. */
#pragma once

#include "kernels/emit/hw.h"

extern const struct hw_operations amdgcn_operations;
