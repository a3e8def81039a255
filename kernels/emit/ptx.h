/*
 * NVIDIA's hardware operations, one function each: an intrinsic, or one PTX instruction.
 * Shared addresses and barriers are i32s. The PTX ISA describes each under its mnemonic.
 */
#pragma once

#include "kernels/emit/hw.h"
#include "kernels/spec/instruction.h"

extern const struct hw_operations ptx_operations;

/* True in one lane of the warp, always the same one. */
ir_value ptx_elect(struct ir *ir);

/* setmaxnreg, for the whole warpgroup. */
void ptx_release_registers(struct ir *ir, int keep);
void ptx_acquire_registers(struct ir *ir, int total);

/* Barrier `id`, above 0, with some threads of the CTA; all threads of the cluster. */
void ptx_sync_threads(struct ir *ir, ir_value id, int threads);
void ptx_sync_cluster(struct ir *ir);

/* The address of the same place in the shared memory of the cluster's CTA `rank`. */
ir_value ptx_peer_address(struct ir *ir, ir_value address, ir_value rank);

void ptx_barrier_init(struct ir *ir, ir_value barrier, int arrivals);
void ptx_barrier_publish(struct ir *ir); /* after initialising, before others use them */
void ptx_barrier_arrive(struct ir *ir, ir_value barrier);
void ptx_barrier_arrive_peer(struct ir *ir, ir_value peer_barrier);
void ptx_barrier_arrive_expecting(struct ir *ir, ir_value barrier, ir_value bytes);

/* Waits until the phase of the given parity is over. On a new barrier parity 1 passes at once. */
void ptx_barrier_wait(struct ir *ir, ir_value barrier, ir_value parity);

/* Starts copying shared memory to a peer's, and counts the bytes on the peer's barrier. */
void ptx_copy_to_peer(struct ir *ir, ir_value peer_address, ir_value address, int bytes,
                      ir_value peer_barrier);

/* One box of a tensor map: the map, and the box's first column and row in the matrix. */
struct ptx_box {
    ir_value map, column, row;
    ir_value matrix; /* in a batch; null if the map has two dimensions */
};

void ptx_tma_prefetch_map(struct ir *ir, ir_value map);
void ptx_tma_prefetch(struct ir *ir, struct ptx_box box);

/* `receivers` is an i32 mask of the cluster's CTAs to multicast to, or null for this CTA alone. */
void ptx_tma_load(struct ir *ir, struct ptx_box box, ir_value address, ir_value barrier,
                  ir_value receivers);
void ptx_tma_store(struct ir *ir, struct ptx_box box, ir_value address);
void ptx_tma_store_commit(struct ir *ir);

/* Waits until all but the last `pending` groups of stores have read their shared memory. */
void ptx_tma_store_wait(struct ir *ir, int pending);

/* Orders this thread's accesses to shared memory before those of TMA and of bulk copies. */
void ptx_fence_for_tma(struct ir *ir);

/*
 * cp.async: starts copying `bytes` to shared memory. Only the first `valid`, an i32, are read; the
 * rest become zeros. The wait is for all but this thread's last `pending` groups.
 */
void ptx_copy_async(struct ir *ir, ir_value to, ir_value from, int bytes, ir_value valid);
void ptx_copy_commit(struct ir *ir);
void ptx_copy_wait(struct ir *ir, int pending);

/* From the bits of an f32 to those of the nearest tf32. The instructions would cut it off. */
ir_value ptx_round_to_tf32(struct ir *ir, ir_value bits);

/* ldmatrix: the reverse of the following. */
void ptx_load_matrices(struct ir *ir, ir_value address, ir_value *pairs, int count, bool transpose);

/* stmatrix of `count` 8x8 matrices of 16-bit elements, each given as an i32 of two. */
void ptx_store_matrices(struct ir *ir, ir_value address, const ir_value *pairs, int count,
                        bool transpose);

struct ptx_wgmma {
    const struct instruction *instruction;
    struct types types;
    int n;
    ir_value descriptors[2]; /* of the rows' and the columns' operand */
    bool transposed[2];      /* that operand is not contiguous along K */
    ir_value accumulate;     /* an i1; if false, the old accumulators are ignored */
};

/* `accumulators` are variables: n / 2 of them. */
void ptx_wgmma(struct ir *ir, const struct ptx_wgmma *wgmma, const ir_value *accumulators);
void ptx_wgmma_fence(struct ir *ir);
void ptx_wgmma_commit(struct ir *ir);
void ptx_wgmma_wait(struct ir *ir, int pending);

/* After the last wait: keeps LLVM, which cannot see the dependence, from reading them earlier. */
void ptx_wgmma_settle(struct ir *ir, const ir_value *accumulators, int count);
