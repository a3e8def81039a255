/* The calls of hipBLASLt and rocBLAS, whose command lines and YAML name the same values. */
#pragma once

#include "src/readers/logs/blas.h"
#include "src/readers/logs/pairs.h"

enum rocm_library { ROCM_HIPBLASLT, ROCM_ROCBLAS };

/* As pairs_add(), but gives the spellings of a key one name. */
void rocm_add(struct pairs *pairs, const char *key, const char *value);

/* Fills in a call from blas_call_new(). Fails through the pairs' error. */
bool rocm_read(const struct pairs *pairs, enum rocm_library library, struct blas_call *call);
