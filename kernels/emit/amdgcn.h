/* AMD's hardware operations, as LLVM's intrinsics. AMD's ISA guides describe the instructions. */
#pragma once

#include "kernels/emit/hw.h"

extern const struct hw_operations amdgcn_operations;

/*
 * The waves that share a SIMD: LLVM keeps to the registers that `least` leaves each, and does not
 * economise for more than `most`. CDNA's sums lie in the AGPRs only if `needs_agprs`.
 */
void amdgcn_budget_registers(struct ir *ir, int least, int most, bool needs_agprs);

/* The same vector. Without this, LLVM copies final sums out of the AGPRs inside their loop. */
ir_value amdgcn_keep_in_agprs(struct ir *ir, ir_value sums);

/* The same vector, in the AGPRs from `first` on. LLVM would let it wander when few are free. */
ir_value amdgcn_place_in_agprs(struct ir *ir, ir_value sums, int first, int count);

/* A range of global memory: an i64 address and an i32 size, both the same in the whole wave. */
struct amdgcn_buffer {
    ir_value base, bytes;
};

/* 1, 2, 4, 8 or 16 bytes at an i32 offset, as an integer or a vector of i32s; 0 if out of range. */
ir_value amdgcn_load(struct ir *ir, struct amdgcn_buffer buffer, ir_value offset, int bytes);

/* CDNA: starts loading the same straight into LDS, where the lanes' bytes follow from `to` on. */
void amdgcn_copy_buffer(struct ir *ir, ir_value to, struct amdgcn_buffer buffer, ir_value offset,
                        int bytes);

/* gfx1250: the same with an LDS address for each lane, and without a range. */
void amdgcn_copy_global(struct ir *ir, ir_value to, ir_value base, ir_value offset, int bytes);

/* Waits until only the wave's last `pending` copies are in flight. */
void amdgcn_copy_wait(struct ir *ir, int pending);

/* Tells LLVM that those waits are enough for the function's LDS loads so far. */
void amdgcn_trust_waits(struct ir *ir);

/* LLVM's scheduler moves no instruction across this place. */
void amdgcn_pin(struct ir *ir);
