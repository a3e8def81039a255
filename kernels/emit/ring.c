#include "kernels/emit/ring.h"

/* CTAs that exchange loads with this one: its row and its column of the cluster, itself once. */
static int partners(const struct plan *plan)
{
    return plan->config.cluster[AXIS_M] + plan->config.cluster[AXIS_N] - 1;
}

void ring_init_barriers(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    for (int stage = 0; stage < plan->config.stages; stage++) {
        ptx_barrier_init(ir, kernel_barrier(kernel, plan->shared.full, ir_i32(ir, stage)), 1);
        ptx_barrier_init(ir, kernel_barrier(kernel, plan->shared.empty, ir_i32(ir, stage)),
                         partners(plan) * plan->team_groups);
    }
}

static struct ring ring_at_start(const struct kernel *kernel, int parity)
{
    struct ir *ir = kernel->ir;
    return (struct ring){
        .kernel = kernel,
        .stage = ir_variable(ir, "stage", ir_i32(ir, 0)),
        .parity = ir_variable(ir, "parity", ir_i32(ir, parity)),
    };
}

struct ring ring_for_producer(const struct kernel *kernel)
{
    return ring_at_start(kernel, 1); /* the first lap finds every stage free */
}

/* The partners in this CTA's column come first, and then the rest of its row. */
static ir_value partner_rank(const struct kernel *kernel, ir_value index)
{
    struct ir *ir = kernel->ir;
    const int *cluster = kernel->plan->config.cluster;
    ir_value ahead = ir_sub(ir, index, cluster[AXIS_M] - 1);
    ir_value place_n = ir_rem(ir, ir_add(ir, kernel->place[AXIS_N], ahead), cluster[AXIS_N]);
    return ir_select(ir, ir_lt(ir, index, cluster[AXIS_M]), kernel_peer(kernel, AXIS_M, index),
                     kernel_peer(kernel, AXIS_N, place_n));
}

struct ring ring_for_consumer(const struct kernel *kernel, const struct consumer *consumer)
{
    struct ir *ir = kernel->ir;
    const int count = partners(kernel->plan);
    struct ring ring = ring_at_start(kernel, 0);
    ring.releases = ir_lt(ir, consumer->thread, count);
    ring.empty = kernel_shared(kernel, kernel->plan->shared.empty);
    if (count > 1) {
        ir_value index = ir_select(ir, ring.releases, consumer->thread, ir_i32(ir, 0));
        ring.empty = ptx_peer_address(ir, ring.empty, partner_rank(kernel, index));
    }
    return ring;
}

void ring_advance(const struct ring *ring, int steps)
{
    struct ir *ir = ring->kernel->ir;
    const int stages = ring->kernel->plan->config.stages;
    ir_value stage = ir_add(ir, ir_get(ir, ring->stage), steps % stages);
    ir_value wraps = ir_ge(ir, stage, stages);
    ir_value laps = ir_xor(ir, ir_convert(ir, wraps, ir->i32), steps / stages % 2);
    ir_set(ir, ring->stage, ir_select(ir, wraps, ir_sub(ir, stage, stages), stage));
    ir_set(ir, ring->parity, ir_xor(ir, ir_get(ir, ring->parity), laps));
}

ir_value ring_offset(const struct ring *ring)
{
    struct ir *ir = ring->kernel->ir;
    return ir_mul(ir, ir_get(ir, ring->stage), ring->kernel->plan->shared.stage_bytes);
}

static ir_value barrier_at_cursor(const struct ring *ring, int barriers)
{
    return kernel_barrier(ring->kernel, barriers, ir_get(ring->kernel->ir, ring->stage));
}

static void wait_at_cursor(const struct ring *ring, int barriers)
{
    struct ir *ir = ring->kernel->ir;
    ir_value barrier = barrier_at_cursor(ring, barriers);
    ptx_barrier_wait(ir, barrier, ir_get(ir, ring->parity));
}

ir_value ring_acquire(const struct ring *ring, ir_value bytes)
{
    struct ir *ir = ring->kernel->ir;
    const struct shared_plan *shared = &ring->kernel->plan->shared;
    wait_at_cursor(ring, shared->empty);
    ir_value full = barrier_at_cursor(ring, shared->full);
    ptx_barrier_arrive_expecting(ir, full, bytes);
    return full;
}

void ring_finish(const struct ring *ring)
{
    struct ir *ir = ring->kernel->ir;
    const struct plan *plan = ring->kernel->plan;
    if (partners(plan) == 1)
        return;
    IR_FOR (ir, lap, ir_i32(ir, 0), ir_i32(ir, plan->config.stages), ir_i32(ir, 1)) {
        wait_at_cursor(ring, plan->shared.empty);
        ring_advance(ring, 1);
    }
}

void ring_wait(const struct ring *ring)
{
    wait_at_cursor(ring, ring->kernel->plan->shared.full);
}

void ring_release(const struct ring *ring, ir_value stage)
{
    struct ir *ir = ring->kernel->ir;
    ir_value barrier = ir_add(ir, ring->empty, ir_mul(ir, stage, PLAN_BARRIER_BYTES));
    IR_IF (ir, ring->releases) {
        if (partners(ring->kernel->plan) > 1)
            ptx_barrier_arrive_peer(ir, barrier);
        else
            ptx_barrier_arrive(ir, barrier);
    }
}
