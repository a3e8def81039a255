/* Which thread holds which element of an instruction's matrices: A is M x K, B is K x N. */
#pragma once

#include "kernels/layout/distribution.h"
#include "kernels/spec/instruction.h"

/*
 * The sums of a row that has a `result`. If `n` is no power of two the extent is the next one, and
 * each thread's last elements do not exist. `transposed` is Gluon's: the operands change places.
 */
struct distribution fragment_result(const struct target *target, const struct instruction *row,
                                    int n, bool transposed);

/*
 * TT_A or TT_B of a row that has a `k_width`; for wgmma, only TT_A. Any order of K gives the same
 * product if A and B share it, so `k_width` may be another power of two than the row's. A wider one
 * spans several instructions.
 */
struct distribution fragment_operand(const struct target *target, const struct instruction *row,
                                     enum tt_operand operand, int k_width);
