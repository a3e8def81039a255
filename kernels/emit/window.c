#include "kernels/emit/window.h"

#include "kernels/emit/amdgcn.h"

static int depth_of(const struct window *window)
{
    return window->kernel->plan->config.block[AXIS_K];
}

static bool has_k_tail(const struct window *window)
{
    return window->kernel->plan->problem.k % depth_of(window) != 0;
}

static ir_value is_open(const struct window *window)
{
    struct ir *ir = window->kernel->ir;
    return ir_exceeds(ir, window->k_left, 0);
}

/* The bytes from the base to the end of the tile's last piece. */
static ir_value reach(const struct window *window)
{
    struct ir *ir = window->kernel->ir;
    const struct side_plan *side = window->side;
    const int bytes = window->kernel->plan->element_bytes;
    ir_value depth = ir_i32(ir, depth_of(window));
    if (has_k_tail(window))
        depth = ir_min(ir, depth, window->k_left);
    ir_value rows = side->k_major ? window->lines : depth;
    ir_value pieces =
        ir_ceil_div(ir, side->k_major ? depth : window->lines, side->copy_bytes / bytes);
    return ir_add(ir, ir_mul(ir, ir_sub(ir, rows, 1), window->ld * bytes),
                  ir_mul(ir, pieces, side->copy_bytes));
}

/* Beyond the CTA's K, only `closed` bytes are left. */
static ir_value range(const struct window *window, int closed)
{
    struct ir *ir = window->kernel->ir;
    return ir_select(ir, is_open(window), reach(window), ir_i32(ir, closed));
}

static struct amdgcn_buffer buffer_of(const struct window *window)
{
    return (struct amdgcn_buffer){window->base, range(window, 0)};
}

/* The range cannot tell where a row ends, so a piece beyond K is sent out of it. */
static ir_value offset_of(const struct window *window)
{
    struct ir *ir = window->kernel->ir;
    const int bytes = window->kernel->plan->element_bytes;
    ir_value offset =
        ir_mul(ir, ir_add(ir, ir_mul(ir, window->row, window->ld), window->column), bytes);
    if (!window->side->k_major || !has_k_tail(window))
        return offset;
    ir_value inside = ir_exceeds(ir, window->k_left, window->column);
    return ir_select(ir, inside, offset, ir_i32(ir, PLAN_WINDOW_BYTES));
}

ir_value window_load(struct window window)
{
    return amdgcn_load(window.kernel->ir, buffer_of(&window), offset_of(&window),
                       window.side->copy_bytes);
}

/* gfx1250's copies check no range. They repeat bytes that exist instead, which reach no output. */
void window_copy(struct window window, ir_value to)
{
    struct ir *ir = window.kernel->ir;
    const int bytes = window.side->copy_bytes;
    ir_value offset = offset_of(&window);
    if (target_is(ir->target, ISA_CDNA)) {
        amdgcn_copy_buffer(ir, to, buffer_of(&window), offset, bytes);
        return;
    }
    ir_value base = ir_select(ir, is_open(&window), window.base, window.start);
    offset = ir_min(ir, offset, ir_sub(ir, range(&window, bytes), bytes));
    amdgcn_copy_global(ir, to, base, offset, bytes);
}
