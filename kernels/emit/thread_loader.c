#include "kernels/emit/thread_loader.h"

#include "kernels/emit/amdgcn.h"
#include "kernels/emit/stage.h"
#include "kernels/emit/window.h"
#include "kernels/runtime/integers.h"
#include "kernels/runtime/repack.h"

enum { WORD_BYTES = 4 };

static bool is_asynchronous(const struct thread_loader *loader)
{
    return loader->kernel->plan->config.loader == LOADER_ASYNC;
}

static ir_type piece_type(struct ir *ir, const struct share *share)
{
    const int bytes = share->side->copy_bytes, word = MIN(bytes, WORD_BYTES);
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

/* One of a thread's pieces of the next K tile. */
struct piece {
    const struct share *share;
    int index;
    int row, column; /* from the thread's first */
    ir_value exists; /* the last pieces of some threads lie beyond the tile */
    ir_value inside; /* it starts within the matrix and this CTA's K */
    ir_value k_left; /* from its start */
};

static struct piece piece_of(const struct thread_loader *loader, const struct share *share,
                             int index)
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

/* The bytes before K's end of a piece that has `k_left`; NULL if that end never cuts one in two. */
static ir_value bytes_within_k(const struct thread_loader *loader, const struct share *share,
                               ir_value k_left)
{
    struct ir *ir = loader->kernel->ir;
    const struct plan *plan = loader->kernel->plan;
    if (!share->side->k_major || plan->problem.k % share->piece == 0)
        return NULL;
    return ir_mul(ir, ir_clamp(ir, k_left, share->piece), plan->element_bytes);
}

static ir_value source(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    const struct share *share = piece->share;
    return ir_add(ir, ir_get(ir, share->from),
                  (piece->row * share->ld + piece->column) * loader->kernel->plan->element_bytes);
}

static ir_value destination(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    const struct share *share = piece->share;
    return stage_move(loader->kernel, share->side, ir_add(ir, share->to, ir_get(ir, loader->stage)),
                      piece->row, piece->column);
}

static struct window window_of(const struct thread_loader *loader, const struct piece *piece)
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

typedef void piece_action(const struct thread_loader *loader, const struct piece *piece);

static void start_copy(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    if (loader->kernel->plan->by_windows) {
        window_copy(window_of(loader, piece), destination(loader, piece));
        return;
    }
    const int whole = piece->share->side->copy_bytes;
    ir_value bytes = bytes_within_k(loader, piece->share, piece->k_left);
    ir_value valid = ir_select(ir, piece->inside, bytes ? bytes : ir_i32(ir, whole), ir_i32(ir, 0));
    IR_IF (ir, piece->exists)
        ptx_copy_async(ir, destination(loader, piece), source(loader, piece), whole, valid);
}

/* Outside the matrix the registers keep what they held. */
static void load(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    ir_type type = piece_type(ir, piece->share);
    ir_value held = piece->share->held[piece->index];
    if (loader->kernel->plan->by_windows) {
        ir_set(ir, held, ir_bitcast(ir, window_load(window_of(loader, piece)), type));
        return;
    }
    IR_IF (ir, ir_and(ir, piece->exists, piece->inside))
        ir_set(ir, held, ir_load(ir, type, source(loader, piece)));
}

static ir_value keep_first_bytes(struct ir *ir, ir_value piece, ir_value bytes)
{
    ir_value words[PLAN_WIDEST_ACCESS / WORD_BYTES];
    for (int i = 0; i < ir_vector_length(piece); i++) {
        ir_value kept = ir_convert(
            ir, ir_clamp(ir, ir_sub(ir, bytes, (int64_t)i * WORD_BYTES), WORD_BYTES), ir->i64);
        ir_value mask = ir_sub(ir, ir_shl(ir, ir_i64(ir, 1), ir_mul(ir, kept, 8)), 1);
        ir_value word = ir_element(ir, piece, i);
        words[i] = ir_and(ir, word, ir_convert(ir, mask, LLVMTypeOf(word)));
    }
    return ir_vector(ir, words, ir_vector_length(piece));
}

/* Of the piece that was loaded a K tile ago. */
static void store(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    const struct plan *plan = loader->kernel->plan;
    ir_value value = ir_get(ir, piece->share->held[piece->index]);
    ir_value k_left = ir_add(ir, piece->k_left, plan->config.block[AXIS_K]);
    ir_value bytes = bytes_within_k(loader, piece->share, k_left);
    if (bytes)
        value = keep_first_bytes(ir, value, bytes);
    else if (plan->problem.k % plan->config.block[AXIS_K] && !plan->by_windows)
        value = ir_select(ir, ir_exceeds(ir, k_left, 0), value, LLVMConstNull(LLVMTypeOf(value)));
    IR_IF (ir, piece->exists)
        ir_store(ir, destination(loader, piece), value);
}

static void pass_on(const struct thread_loader *loader, const struct piece *piece)
{
    store(loader, piece);
    load(loader, piece);
}

/* Acts on one of several even parts of the thread's pieces. */
static void for_pieces(const struct thread_loader *loader, piece_action *act, int part, int parts)
{
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const struct share *share = &loader->shares[which];
        const int each = (int)tt_ceil_div(share->count, parts);
        for (int i = part * each; i < MIN((part + 1) * each, share->count); i++) {
            const struct piece piece = piece_of(loader, share, i);
            act(loader, &piece);
        }
    }
}

