#include "kernels/emit/thread_loader.h"

#include "kernels/emit/amdgcn.h"
#include "kernels/runtime/integers.h"

static bool is_asynchronous(const struct thread_loader *loader)
{
    return loader->kernel->plan->config.loader == LOADER_ASYNC;
}

typedef void piece_action(const struct thread_loader *loader, const struct piece *piece);

static void start_copy(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    if (loader->kernel->plan->by_windows) {
        window_copy(piece_window(loader, piece), piece_destination(loader, piece));
        return;
    }
    const int whole = piece->share->side->copy_bytes;
    ir_value bytes = piece_bytes_within_k(loader, piece->share, piece->k_left);
    ir_value valid = ir_select(ir, piece->inside, bytes ? bytes : ir_i32(ir, whole), ir_i32(ir, 0));
    IR_IF (ir, piece->exists)
        ptx_copy_async(ir, piece_destination(loader, piece), piece_source(loader, piece), whole,
                       valid);
}

/* Outside the matrix the registers keep what they held. */
static void load(const struct thread_loader *loader, const struct piece *piece)
{
    struct ir *ir = loader->kernel->ir;
    ir_type type = piece_type(ir, piece->share);
    ir_value held = piece->share->held[piece->index];
    if (loader->kernel->plan->by_windows) {
        ir_set(ir, held, ir_bitcast(ir, window_load(piece_window(loader, piece)), type));
        return;
    }
    IR_IF (ir, ir_and(ir, piece->exists, piece->inside))
        ir_set(ir, held, ir_load(ir, type, piece_source(loader, piece)));
}

static ir_value keep_first_bytes(struct ir *ir, ir_value piece, ir_value bytes)
{
    ir_value words[PLAN_WIDEST_ACCESS / TT_REGISTER_BYTES];
    for (int i = 0; i < ir_vector_length(piece); i++) {
        ir_value kept = ir_convert(
            ir, ir_clamp(ir, ir_sub(ir, bytes, (int64_t)i * TT_REGISTER_BYTES), TT_REGISTER_BYTES),
            ir->i64);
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
    ir_value bytes = piece_bytes_within_k(loader, piece->share, k_left);
    if (bytes)
        value = keep_first_bytes(ir, value, bytes);
    else if (plan->problem.k % plan->config.block[AXIS_K] && !plan->by_windows)
        value = ir_select(ir, ir_exceeds(ir, k_left, 0), value, LLVMConstNull(LLVMTypeOf(value)));
    IR_IF (ir, piece->exists)
        ir_store(ir, piece_destination(loader, piece), value);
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
    pieces_advance(loader);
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
    pieces_begin(loader, kernel, schedule, tile);
    if (plan->config.trigger == 0)
        hw_launch_dependents(ir);
    hw_wait_for_predecessor(ir);
    if (!is_asynchronous(loader)) { /* the registers are one more stage, ahead of the others */
        for_pieces(loader, load, 0, 1);
        pieces_advance(loader);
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
