#include "kernels/emit/kernel.h"

static int cluster_extent(const struct plan *plan, enum axis axis)
{
    return axis == AXIS_K ? plan->config.split_k : plan->config.cluster[axis];
}

/* The hardware deals CTAs to its XCDs in turn. This gives each XCD a run of numbers instead. */
static ir_value number_cta(struct ir *ir, int chiplets)
{
    ir_value index = hw_cta_index(ir);
    if (chiplets < 2)
        return index;
    ir_value chiplet = ir_rem(ir, index, chiplets), count = hw_cta_count(ir);
    ir_value before = ir_add(ir, ir_mul(ir, chiplet, ir_div(ir, count, chiplets)),
                             ir_min(ir, chiplet, ir_rem(ir, count, chiplets)));
    return ir_add(ir, before, ir_div(ir, index, chiplets));
}

struct kernel kernel_begin(struct ir *ir, const struct plan *plan, enum tt_pass pass)
{
    static const char *const map_names[] = {"map_a", "map_b", "map_c"};
    static const char *const place_names[] = {"place_m", "place_n", "place_k"};
    const struct tt_recipe *recipe = &plan->recipe;
    hw_kernel_begin(ir, tt_pass_name(pass), recipe->map_count, TT_PRODUCT_WORDS, recipe->threads);

    struct kernel kernel = {.ir = ir, .plan = plan, .shared = ir_shared_base(ir)};
    for (int i = 0; i < MIN(recipe->map_count, TT_OPERAND_COUNT); i++)
        kernel.maps[i] = ir_parameter(ir, i, map_names[i]);
    kernel.output = kernel_word(&kernel, TT_WORD_C, "c");
    kernel.extent[AXIS_M] = ir_convert(ir, kernel_word(&kernel, TT_WORD_M, "m"), ir->i32);
    kernel.extent[AXIS_N] = ir_i32(ir, plan->problem.n);
    kernel.thread = ir_name(hw_thread_index(ir), "thread");
    kernel.group = ir_name(hw_uniform(ir, ir_div(ir, kernel.thread, plan->group_threads)), "group");
    kernel.cta = number_cta(ir, plan->config.chiplets);
    kernel.rank = ir_name(ir_rem(ir, kernel.cta, recipe->cluster), "rank");
    for (enum axis axis = AXIS_M; axis <= AXIS_K; axis++) {
        ir_value steps = ir_div(ir, kernel.cta, kernel_rank_stride(&kernel, axis));
        kernel.place[axis] =
            ir_name(ir_rem(ir, steps, cluster_extent(plan, axis)), place_names[axis]);
    }
    return kernel;
}

ir_value kernel_shared(const struct kernel *kernel, int offset)
{
    return ir_add(kernel->ir, kernel->shared, offset);
}

ir_value kernel_barrier(const struct kernel *kernel, int offset, ir_value index)
{
    struct ir *ir = kernel->ir;
    return ir_add(ir, kernel_shared(kernel, offset), ir_mul(ir, index, PLAN_BARRIER_BYTES));
}

ir_value kernel_word(const struct kernel *kernel, int word, const char *name)
{
    return ir_parameter(kernel->ir, kernel->plan->recipe.map_count + word, name);
}

bool kernel_stores_runs(const struct kernel *kernel, int length)
{
    const struct tt_problem *problem = &kernel->plan->problem;
    return problem->n % length == 0 && problem->ld[TT_C] % length == 0;
}

int kernel_rank_stride(const struct kernel *kernel, enum axis axis)
{
    int stride = 1;
    for (enum axis faster = AXIS_M; faster < axis; faster++)
        stride *= cluster_extent(kernel->plan, faster);
    return stride;
}

ir_value kernel_peer(const struct kernel *kernel, enum axis axis, ir_value place)
{
    struct ir *ir = kernel->ir;
    ir_value distance = ir_sub(ir, place, kernel->place[axis]);
    return ir_add(ir, kernel->rank, ir_mul(ir, distance, kernel_rank_stride(kernel, axis)));
}