static void advance(const struct thread_loader *loader)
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

void thread_loader_work(const struct thread_loader *loader, int part, int parts)
{
    const struct plan *plan = loader->kernel->plan;
    if (plan->config.stages == 1 && part == 0)
        hw_sync_cta(loader->kernel->ir);
    /* NVIDIA's warps cannot wait for one load without waiting for later ones too. */
    const bool at_once = !is_asynchronous(loader) && target_is(plan->target, ISA_NVIDIA);
    if (!at_once)
        for_pieces(loader, is_asynchronous(loader) ? start_copy : pass_on, part, parts);
    if (part < parts - 1)
        return;
    if (at_once) {
        for_pieces(loader, store, 0, 1);
        for_pieces(loader, load, 0, 1);
    }
    if (is_asynchronous(loader) && !plan_loads_directly(plan))
        ptx_copy_commit(loader->kernel->ir);
    advance(loader);
}

/* Of all K tiles but the last `pending`. */
static void await_copies(const struct thread_loader *loader, int pending)
{
    const int copies = loader->shares[SIDE_ROWS].count + loader->shares[SIDE_COLUMNS].count;
    if (plan_loads_directly(loader->kernel->plan))
        amdgcn_copy_wait(loader->kernel->ir, pending * copies);
    else
        ptx_copy_wait(loader->kernel->ir, pending);
}

void thread_loader_turn(const struct thread_loader *loader)
{
    const struct kernel *kernel = loader->kernel;
    if (is_asynchronous(loader))
        await_copies(loader, kernel->plan->config.stages - 2);
    hw_sync_cta(kernel->ir);
}

void thread_loader_begin(struct thread_loader *loader, const struct kernel *kernel,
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
    if (plan->config.trigger == 0)
        hw_launch_dependents(ir);
    hw_wait_for_predecessor(ir);
    if (!is_asynchronous(loader)) { /* the registers are one more stage, ahead of the others */
        for_pieces(loader, load, 0, 1);
        advance(loader);
        ir_set(ir, loader->stage, ir_i32(ir, 0));
    }
    IR_FOR (ir, ahead, ir_i32(ir, 1), ir_i32(ir, MAX(plan->config.stages, 2)), ir_i32(ir, 1))
        thread_loader_work(loader, 0, 1);
    thread_loader_turn(loader);
}

void thread_loader_end(const struct thread_loader *loader)
{
    const struct kernel *kernel = loader->kernel;
    if (kernel->plan->config.trigger)
        hw_launch_dependents(kernel->ir);
    if (is_asynchronous(loader))
        await_copies(loader, 0);
    if (plan_loads_directly(kernel->plan))
        amdgcn_trust_waits(kernel->ir);
    if (kernel->plan->config.store_slots)
        hw_sync_cta(kernel->ir);
}
