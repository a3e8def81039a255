#include "kernels/emit/register_store.h"

enum { SUMS_AT_ONCE = 32 };

void register_store_run(const struct kernel *kernel, const struct tile *tile, const ir_value at[2],
                        ir_value sums, ir_value wanted)
{
    struct ir *ir = kernel->ir;
    const int length = ir_vector_length(sums);
    const bool whole = kernel_stores_runs(kernel, length);
    ir_value values = element_round(ir, sums, kernel->plan->problem.dtype[TT_C]),
             address = tile_output_address(kernel, tile, at);
    wanted = ir_and(ir, wanted, ir_lt(ir, at[AXIS_M], kernel->extent[AXIS_M]));
    for (int i = 0; i < (whole ? 1 : length); i++) {
        IR_IF (ir, ir_and(ir, wanted, ir_lt(ir, ir_add(ir, at[AXIS_N], i), kernel->extent[AXIS_N])))
            ir_store(ir, ir_add(ir, address, (int64_t)i * kernel->plan->output_bytes),
                     whole ? values : ir_element(ir, values, i));
    }
}

/*
 * Each sum lies a constant away from the thread's first, so one address and two bounds serve all.
 */
void register_store_tile(const struct kernel *kernel, const struct consumer *consumer,
                         const struct epilogue *epilogue, const struct tile *tile)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const enum side down = plan_side_down(plan);
    ir_value at[2] = {}, room[SIDE_COUNT];
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const struct side_plan *side = &plan->sides[which];
        ir_value origin = tile->origin[side->axis];
        ir_value block = ir_min(ir, ir_sub_or_zero(ir, kernel->extent[side->axis], origin),
                                ir_i32(ir, side->extent));
        room[which] = ir_sub_or_zero(ir, block, consumer->corner[which]);
        at[side->axis] = ir_add(ir, origin, consumer->corner[which]);
    }
    room[SIDE_ROWS] = ir_select(ir, consumer->owns, room[SIDE_ROWS], ir_i32(ir, 0));
    ir_value first = tile_output_address(kernel, tile, at);

    /* Sums go out together if they are neighbours in C, on one side of its edge. */
    int width = consumer_run(plan);
    while (!kernel_stores_runs(kernel, width))
        width /= 2;
    struct consumer finished;
    for (int i = 0; i < plan->accumulators; i += width) {
        if (i % SUMS_AT_ONCE == 0)
            finished = epilogue_apply(epilogue, consumer, tile, i,
                                      MIN(SUMS_AT_ONCE, plan->accumulators - i));
        const struct spot spot = consumer_spot(plan, i);
        const int64_t distance = spot.along[down] * plan->problem.ld[TT_C] + spot.along[!down];
        ir_value values =
            element_round(ir, consumer_sums(ir, &finished, i, width), plan->problem.dtype[TT_C]);
        IR_IF (ir, ir_and(ir, ir_ge(ir, room[SIDE_ROWS], spot.along[SIDE_ROWS] + 1),
                          ir_ge(ir, room[SIDE_COLUMNS], spot.along[SIDE_COLUMNS] + 1)))
            ir_store(ir, ir_add(ir, first, distance * plan->output_bytes), values);
    }
}
