#include "kernels/emit/warp_loop.h"

#include "kernels/emit/stage.h"
#include "kernels/emit/thread_loader.h"
#include "kernels/emit/warp_step.h"
#include "kernels/emit/weave.h"

static bool has_producer(const struct plan *plan)
{
    return plan->config.loader == LOADER_TMA;
}

struct warp_loop warp_loop_begin(const struct kernel *kernel, const struct consumer *consumer)
{
    struct warp_loop loop = {.kernel = kernel, .consumer = consumer};
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++)
        loop.operands[which] = operand_begin(kernel, consumer, which);
    if (has_producer(kernel->plan))
        loop.ring = ring_for_consumer(kernel, consumer);
    return loop;
}

/* One pass along K. */
struct pass {
    const struct warp_loop *loop;
    struct consumer running;
    struct thread_loader loader; /* without a producer */
    ir_value stage;              /* a variable: the offset of the one that is being read */
    ir_value *ahead[SIDE_COUNT]; /* variables: the units of a K tile's first step, if read ahead */
};

static void await_first_stage(struct pass *pass, const struct schedule *schedule,
                              const struct tile *tile)
{
    const struct warp_loop *loop = pass->loop;
    struct ir *ir = loop->kernel->ir;
    const bool by_tma = has_producer(loop->kernel->plan);
    pass->stage = ir_variable(ir, "read", by_tma ? ring_offset(&loop->ring) : ir_i32(ir, 0));
    if (by_tma)
        ring_wait(&loop->ring);
    else
        thread_loader_begin(&pass->loader, loop->kernel, schedule, tile);
}

/* Gives back the stage, all of which has been read, and waits for the next if there is `more`. */
static void turn(const struct pass *pass, ir_value more)
{
    const struct kernel *kernel = pass->loop->kernel;
    const struct ring *ring = &pass->loop->ring;
    struct ir *ir = kernel->ir;
    if (!has_producer(kernel->plan)) {
        thread_loader_turn(&pass->loader);
        ir_set(ir, pass->stage, stage_after(kernel, ir_get(ir, pass->stage)));
        return;
    }
    ptx_fence_for_tma(ir); /* without it, TMA overtakes reads on an H100 */
    hw_sync_warp(ir);
    ring_release(ring, ir_get(ir, ring->stage));
    ring_advance(ring, 1);
    IR_IF (ir, more)
        ring_wait(ring);
    ir_set(ir, pass->stage, ring_offset(ring));
}

static void begin_step(const struct pass *pass, int step, struct operand_step inputs[SIDE_COUNT])
{
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++)
        inputs[which] = operand_step_begin(&pass->loop->operands[which],
                                           ir_get(pass->loop->kernel->ir, pass->stage), step);
}

static void end_step(struct operand_step inputs[SIDE_COUNT])
{
    operand_step_clear(&inputs[SIDE_ROWS]);
    operand_step_clear(&inputs[SIDE_COLUMNS]);
}

/* Reads a step's units into the variables. After the last tile they are garbage, and go unused. */
static void read_ahead(struct pass *pass, int step)
{
    struct ir *ir = pass->loop->kernel->ir;
    struct operand_step inputs[SIDE_COUNT];
    begin_step(pass, step, inputs);
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const int count = pass->loop->operands[which].units;
        const ir_value *units = operand_read(&inputs[which], 0, count);
        if (!pass->ahead[which])
            pass->ahead[which] = g_new0(ir_value, count);
        for (int i = 0; i < count; i++) {
            if (pass->ahead[which][i])
                ir_set(ir, pass->ahead[which][i], units[i]);
            else
                pass->ahead[which][i] = ir_variable(ir, "ahead", units[i]);
        }
    }
    end_step(inputs);
}

/* After a turn. Direct loads refill the free stage at once, since LDS has room for few. */
static void start_ahead(struct pass *pass)
{
    read_ahead(pass, 0);
    if (plan_loads_directly(pass->loop->kernel->plan))
        thread_loader_work(&pass->loader, 0, 1);
}

