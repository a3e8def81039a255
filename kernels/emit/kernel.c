#include "kernels/emit/kernel.h"

static int cluster_extent(const struct plan *plan, enum axis axis)
{
    return axis == AXIS_K ? plan->config.split_k : plan->config.cluster[axis];
}

struct kernel kernel_begin(struct ir *ir, const struct plan *plan, const char *name)
{
    static const char *const map_names[] = {"map_a", "map_b", "map_c"};
    static const char *const place_names[] = {"place_m", "place_n", "place_k"};
    const struct tt_recipe *recipe = &plan->recipe;
    hw_kernel_begin(ir, name, recipe->map_count, TT_PRODUCT_WORDS, recipe->threads);

    struct kernel kernel = {.ir = ir, .plan = plan, .shared = ir_shared_base(ir)};
    for (int i = 0; i < MIN(recipe->map_count, TT_OPERAND_COUNT); i++)
        kernel.maps[i] = ir_parameter(ir, i, map_names[i]);
    kernel.extent[AXIS_M] = ir_convert(ir, kernel_word(&kernel, TT_WORD_M, "m"), ir->i32);
    kernel.extent[AXIS_N] = ir_i32(ir, plan->problem.n);
    kernel.thread = ir_name(hw_thread_index(ir), "thread");
    kernel.group = ir_name(hw_uniform(ir, ir_div(ir, kernel.thread, WARPGROUP_THREADS)), "group");
    kernel.rank = ir_name(ir_rem(ir, hw_cta_index(ir), recipe->cluster), "rank");
    for (enum axis axis = AXIS_M; axis <= AXIS_K; axis++) {
        ir_value steps = ir_div(ir, kernel.rank, kernel_rank_stride(&kernel, axis));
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
        .thread = ir_rem(ir, kernel->thread, WARPGROUP_THREADS),
        .team =
            plan->config.pingpong ? ir_div(ir, kernel->group, plan->team_groups) : ir_i32(ir, 0),
    };
    ir_value position = ir_linear_apply(ir, &plan->instruction->result->thread, consumer.thread);
    const ir_value in_fragment[] = {ir_shr(ir, position, LINEAR_ROW_SHIFT),
                                    ir_and(ir, position, LINEAR_COLUMN_MASK)};
    ir_value rest = kernel->group;
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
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
    return (row * plan->sides[SIDE_COLUMNS].tiles + column) * plan_fragment_size(plan);
}

/* A fragment's two maps never set the same bit, so an element's position is also a distance. */
struct spot consumer_spot(const struct plan *plan, int accumulator)
{
    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    const int fragment = accumulator / plan_fragment_size(plan);
    const uint32_t position =
        linear_apply(&plan->instruction->result->element, accumulator % plan_fragment_size(plan));
    return (struct spot){{
        consumer_tile_offset(rows, fragment / columns->tiles) + linear_row(position),
        consumer_tile_offset(columns, fragment % columns->tiles) + linear_column(position),
    }};
}

ir_value consumer_sums(struct ir *ir, const struct consumer *consumer, int first, int count)
{
    const ir_value *variables = &consumer->accumulators[first];
    return ir_vector(ir, (ir_value[]){ir_get(ir, variables[0]), ir_get(ir, variables[count - 1])},
                     count);
}
