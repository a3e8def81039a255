/* cuBLASLt and hipBLASLt as the baseline: every candidate that the heuristic offers. */
#pragma once

#include "search/gpu/vendor.h"

extern const struct vendor_library cublaslt_library, hipblaslt_library;