/* Threads load in all steps but the last; or, into a lone stage, once they have read all of it. */
static void load_during(const struct pass *pass, int step, int steps)
{
    const struct plan *plan = pass->loop->kernel->plan;
    int first = 0, parts = has_producer(plan) ? 0 : MAX(steps - 1, 1);
    if (plan_loads_directly(plan)) {
        parts = !plan->steps.ahead;
    } else if (plan->config.stages == 1) {
        parts = plan->steps.ahead ? MIN(steps, 2) : 0;
        first = steps - parts;
    }
    if (step >= first && step < first + parts)
        thread_loader_work(&pass->loader, step - first, parts);
}

/* When it reads ahead, the turn comes before the last step's products, which then hide it. */
static void emit_k_tile(struct pass *pass, ir_value more)
{
    const struct kernel *kernel = pass->loop->kernel;
    const struct plan *plan = kernel->plan;
    const int steps = plan->config.block[AXIS_K] / plan->steps.depth;
    for (int step = 0; step < steps; step++) {
        struct operand_step inputs[SIDE_COUNT];
        begin_step(pass, step, inputs);
        for (enum side which = SIDE_ROWS; which < SIDE_COUNT && plan->steps.ahead; which++) {
            for (int i = 0; i < inputs[which].operand->units; i++)
                inputs[which].units[i] = ir_get(kernel->ir, pass->ahead[which][i]);
        }
        ir_value before_memory = weave_mark(kernel->ir);
        if (plan->steps.ahead && step < steps - 1)
            read_ahead(pass, step + 1);
        load_during(pass, step, steps);
        if (plan->steps.ahead && step == steps - 1) {
            turn(pass, more);
            start_ahead(pass);
        }
        ir_value after_memory = weave_mark(kernel->ir);
        warp_step_multiply(&pass->running, inputs);
        if (plan->by_windows)
            weave(kernel->ir, before_memory, after_memory, plan->steps.ahead);
        end_step(inputs);
    }
    if (!plan->steps.ahead && plan->config.stages == 1)
        thread_loader_work(&pass->loader, 0, 1);
    if (!plan->steps.ahead)
        turn(pass, more);
}

/* Lanes along K each hold a part of the sums. They add them in pairs, and all get the same bits. */
static void add_across_lanes(const struct warp_loop *loop)
{
    struct ir *ir = loop->kernel->ir;
    const struct plan *plan = loop->kernel->plan;
    for (int lanes = 1; lanes < plan->config.instr_shape[AXIS_K]; lanes *= 2) {
        for (int i = 0; i < plan->accumulators; i++) {
            ir_value sum = ir_get(ir, loop->consumer->accumulators[i]);
            ir_set(ir, loop->consumer->accumulators[i],
                   element_add(ir, sum, hw_shuffle_xor(ir, sum, lanes)));
        }
    }
}

void warp_loop_emit(const struct warp_loop *loop, const struct schedule *schedule,
                    const struct tile *tile)
{
    struct ir *ir = loop->kernel->ir;
    const struct plan *plan = loop->kernel->plan;
    struct pass pass = {.loop = loop};
    await_first_stage(&pass, schedule, tile);
    pass.running = warp_step_begin(loop->kernel, loop->consumer);
    if (plan->steps.ahead)
        start_ahead(&pass);

    ir_value left = ir_variable(ir, "k_tiles", ir_sub(ir, schedule->k_end, schedule->k_begin));
    LLVMBasicBlockRef k_tile = ir_repeat(ir, "k_tile");
    ir_set(ir, left, ir_sub(ir, ir_get(ir, left), 1));
    emit_k_tile(&pass, ir_ne(ir, ir_get(ir, left), 0));
    ir_until(ir, k_tile, ir_eq(ir, ir_get(ir, left), 0));

    warp_step_end(loop->kernel, &pass.running, loop->consumer);
    if (!has_producer(plan))
        thread_loader_end(&pass.loader);
    if (plan->config.family == FAMILY_SIMT)
        add_across_lanes(loop);
    g_free(pass.ahead[SIDE_ROWS]);
    g_free(pass.ahead[SIDE_COLUMNS]);
}
