/* MFMA and WMMA, as calls of the intrinsics that the instruction table names. */
#pragma once

#include "kernels/emit/hw.h"

/* For hw_operations. */
void amdgcn_multiply(struct ir *ir, const struct hw_product *product);
