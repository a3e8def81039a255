#include "kernels/emit/product.h"

#include "kernels/emit/amdgcn.h"
#include "kernels/emit/patch_store.h"
#include "kernels/emit/reduce.h"
#include "kernels/emit/register_store.h"
#include "kernels/emit/slot_store.h"
#include "kernels/emit/split_k.h"
#include "kernels/emit/tma_loader.h"
#include "kernels/emit/warp_loop.h"
#include "kernels/emit/wgmma_loop.h"

static void emit_prologue(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    IR_IF (ir, ir_eq(ir, kernel->thread, plan_compute_threads(plan))) {
        for (int i = 0; i < plan->recipe.map_count; i++)
            ptx_tma_prefetch_map(ir, kernel->maps[i]);
    }
    IR_IF (ir, ir_eq(ir, kernel->thread, 0)) {
        ring_init_barriers(kernel);
        wgmma_loop_init_barriers(kernel);
        if (plan_splits_in_cluster(plan))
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
    IR_IF (ir, ir_eq(ir, warp, plan_compute_threads(plan) / WARP_THREADS)) {
        IR_IF (ir, ptx_elect(ir))
            tma_loader_emit(kernel, schedule);
    }
}

/* What a compute thread keeps from tile to tile. */
struct worker {
    const struct kernel *kernel;
    const struct schedule *schedule;
    struct consumer consumer;
    struct epilogue epilogue;
    union {
        struct wgmma_loop wgmma;
        struct warp_loop warp;
    } loop;
};

static void store_tile(const struct worker *worker, const struct tile *tile)
{
    const struct kernel *kernel = worker->kernel;
    const struct config *config = &kernel->plan->config;
    if (config->reduce_pass)
        reduce_store_part(kernel, &worker->consumer, tile);
    else if (config->split_k > 1)
        split_k_emit(kernel, &worker->consumer, &worker->epilogue, tile);
    else if (!config->store_slots)
        register_store_tile(kernel, &worker->consumer, &worker->epilogue, tile);
    else if (plan_is_warp_level(kernel->plan))
        patch_store_tile(kernel, &worker->consumer, &worker->epilogue, tile);
    else
        slot_store_tile(kernel, &worker->consumer, &worker->epilogue, tile);
}

static void emit_tile(const struct worker *worker, ir_value number)
{
    const struct plan *plan = worker->kernel->plan;
    const struct tile tile = schedule_tile(worker->kernel, worker->schedule, number);
    if (!plan->config.reduce_pass)
        epilogue_prefetch(&worker->epilogue, &worker->consumer, &tile);
    if (plan_is_warp_level(plan))
        warp_loop_emit(&worker->loop.warp, worker->schedule, &tile);
    else
        wgmma_loop_emit(&worker->loop.wgmma, worker->schedule);
    store_tile(worker, &tile);
}

static void emit_consumer(const struct kernel *kernel, const struct schedule *schedule)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    if (plan->consumer_registers)
        ptx_acquire_registers(ir, plan->consumer_registers);
    struct worker worker = {kernel, schedule, .consumer = consumer_begin(kernel)};
    if (plan_is_warp_level(plan))
        worker.loop.warp = warp_loop_begin(kernel, &worker.consumer);
    else
        worker.loop.wgmma = wgmma_loop_begin(kernel, &worker.consumer);
    if (!plan->config.reduce_pass)
        worker.epilogue = epilogue_begin(kernel);

    if (!plan->recipe.persistent) {
        emit_tile(&worker, schedule->first);
        return;
    }
    ir_value first = ir_add(ir, schedule->first, ir_mul(ir, schedule->step, worker.consumer.team));
    ir_value step = ir_mul(ir, schedule->step, plan->groups / plan->team_groups);
    IR_FOR (ir, number, first, schedule->end, step)
        emit_tile(&worker, number.index);
    if (plan->config.store_slots && !plan_is_warp_level(plan))
        slot_store_finish(kernel, &worker.consumer);
}

/* Only the knob can force LLVM to spill: the plan's count of registers is an estimate. */
static void budget_waves(struct ir *ir, const struct plan *plan)
{
    const int least = MAX(plan_waves_per_simd(plan, 1), plan->config.waves_per_simd);
    amdgcn_budget_registers(ir, least, MAX(least, plan_waves_per_simd(plan, plan_residency(plan))),
                            plan_uses_agprs(plan));
}

void product_emit(struct ir *ir, const struct plan *plan)
{
    const struct kernel kernel = kernel_begin(ir, plan, TT_PASS_PRODUCT);
    const struct schedule schedule = schedule_begin(&kernel);
    if (target_is(plan->target, ISA_AMD))
        budget_waves(ir, plan);
    else if (plan_is_warp_level(plan) && !plan->recipe.persistent)
        hw_expect_residency(ir, plan_residency(plan));
    if (plan->config.loader == LOADER_TMA) {
        emit_prologue(&kernel);
        IR_IF (ir, ir_ge(ir, kernel.group, plan->groups)) {
            emit_producer(&kernel, &schedule);
            ir_else(ir);
            emit_consumer(&kernel, &schedule);
        }
    } else {
        emit_consumer(&kernel, &schedule);
    }
    ir_function_end(ir);
}
