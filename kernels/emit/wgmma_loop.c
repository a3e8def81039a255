#include "kernels/emit/wgmma_loop.h"

#include "kernels/layout/swizzle.h"

/* PTX ISA, "Matrix Descriptor Format": addresses and distances count 16 bytes, in 14 bits. */
enum { DESCRIPTOR_UNIT = 16, DESCRIPTOR_FIELD = 0x3fff };

/*
 * A descriptor without its address. The instruction reads 8-row groups; the two distances say
 * where the next panel and the next group are. Which is "leading" depends on the layout.
 */
static uint64_t descriptor_fields(const struct plan *plan, const struct side_plan *side)
{
    const int swizzle = plan->config.swizzle;
    const uint64_t next_panel = side->panel_bytes / DESCRIPTOR_UNIT;
    const uint64_t next_group = 8 * swizzle_row_bytes(swizzle) / DESCRIPTOR_UNIT;
    const bool panel_leads = side->k_major || swizzle;
    const uint64_t mode = swizzle ? 8 - __builtin_ctz(swizzle) : 0; /* 128, 64, 32 are 1, 2, 3 */
    return (panel_leads ? next_panel : next_group) << 16 |
           (panel_leads ? next_group : next_panel) << 32 | mode << 62;
}

/* Where an element of a stage's operand lies before swizzling, which the instruction applies. */
static int operand_offset(const struct plan *plan, const struct side_plan *side, int along, int k)
{
    const int row_bytes = swizzle_row_bytes(plan->config.swizzle);
    const int row = side->k_major ? along : k;
    const int column_bytes = (side->k_major ? k : along) * plan->element_bytes;
    return column_bytes / row_bytes * side->panel_bytes + row * row_bytes +
           column_bytes % row_bytes;
}

void wgmma_loop_init_barriers(const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    for (int team = 0; plan->config.pingpong && team < 2; team++)
        ptx_barrier_init(ir, kernel_barrier(kernel, plan->shared.turns, ir_i32(ir, team)),
                         plan->team_groups);
}

static ir_value first_descriptor(const struct kernel *kernel, const struct side_plan *side,
                                 ir_value start)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int bytes_per_element =
        operand_offset(plan, side, side->instruction, 0) / side->instruction;
    ir_value address = ir_add(ir, kernel_shared(kernel, plan->shared.stages + side->offset),
                              ir_mul(ir, start, bytes_per_element));
    ir_value units = ir_and(ir, ir_div(ir, address, DESCRIPTOR_UNIT), DESCRIPTOR_FIELD);
    return ir_or(ir, units, (uint32_t)descriptor_fields(plan, side));
}

struct wgmma_loop wgmma_loop_begin(const struct kernel *kernel, const struct consumer *consumer)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    struct wgmma_loop loop = {kernel, consumer, .ring = ring_for_consumer(kernel, consumer)};
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++)
        loop.descriptors[which] =
            first_descriptor(kernel, &plan->sides[which], consumer->start[which]);
    if (plan->config.pingpong) {
        /* Team 0 goes first; team 1 starts one tile further on. */
        loop.turn_parity = ir_variable(ir, "turn", ir_xor(ir, consumer->team, 1));
        IR_IF (ir, ir_ne(ir, consumer->team, 0))
            ring_advance(&loop.ring, plan->k_tiles);
    }
    return loop;
}

static ir_value descriptor(const struct wgmma_loop *loop, enum side which, int tile, int k)
{
    struct ir *ir = loop->kernel->ir;
    const struct plan *plan = loop->kernel->plan;
    const struct side_plan *side = &plan->sides[which];
    const int offset = operand_offset(plan, side, consumer_tile_offset(side, tile), k);
    ir_value stage =
        ir_mul(ir, ir_get(ir, loop->ring.stage), plan->shared.stage_bytes / DESCRIPTOR_UNIT);
    ir_value low =
        ir_add(ir, ir_add(ir, loop->descriptors[which], stage), offset / DESCRIPTOR_UNIT);
    ir_value high = ir_i32(ir, (int64_t)(descriptor_fields(plan, side) >> 32));
    return ir_bitcast(ir, ir_vector(ir, (ir_value[]){low, high}, 2), ir->i64);
}

/* Starts one instruction on the cursor's stage. `tile` numbers the warpgroup's fragments. */
static void start_instruction(const struct wgmma_loop *loop, int tile, int k, ir_value accumulate,
                              const ir_value *sums)
{
    const struct plan *plan = loop->kernel->plan;
    const struct side_plan *rows = &plan->sides[SIDE_ROWS], *columns = &plan->sides[SIDE_COLUMNS];
    const struct ptx_wgmma wgmma = {
        .instruction = plan->instruction,
        .types = {plan->problem.dtype[rows->operand], plan->problem.dtype[columns->operand],
                  plan->problem.accumulator},
        .n = columns->instruction,
        .descriptors = {descriptor(loop, SIDE_ROWS, tile / columns->tiles, k),
                        descriptor(loop, SIDE_COLUMNS, tile % columns->tiles, k)},
        .transposed = {!rows->k_major, !columns->k_major},
        .accumulate = accumulate,
    };
    ptx_wgmma(loop->kernel->ir, &wgmma, sums);
}

