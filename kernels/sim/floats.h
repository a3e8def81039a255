/* Narrow numbers, held as their bits. */
#pragma once

#include "kernels/runtime/dtype.h"

#include <stdint.h>

float sim_from_bf16(uint16_t bits);
float sim_from_f16(uint16_t bits);

/* The value of any input of a matrix instruction. A tf32 ignores its low bits. */
float sim_from_input(uint32_t bits, enum tt_dtype dtype);

/* These round to nearest, ties to even. Every NaN becomes the GPU's own, 0x7fff. */
uint16_t sim_to_bf16(float value);
uint16_t sim_to_f16(float value);