struct consumer consumer_begin(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    struct consumer consumer = {
        .thread = ir_rem(ir, kernel->thread, plan->group_threads),
        .team =
            plan->config.pingpong ? ir_div(ir, kernel->group, plan->team_groups) : ir_i32(ir, 0),
    };
    const struct fragment result = plan_result(plan);
    const int copies = plan->config.family == FAMILY_SIMT ? plan->config.instr_shape[AXIS_K] : 1;
    consumer.owns = ir_eq(ir, ir_rem(ir, consumer.thread, copies), 0);
    ir_value position = ir_linear_apply(ir, &result.thread, consumer.thread);
    const ir_value in_fragment[] = {ir_shr(ir, position, LINEAR_ROW_SHIFT),
                                    ir_and(ir, position, LINEAR_COLUMN_MASK)};
    ir_value rest = kernel->group;
    for (int i = 0; i < SIDE_COUNT; i++) {
        const enum side which = i == 0 ? plan_first_side(plan) : !plan_first_side(plan);
        const struct side_plan *side = &plan->sides[which];
        consumer.start[which] =
            ir_mul(ir, ir_rem(ir, rest, side->groups), (int64_t)side->adjacent * side->instruction);
        consumer.corner[which] = ir_add(ir, consumer.start[which], in_fragment[which]);
        rest = ir_div(ir, rest, side->groups);
    }
    /* The main loop starts each tile afresh. */
    for (int i = 0; i < plan->accumulators; i++)
        consumer.accumulators[i] =
            ir_variable(ir, "sum", LLVMGetUndef(element_sum_type(ir, plan->problem.accumulator)));
    return consumer;
}

int consumer_tile_offset(const struct side_plan *side, int index)
{
    return (index + index / side->adjacent * (side->groups - 1) * side->adjacent) *
           side->instruction;
}

int consumer_fragment(const struct plan *plan, int row, int column)
{
    return (row * plan->sides[SIDE_COLUMNS].tiles + column) * plan->fragment_size;
}

/* A fragment's two maps never set the same bit, so an element's position is also a distance. */
struct spot consumer_spot(const struct plan *plan, int accumulator)
{
    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    const int fragment = accumulator / plan->fragment_size;
    const struct fragment result = plan_result(plan);
    const uint32_t position = linear_apply(&result.element, accumulator % plan->fragment_size);
    return (struct spot){{
        consumer_tile_offset(rows, fragment / columns->tiles) + linear_row(position),
        consumer_tile_offset(columns, fragment % columns->tiles) + linear_column(position),
    }};
}

int consumer_run(const struct plan *plan)
{
    const struct fragment result = plan_result(plan);
    int run = 1;
    while (run < MIN(plan->fragment_size, PLAN_RUN) &&
           linear_apply(&result.element, run) ==
               (plan->config.swap ? LINEAR_AT(run, 0) : LINEAR_AT(0, run)))
        run *= 2;
    return run;
}

ir_value consumer_sums(struct ir *ir, const struct consumer *consumer, int first, int count)
{
    ir_value sums[PLAN_RUN];
    for (int i = 0; i < count; i++)
        sums[i] = ir_get(ir, consumer->accumulators[first + i]);
    return ir_vector(ir, sums, count);
}

void consumer_write_sums(const struct kernel *kernel, const struct consumer *consumer, int first,
                         int count, ir_value address, int pitch)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct side_plan *rows = &plan->sides[SIDE_ROWS];
    const enum side down = plan_side_down(plan);
    const struct spot origin = consumer_spot(plan, first);
    const int width = consumer_run(plan);
    for (int i = first; i < first + count; i += width) {
        const struct spot spot = consumer_spot(plan, i);
        const int64_t distance = (spot.along[down] - origin.along[down]) * pitch +
                                 spot.along[!down] - origin.along[!down];
        ir_value row = ir_add(ir, consumer->corner[SIDE_ROWS], spot.along[SIDE_ROWS]);
        IR_IF (ir, rows->extent < rows->instruction ? ir_lt(ir, row, rows->extent) : consumer->owns)
            ir_store(ir, ir_add(ir, address, distance * plan->sum_bytes),
                     consumer_sums(ir, consumer, i, width));
    }
}
