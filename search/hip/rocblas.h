/*
 * rocBLAS as a baseline: its own choice of kernel. It covers GPUs and types that hipBLASLt lacks.
 */
#pragma once

#include "search/gpu/vendor.h"

extern const struct vendor_library rocblas_library;
