#include "kernels/emit/split_k.h"

#include "kernels/emit/register_store.h"

static int slice_bytes(const struct plan *plan)
{
    return plan->slices.rows * plan->slices.pitch * plan->sum_bytes;
}

static bool reuses_stages(const struct plan *plan)
{
    return plan->shared.partials == plan->shared.stages;
}

void split_k_init_barriers(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int parts = plan->config.split_k;
    ir_value arrived = kernel_shared(kernel, plan->shared.arrived);
    ptx_barrier_init(ir, arrived, 1);
    ptx_barrier_arrive_expecting(ir, arrived, ir_i32(ir, (int64_t)(parts - 1) * slice_bytes(plan)));
    ptx_barrier_init(ir, kernel_shared(kernel, plan->shared.delivered), parts);
    if (reuses_stages(plan))
        ptx_barrier_init(ir, kernel_shared(kernel, plan->shared.drained), parts * plan->groups);
}

/* Arrives on a barrier in every CTA of the split: the thread whose `index` is i serves part i. */
static void signal_all_parts(const struct kernel *kernel, int barrier, ir_value index)
{
    struct ir *ir = kernel->ir;
    IR_IF (ir, ir_lt(ir, index, kernel->plan->config.split_k)) {
        ir_value peer = kernel_peer(kernel, AXIS_K, index);
        ptx_barrier_arrive_peer(ir, ptx_peer_address(ir, kernel_shared(kernel, barrier), peer));
    }
}

static void wait_once(const struct kernel *kernel, int barrier)
{
    ptx_barrier_wait(kernel->ir, kernel_shared(kernel, barrier), ir_i32(kernel->ir, 0));
}

/* The buffer holds this CTA's own slices, and then those that it receives. */
static ir_value slice_address(const struct kernel *kernel, ir_value slice)
{
    const struct plan *plan = kernel->plan;
    return ir_add(kernel->ir, kernel_shared(kernel, plan->shared.partials),
                  ir_mul(kernel->ir, slice, slice_bytes(plan)));
}

/* Where `owner` finds the sums of `part`. */
static ir_value part_address(const struct kernel *kernel, ir_value owner, ir_value part)
{
    struct ir *ir = kernel->ir;
    ir_value received = ir_add(ir, part, kernel->plan->config.split_k);
    received = ir_sub(ir, received, ir_convert(ir, ir_lt(ir, owner, part), ir->i32));
    return slice_address(kernel, ir_select(ir, ir_eq(ir, part, owner), owner, received));
}

static void write_sums(const struct kernel *kernel, const struct consumer *consumer)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const enum side down = plan_side_down(plan);
    ir_value first =
        ir_add(ir, ir_mul(ir, consumer->corner[down], plan->slices.pitch), consumer->corner[!down]);
    first = ir_add(ir, kernel_shared(kernel, plan->shared.partials),
                   ir_mul(ir, first, plan->sum_bytes));
    consumer_write_sums(kernel, consumer, 0, plan->accumulators, first, plan->slices.pitch);
}

static void send_slices(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_value owner = kernel->thread, part = kernel->place[AXIS_K];
    ptx_fence_for_tma(ir);
    ptx_sync_threads(ir, ir_i32(ir, 1), plan_compute_threads(plan));
    IR_IF (ir, ir_and(ir, ir_lt(ir, owner, plan->config.split_k), ir_ne(ir, owner, part))) {
        ir_value peer = kernel_peer(kernel, AXIS_K, owner);
        ir_value to = ptx_peer_address(ir, part_address(kernel, owner, part), peer);
        ir_value barrier = ptx_peer_address(ir, kernel_shared(kernel, plan->shared.arrived), peer);
        ptx_copy_to_peer(ir, to, slice_address(kernel, owner), slice_bytes(plan), barrier);
    }
}

/* Sums and writes the `number`th run of this CTA's slice, if there is one. */
static void finish_run(const struct epilogue *epilogue, const struct tile *tile, ir_value number)
{
    const struct kernel *kernel = epilogue->kernel;
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int *block = plan->config.block;
    ir_value owner = kernel->place[AXIS_K];
    ir_value row = ir_div(ir, number, block[AXIS_N] / PLAN_RUN);
    ir_value column = ir_mul(ir, ir_rem(ir, number, block[AXIS_N] / PLAN_RUN), PLAN_RUN);
    ir_value in_block = ir_add(ir, ir_mul(ir, owner, plan->slices.rows), row);
    ir_value exists =
        ir_and(ir, ir_lt(ir, row, plan->slices.rows), ir_lt(ir, in_block, block[AXIS_M]));
    /* Reading the last row instead of branching lets the loads of all runs overlap. */
    ir_value read_row = ir_min(ir, row, ir_i32(ir, plan->slices.rows - 1));
    ir_value offset =
        ir_mul(ir, ir_add(ir, ir_mul(ir, read_row, plan->slices.pitch), column), plan->sum_bytes);

    ir_value sums = nullptr;
    for (int part = 0; part < plan->config.split_k; part++) {
        ir_value address = ir_add(ir, part_address(kernel, owner, ir_i32(ir, part)), offset);
        ir_value terms = ir_load(
            ir, LLVMVectorType(element_sum_type(ir, plan->problem.accumulator), PLAN_RUN), address);
        sums = sums ? element_add(ir, sums, terms) : terms;
    }
    const ir_value at[] = {ir_add(ir, tile->origin[AXIS_M], in_block),
                           ir_add(ir, tile->origin[AXIS_N], column)};
    register_store_run(kernel, tile, at, epilogue_apply_run(epilogue, tile, at, sums), exists);
}

void split_k_emit(const struct kernel *kernel, const struct consumer *consumer,
                  const struct epilogue *epilogue, const struct tile *tile)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    if (reuses_stages(plan)) {
        signal_all_parts(kernel, plan->shared.drained, consumer->thread);
        wait_once(kernel, plan->shared.drained);
    }
    write_sums(kernel, consumer);
    send_slices(kernel);
    wait_once(kernel, plan->shared.arrived);
    signal_all_parts(kernel, plan->shared.delivered, kernel->thread);

    const int runs = plan->slices.rows * plan->config.block[AXIS_N] / PLAN_RUN;
    for (int first = 0; first < runs; first += plan_compute_threads(plan))
        finish_run(epilogue, tile, ir_add(ir, kernel->thread, first));
    /* A copy reads its source until it has arrived, which only the receiver learns. */
    wait_once(kernel, plan->shared.delivered);
}
