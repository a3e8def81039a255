#include "kernels/emit/split_k.h"

#include "kernels/emit/epilogue.h"

enum { CHUNK_BYTES = PLAN_CHUNK * sizeof(float) };

static int chunk_count(const struct plan *plan)
{
    return plan->accumulators / PLAN_CHUNK;
}

/* The bytes of one chunk from all threads. The buffer holds these rows by part, then by chunk. */
static int row_bytes(const struct plan *plan)
{
    return plan->groups * WARPGROUP_THREADS * CHUNK_BYTES;
}

static bool reuses_stages(const struct plan *plan)
{
    return plan->shared.partials == plan->shared.stages;
}

/* The last CTAs own fewer chunks than the others, or none. */
static ir_value chunks_owned(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_value all = ir_i32(ir, chunk_count(plan));
    ir_value before = ir_min(ir, ir_mul(ir, kernel->place[AXIS_K], plan->owned_chunks), all);
    return ir_min(ir, ir_sub(ir, all, before), ir_i32(ir, plan->owned_chunks));
}

void split_k_init_barriers(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int parts = plan->config.split_k;
    ir_value arrived = kernel_shared(kernel, plan->shared.arrived);
    ptx_barrier_init(ir, arrived, 1);
    ptx_barrier_arrive_expecting(
        ir, arrived, ir_mul(ir, chunks_owned(kernel), (int64_t)(parts - 1) * row_bytes(plan)));
    if (reuses_stages(plan))
        ptx_barrier_init(ir, kernel_shared(kernel, plan->shared.drained), parts * plan->groups);
}

/* Partial sums may overwrite the stages only when every warpgroup of the split has read them. */
static void wait_until_drained(const struct kernel *kernel, const struct consumer *consumer)
{
    struct ir *ir = kernel->ir;
    ir_value drained = kernel_shared(kernel, kernel->plan->shared.drained);
    IR_IF (ir, ir_lt(ir, consumer->thread, kernel->plan->config.split_k)) {
        ir_value peer = kernel_peer(kernel, AXIS_K, consumer->thread);
        ptx_barrier_arrive_peer(ir, ptx_peer_address(ir, drained, peer));
    }
    ptx_barrier_wait(ir, drained, ir_i32(ir, 0), PTX_CTA);
}

/* This thread's place for the first chunk of a part. */
static ir_value part_address(const struct kernel *kernel, ir_value part)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_value mine = ir_add(ir, kernel_shared(kernel, plan->shared.partials),
                           ir_mul(ir, kernel->thread, CHUNK_BYTES));
    return ir_add(ir, mine, ir_mul(ir, part, (int64_t)plan->owned_chunks * row_bytes(plan)));
}

/* Writes the owner's chunks to `address`: in another CTA if there is a `peer_barrier`. */
static void write_chunks(const struct kernel *kernel, const struct consumer *consumer, int owner,
                         ir_value address, ir_value peer_barrier)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int first = owner * plan->owned_chunks;
    for (int chunk = first; chunk < MIN(first + plan->owned_chunks, chunk_count(plan)); chunk++) {
        ir_value sums[PLAN_CHUNK];
        consumer_chunk(ir, consumer, chunk, sums);
        ir_value place = ir_add(ir, address, (int64_t)(chunk - first) * row_bytes(plan));
        if (peer_barrier)
            ptx_store_peer(ir, place, sums, peer_barrier);
        else
            ir_store(ir, place, ir_vector(ir, sums, PLAN_CHUNK));
    }
}

static void send_parts(const struct kernel *kernel, const struct consumer *consumer)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_value address = part_address(kernel, kernel->place[AXIS_K]);
    for (int owner = 0; owner * plan->owned_chunks < chunk_count(plan); owner++) {
        IR_IF (ir, ir_eq(ir, kernel->place[AXIS_K], owner)) {
            write_chunks(kernel, consumer, owner, address, NULL);
            ir_else(ir);
            ir_value peer = kernel_peer(kernel, AXIS_K, ir_i32(ir, owner));
            ir_value barrier =
                ptx_peer_address(ir, kernel_shared(kernel, plan->shared.arrived), peer);
            write_chunks(kernel, consumer, owner, ptx_peer_address(ir, address, peer), barrier);
        }
    }
}

static void sum_chunk(const struct kernel *kernel, int index, ir_value sums[PLAN_CHUNK])
{
    struct ir *ir = kernel->ir;
    const int offset = index * row_bytes(kernel->plan);
    for (int part = 0; part < kernel->plan->config.split_k; part++) {
        ir_value address = ir_add(ir, part_address(kernel, ir_i32(ir, part)), offset);
        ir_value chunk = ir_load(ir, LLVMVectorType(ir->f32, PLAN_CHUNK), address);
        for (int i = 0; i < PLAN_CHUNK; i++)
            sums[i] =
                part ? ir_fadd(ir, sums[i], ir_element(ir, chunk, i)) : ir_element(ir, chunk, i);
    }
}

void split_k_emit(const struct kernel *kernel, const struct consumer *consumer,
                  const struct tile *tile)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    if (reuses_stages(plan))
        wait_until_drained(kernel, consumer);
    send_parts(kernel, consumer);
    ir_value first = ir_mul(ir, kernel->place[AXIS_K], plan->owned_chunks);
    const struct corner corner = epilogue_corner(kernel, consumer, tile);
    ptx_barrier_wait(ir, kernel_shared(kernel, plan->shared.arrived), ir_i32(ir, 0), PTX_CLUSTER);
    /* Unrolled, so that the loads overlap. A chunk beyond the last lies outside the block. */
    for (int i = 0; i < plan->owned_chunks; i++) {
        ir_value sums[PLAN_CHUNK] = {0};
        sum_chunk(kernel, i, sums);
        epilogue_store_chunk(kernel, &corner, ir_add(ir, first, i), sums);
    }
}
