#include "kernels/emit/reduce.h"

#include "kernels/emit/register_store.h"

/* Of the whole batch, as an i64. */
static ir_value count_rows(const struct kernel *kernel)
{
    return ir_mul(kernel->ir, kernel_word(kernel, TT_WORD_M, "m"),
                  kernel_word(kernel, TT_WORD_BATCH, "batch"));
}

static ir_value part_address(const struct kernel *kernel, ir_value part)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_value bytes =
        ir_mul(ir, count_rows(kernel), tt_partial_sums(&plan->problem).ld * plan->sum_bytes);
    return ir_add(ir, kernel_word(kernel, TT_WORD_PARTS, "parts"),
                  ir_mul(ir, ir_convert(ir, part, ir->i64), bytes));
}

/* A part is the output of the same product without its epilogue. */
void reduce_store_part(const struct kernel *kernel, const struct consumer *consumer,
                       const struct tile *tile)
{
    struct plan plan = *kernel->plan;
    plan.problem.ld[TT_C] = tt_partial_sums(&plan.problem).ld;
    plan.problem.dtype[TT_C] = plan.problem.accumulator;
    plan.problem.epilogue = 0;
    plan.output_bytes = plan.sum_bytes;
    struct kernel part = *kernel;
    part.plan = &plan;
    part.output = part_address(kernel, kernel->place[AXIS_K]);
    const struct epilogue nothing = epilogue_begin(&part);
    register_store_tile(&part, consumer, &nothing, tile);
}

static void finish_run(const struct epilogue *epilogue, ir_value number, int64_t runs_a_row)
{
    const struct kernel *kernel = epilogue->kernel;
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_type run = LLVMVectorType(element_sum_type(ir, plan->problem.accumulator), PLAN_RUN);
    ir_value offset = ir_mul(ir, number, (int64_t)PLAN_RUN * plan->sum_bytes), sums = nullptr;
    for (int part = 0; part < plan->config.split_k; part++) {
        ir_value terms =
            ir_load(ir, run, ir_add(ir, part_address(kernel, ir_i32(ir, part)), offset));
        sums = sums ? element_add(ir, sums, terms) : terms;
    }
    struct tile tile = {};
    ir_value row = ir_div(ir, number, runs_a_row), m = kernel_word(kernel, TT_WORD_M, "m");
    if (plan->problem.batch > 1) {
        tile.matrix = ir_div(ir, row, m);
        row = ir_rem(ir, row, m);
    }
    const ir_value at[] = {
        ir_convert(ir, row, ir->i32),
        ir_convert(ir, ir_mul(ir, ir_rem(ir, number, runs_a_row), PLAN_RUN), ir->i32)};
    register_store_run(kernel, &tile, at, epilogue_apply_run(epilogue, &tile, at, sums),
                       ir_true(ir));
}

void reduce_emit(struct ir *ir, const struct plan *product)
{
    struct plan plan = *product;
    plan.recipe.map_count = 0;
    plan.recipe.threads = TT_REDUCE_THREADS;
    const struct kernel kernel = kernel_begin(ir, &plan, TT_PASS_REDUCE);
    hw_launch_dependents(ir);
    hw_wait_for_predecessor(ir);
    const struct epilogue epilogue = epilogue_begin(&kernel);
    const int64_t runs_a_row = tt_partial_sums(&plan.problem).ld / PLAN_RUN;
    IR_FOR (ir, run, hw_thread_in_grid(ir, TT_REDUCE_THREADS),
            ir_mul(ir, count_rows(&kernel), runs_a_row), hw_threads_in_grid(ir, TT_REDUCE_THREADS))
        finish_run(&epilogue, run.index, runs_a_row);
    ir_function_end(ir);
}