/* Starts all instructions for a range of K, as one group. */
static void multiply(const struct wgmma_loop *loop, int k_begin, int k_end, ir_value accumulate)
{
    struct ir *ir = loop->kernel->ir;
    const struct plan *plan = loop->kernel->plan;
    const int size = plan->fragment_size;
    ptx_wgmma_fence(ir);
    for (int k = k_begin; k < k_end; k += plan->instruction->k) {
        for (int first = 0; first < plan->accumulators; first += size)
            start_instruction(loop, first / size, k, k == k_begin ? accumulate : ir_true(ir),
                              &loop->consumer->accumulators[first]);
    }
    ptx_wgmma_commit(ir);
}

/*
 * A step starts just enough instructions to keep the tensor cores busy, waits for those of the
 * step before, and releases that stage. Starting them all first would block for most of a step.
 */
static void overlapped_step(const struct wgmma_loop *loop, ir_value started, ir_value previous)
{
    struct ir *ir = loop->kernel->ir;
    const struct plan *plan = loop->kernel->plan;
    const int depth = plan->config.block[AXIS_K];
    const int lead = MIN(plan->instruction->k * (plan->team_groups > 1 ? 1 : 2), depth);
    multiply(loop, 0, lead, started);
    ptx_wgmma_wait(ir, 1);
    IR_IF (ir, started)
        ring_release(&loop->ring, previous);
    if (lead < depth)
        multiply(loop, lead, depth, ir_true(ir));
}

/* Sums each short run of K apart, and adds it in f32. Another warpgroup fills the gaps. */
static void promoted_step(const struct wgmma_loop *loop, const ir_value *part)
{
    struct ir *ir = loop->kernel->ir;
    const struct plan *plan = loop->kernel->plan;
    const int depth = plan->config.block[AXIS_K], size = plan->fragment_size;
    g_assert(size > 0);
    for (int begin = 0; begin < depth; begin += PLAN_PROMOTION_K) {
        const int end = MIN(begin + PLAN_PROMOTION_K, depth);
        for (int first = 0; first < plan->accumulators; first += size) {
            ptx_wgmma_fence(ir);
            for (int k = begin; k < end; k += plan->instruction->k)
                start_instruction(loop, first / size, k, LLVMConstInt(ir->i1, k > begin, false),
                                  part);
            ptx_wgmma_commit(ir);
            ptx_wgmma_wait(ir, 0);
            ptx_wgmma_settle(ir, part, size);
            if (end == depth && first + size == plan->accumulators)
                ring_release(&loop->ring, ir_get(ir, loop->ring.stage));
            const ir_value *sums = &loop->consumer->accumulators[first];
            for (int i = 0; i < size; i++)
                ir_set(ir, sums[i], ir_fadd(ir, ir_get(ir, sums[i]), ir_get(ir, part[i])));
        }
    }
}

/* Teams take turns, so that one's epilogue hides behind the other's main loop. */
static void wait_for_turn(const struct wgmma_loop *loop)
{
    struct ir *ir = loop->kernel->ir;
    ir_value barrier =
        kernel_barrier(loop->kernel, loop->kernel->plan->shared.turns, loop->consumer->team);
    ir_value parity = ir_get(ir, loop->turn_parity);
    ptx_barrier_wait(ir, barrier, parity);
    ir_set(ir, loop->turn_parity, ir_xor(ir, parity, 1));
}

static void pass_turn(const struct wgmma_loop *loop)
{
    struct ir *ir = loop->kernel->ir;
    const struct plan *plan = loop->kernel->plan;
    ir_value other = ir_xor(ir, loop->consumer->team, 1);
    IR_IF (ir, ir_eq(ir, loop->consumer->thread, 0))
        ptx_barrier_arrive(ir, kernel_barrier(loop->kernel, plan->shared.turns, other));
    ring_advance(&loop->ring, plan->k_tiles);
}

void wgmma_loop_emit(const struct wgmma_loop *loop, const struct schedule *schedule)
{
    struct ir *ir = loop->kernel->ir;
    const struct plan *plan = loop->kernel->plan;
    const struct ring *ring = &loop->ring;
    ir_value part[PLAN_MAX_ACCUMULATORS];
    for (int i = 0; plan->promotes && i < plan->accumulators; i++) {
        ir_set(ir, loop->consumer->accumulators[i], LLVMConstNull(ir->f32));
        part[i] = ir_variable(ir, "part", LLVMGetUndef(ir->f32));
    }
    if (plan->config.pingpong)
        wait_for_turn(loop);

    /* Where ptxas 13.0 sees that a loop that promotes runs once, it drops some instructions. M is
     * below 2^31, which ptxas does not know. */
    ir_value end = schedule->k_end;
    if (plan->promotes)
        end = ir_add(ir, end, ir_shr(ir, loop->kernel->extent[AXIS_M], 31));
    ir_value previous = ir_variable(ir, "previous", ir_i32(ir, 0));
    ir_value k = ir_variable(ir, "k", schedule->k_begin);
    LLVMBasicBlockRef step = ir_repeat(ir, "k_step");
    ir_value started = ir_ne(ir, ir_get(ir, k), schedule->k_begin);
    ring_wait(ring);
    if (plan->promotes)
        promoted_step(loop, part);
    else
        overlapped_step(loop, started, ir_get(ir, previous));
    ir_set(ir, previous, ir_get(ir, ring->stage));
    ring_advance(ring, 1);
    ir_set(ir, k, ir_add(ir, ir_get(ir, k), 1));
    ir_until(ir, step, ir_eq(ir, ir_get(ir, k), end));

    if (plan->config.pingpong)
        pass_turn(loop);
    if (plan->promotes)
        return;
    ptx_wgmma_wait(ir, 0);
    ptx_wgmma_settle(ir, loop->consumer->accumulators, plan->accumulators);
    ring_release(ring, ir_get(ir, previous));
}
