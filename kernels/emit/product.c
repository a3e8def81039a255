#include "kernels/emit/product.h"

#include "kernels/emit/register_store.h"
#include "kernels/emit/slot_store.h"
#include "kernels/emit/split_k.h"
#include "kernels/emit/tma_loader.h"
#include "kernels/emit/wgmma_loop.h"

static void emit_prologue(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    IR_IF (ir, ir_eq(ir, kernel->thread, (int64_t)plan->groups * WARPGROUP_THREADS)) {
        for (int i = 0; i < plan->recipe.map_count; i++)
            ptx_tma_prefetch_map(ir, kernel->maps[i]);
    }
    IR_IF (ir, ir_eq(ir, kernel->thread, 0)) {
        wgmma_loop_init_barriers(kernel);
        if (plan->config.split_k > 1)
            split_k_init_barriers(kernel);
        ptx_barrier_publish(ir);
    }
    if (plan->recipe.cluster > 1)
        ptx_sync_cluster(ir);
    else
        hw_sync_cta(ir);
}

static void emit_producer(const struct kernel *kernel, const struct schedule *schedule)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    if (plan->producer_registers)
        ptx_release_registers(ir, plan->producer_registers);
    ir_value warp = hw_uniform(ir, ir_div(ir, kernel->thread, WARP_THREADS));
    IR_IF (ir, ir_eq(ir, warp, (int64_t)plan->groups * WARPGROUP_WARPS)) {
        IR_IF (ir, ptx_elect(ir))
            tma_loader_emit(kernel, schedule);
    }
}

static void emit_consumer(const struct kernel *kernel, const struct schedule *schedule)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    if (plan->consumer_registers)
        ptx_acquire_registers(ir, plan->consumer_registers);
    const struct consumer consumer = consumer_begin(kernel);
    const struct wgmma_loop loop = wgmma_loop_begin(kernel, &consumer);
    const struct epilogue epilogue = epilogue_begin(kernel);

    if (plan->config.split_k > 1) {
        const struct tile tile = schedule_tile(kernel, schedule, schedule->first);
        epilogue_prefetch(&epilogue, &consumer, &tile);
        wgmma_loop_emit(&loop, schedule);
        split_k_emit(kernel, &consumer, &epilogue, &tile);
        return;
    }
    ir_value first = ir_add(ir, schedule->first, ir_mul(ir, schedule->step, consumer.team));
    ir_value step = ir_mul(ir, schedule->step, plan->groups / plan->team_groups);
    IR_FOR (ir, number, first, schedule->end, step) {
        const struct tile tile = schedule_tile(kernel, schedule, number.index);
        epilogue_prefetch(&epilogue, &consumer, &tile);
        wgmma_loop_emit(&loop, schedule);
        (plan->config.store_slots ? slot_store_tile : register_store_tile)(kernel, &consumer,
                                                                           &epilogue, &tile);
    }
    if (plan->config.store_slots)
        slot_store_finish(kernel, &consumer);
}

void product_emit(struct ir *ir, const struct plan *plan)
{
    const struct kernel kernel = kernel_begin(ir, plan, tt_pass_name(TT_PASS_PRODUCT));
    const struct schedule schedule = schedule_begin(&kernel);
    emit_prologue(&kernel);
    IR_IF (ir, ir_eq(ir, kernel.group, plan->groups)) {
        emit_producer(&kernel, &schedule);
        ir_else(ir);
        emit_consumer(&kernel, &schedule);
    }
    ir_function_end(ir);
}
