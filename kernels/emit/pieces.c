#include "kernels/emit/pieces.h"

#include "kernels/emit/stage.h"
#include "kernels/runtime/integers.h"
#include "kernels/runtime/repack.h"

ir_type piece_type(struct ir *ir, const struct share *share)
{
    const int bytes = share->side->copy_bytes, word = MIN(bytes, TT_REGISTER_BYTES);
    return LLVMVectorType(LLVMIntTypeInContext(ir->context, 8 * word), bytes / word);
}

/* Neighbouring threads take neighbouring pieces of a row, so that a warp reads whole lines. */
static void deal_pieces(struct share *share, const struct kernel *kernel)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct side_plan *side = share->side;
    share->piece = side->copy_bytes / plan->element_bytes;
    share->rows = side->k_major ? side->extent : plan->config.block[AXIS_K];
    share->columns = side->k_major ? plan->config.block[AXIS_K] : side->extent;
    const int lanes = plan_loading_lanes(plan, side);
    share->across = lanes * share->piece;
    share->down = plan->recipe.threads / lanes;
    share->count = plan_copies(plan, side);
    share->row = ir_div(ir, kernel->thread, lanes);
    share->column = ir_mul(ir, ir_rem(ir, kernel->thread, lanes), share->piece);
    if (plan->by_windows) { /* spare threads repeat the others' work, which takes no branch */
        share->rows = side->panel_rows;
        if (share->down > share->rows)
            share->row = ir_rem(ir, share->row, share->rows);
    }
    if (plan_loads_directly(plan))
        share->column = stage_column_at(kernel, side, share->row, share->column);
    share->to = stage_address(kernel, side, share->row, share->column);
    if (plan_loads_directly(plan) && target_is(plan->target, ISA_CDNA))
        share->to = hw_uniform(ir, share->to);
}

static void aim(struct share *share, const struct kernel *kernel, const struct tile *tile,
                ir_value k)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct side_plan *side = share->side;
    const struct tt_problem packed = tt_repacked(&plan->recipe, &plan->problem);
    ir_value origin = tile->origin[side->axis], extent = kernel->extent[side->axis];
    /* A window starts at the tile's corner, for all threads. */
    ir_value own_row = plan->by_windows ? ir_i32(ir, 0) : share->row;
    ir_value own_column = plan->by_windows ? ir_i32(ir, 0) : share->column;
    ir_value row = ir_convert(ir, ir_add(ir, side->k_major ? origin : k, own_row), ir->i64);
    ir_value column = ir_convert(ir, ir_add(ir, side->k_major ? k : origin, own_column), ir->i64);
    if (tile->matrix) {
        ir_value rows = side->k_major ? ir_convert(ir, extent, ir->i64) : ir_i64(ir, packed.k);
        row = ir_add(ir, row, ir_mul(ir, ir_convert(ir, tile->matrix, ir->i64), rows));
    }
    share->ld = packed.ld[side->operand];
    ir_value offset =
        ir_mul(ir, ir_add(ir, ir_mul(ir, row, share->ld), column), plan->element_bytes);
    share->from = ir_variable(
        ir, "from",
        ir_add(ir, kernel_word(kernel, TT_WORD_A + (int)side->operand, "input"), offset));
    share->start = ir_get(ir, share->from);
    share->room = ir_sub(ir, ir_sub(ir, extent, origin), side->k_major ? own_row : own_column);
    for (int i = 0; plan->config.loader == LOADER_REGISTERS && i < share->count; i++)
        share->held[i] = ir_variable(ir, "held", LLVMConstNull(piece_type(ir, share)));
}

struct piece piece_of(const struct thread_loader *loader, const struct share *share, int index)
{
    struct ir *ir = loader->kernel->ir;
    const struct plan *plan = loader->kernel->plan;
    const bool k_major = share->side->k_major;
    const int per_row = share->columns / share->across;
    struct piece piece = {share, index, index / per_row * share->down,
                          index % per_row * share->across, .exists = ir_true(ir)};
    if (plan->by_windows)
        piece.row = CLAMP(share->rows - share->down, 0, piece.row);
    else if (piece.row + share->down > share->rows)
        piece.exists = ir_lt(ir, share->row, share->rows - piece.row);
    ir_value k_left = ir_sub(ir, ir_get(ir, loader->k_left), k_major ? share->column : share->row);
    piece.k_left = ir_sub(ir, k_left, k_major ? piece.column : piece.row);
    piece.inside = ir_exceeds(ir, k_left, k_major ? piece.column : piece.row);
    if (share->side->axis == AXIS_M || !schedule_stays_within_columns(plan))
        piece.inside = ir_and(ir, piece.inside,
                              ir_exceeds(ir, share->room, k_major ? piece.row : piece.column));
    return piece;
}

ir_value piece_bytes_within_k(const struct thread_loader *loader, const struct share *share,
                              ir_value k_left)
{
    struct ir *ir = loader->kernel->ir;
    const struct plan *plan = loader->kernel->plan;
    if (!share->side->k_major || plan->problem.k % share->piece == 0)
        return nullptr;
    return ir_mul(ir, ir_clamp(ir, k_left, share->piece), plan->element_bytes);
}

ir_value piece_source(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    const struct share *share = piece->share;
    return ir_add(ir, ir_get(ir, share->from),
                  (piece->row * share->ld + piece->column) * loader->kernel->plan->element_bytes);
}

ir_value piece_destination(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    const struct share *share = piece->share;
    return stage_move(loader->kernel, share->side, ir_add(ir, share->to, ir_get(ir, loader->stage)),
                      piece->row, piece->column);
}

struct window piece_window(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    const struct share *share = piece->share;
    return (struct window){
        .kernel = loader->kernel,
        .side = share->side,
        .ld = share->ld,
        .start = share->start,
        .base = ir_get(ir, share->from),
        .lines = ir_min(ir, share->room, ir_i32(ir, share->side->extent)),
        .k_left = ir_get(ir, loader->k_left),
        .row = ir_add(ir, share->row, piece->row),
        .column = ir_add(ir, share->column, piece->column),
    };
}

void pieces_advance(const struct thread_loader *loader)
{
    struct ir *ir = loader->kernel->ir;
    const struct plan *plan = loader->kernel->plan;
    const int depth = plan->config.block[AXIS_K];
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const struct share *share = &loader->shares[which];
        const int64_t stride = share->side->k_major ? 1 : share->ld;
        ir_set(ir, share->from,
               ir_add(ir, ir_get(ir, share->from), depth * stride * plan->element_bytes));
    }
    ir_set(ir, loader->k_left, ir_sub(ir, ir_get(ir, loader->k_left), depth));
    ir_set(ir, loader->stage, stage_after(loader->kernel, ir_get(ir, loader->stage)));
}

void pieces_begin(struct thread_loader *loader, const struct kernel *kernel,
                  const struct schedule *schedule, const struct tile *tile)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const int depth = plan->config.block[AXIS_K];
    ir_value k = ir_mul(ir, schedule->k_begin, depth);
    ir_value k_end = ir_min(ir, ir_mul(ir, schedule->k_end, depth), ir_i32(ir, plan->problem.k));
    loader->kernel = kernel;
    loader->k_left = ir_variable(ir, "k_left", ir_sub(ir, k_end, k));
    loader->stage = ir_variable(ir, "filled", ir_i32(ir, 0));
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        loader->shares[which].side = &plan->sides[which];
        deal_pieces(&loader->shares[which], kernel);
        aim(&loader->shares[which], kernel, tile, k);
    }
}
