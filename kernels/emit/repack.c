#include "kernels/emit/repack.h"

#include "kernels/emit/hw.h"
#include "kernels/runtime/integers.h"
#include "kernels/runtime/repack.h"
#include "kernels/spec/instruction.h"

enum { VECTOR_WORDS = 4 };

/* One input's copy. All values are i64s. Rows are numbered through the whole batch. */
struct copy {
    struct ir *ir;
    int element_bytes;
    bool transposes;
    ir_value from, to, rows, matrix_rows, columns, from_ld, to_ld;
    ir_value lane;
};

/* A word of the copy. Elements beyond the row's end repeat its last one, and nothing reads them. */
static ir_value gather_word(const struct copy *copy, ir_value row, ir_value column)
{
    struct ir *ir = copy->ir;
    const int count = TT_REGISTER_BYTES / copy->element_bytes;
    ir_value elements[TT_REGISTER_BYTES], start = ir_mul(ir, row, copy->from_ld);
    if (copy->transposes) {
        ir_value matrix_size = ir_mul(ir, copy->columns, copy->from_ld);
        start = ir_add(ir, ir_mul(ir, ir_div(ir, row, copy->matrix_rows), matrix_size),
                       ir_rem(ir, row, copy->matrix_rows));
    }
    for (int i = 0; i < count; i++) {
        ir_value inside = ir_min(ir, ir_add(ir, column, i), ir_sub(ir, copy->columns, 1));
        ir_value index =
            ir_add(ir, start, copy->transposes ? ir_mul(ir, inside, copy->from_ld) : inside);
        elements[i] = ir_load(ir, LLVMIntTypeInContext(ir->context, 8 * copy->element_bytes),
                              ir_add(ir, copy->from, ir_mul(ir, index, copy->element_bytes)));
    }
    return ir_bitcast(ir, ir_vector(ir, elements, count), ir->i32);
}

static void store_if_inside(const struct copy *copy, ir_value row, ir_value column, ir_value value)
{
    struct ir *ir = copy->ir;
    ir_value index = ir_add(ir, ir_mul(ir, row, copy->to_ld), column);
    IR_IF (ir, ir_lt(ir, column, copy->columns))
        ir_store(ir, ir_add(ir, copy->to, ir_mul(ir, index, copy->element_bytes)), value);
}

/* Lanes take neighbouring words. All loads come before the first store, so that they overlap. */
static void copy_stretch(const struct copy *copy, ir_value row, ir_value stretch)
{
    enum { WORDS = TT_REPACK_STRETCH_BYTES / TT_REGISTER_BYTES / WARP_THREADS };
    struct ir *ir = copy->ir;
    const int64_t per_word = TT_REGISTER_BYTES / copy->element_bytes;
    ir_value first = ir_add(ir, ir_mul(ir, stretch, (int64_t)WORDS * WARP_THREADS), copy->lane);
    ir_value columns[WORDS], words[WORDS];
    for (int i = 0; i < WORDS; i++) {
        columns[i] = ir_mul(ir, ir_add(ir, first, (int64_t)i * WARP_THREADS), per_word);
        words[i] = gather_word(copy, row, columns[i]);
    }
    for (int i = 0; i < WORDS; i++)
        store_if_inside(copy, row, columns[i], words[i]);
}

/* Lanes take neighbouring rows, which are neighbours in the source. Each writes a whole sector. */
static void copy_piece(const struct copy *copy, ir_value row, ir_value piece)
{
    enum { WORDS = TT_REPACK_PIECE_BYTES / TT_REGISTER_BYTES };
    struct ir *ir = copy->ir;
    const int64_t per_word = TT_REGISTER_BYTES / copy->element_bytes;
    ir_value first = ir_mul(ir, piece, WORDS * per_word);
    ir_value words[WORDS];
    for (int i = 0; i < WORDS; i++)
        words[i] = gather_word(copy, row, ir_add(ir, first, i * per_word));
    for (int i = 0; i < WORDS; i += VECTOR_WORDS)
        store_if_inside(copy, row, ir_add(ir, first, i * per_word),
                        ir_vector(ir, &words[i], VECTOR_WORDS));
}

static void copy_input(const struct copy *copy)
{
    struct ir *ir = copy->ir;
    ir_value warp = ir_div(ir, hw_thread_in_grid(ir, TT_REPACK_THREADS), WARP_THREADS);
    ir_value warps = ir_div(ir, hw_threads_in_grid(ir, TT_REPACK_THREADS), WARP_THREADS);
    ir_value row_bytes = ir_mul(ir, copy->columns, copy->element_bytes);
    if (!copy->transposes) {
        ir_value stretches = ir_ceil_div(ir, row_bytes, TT_REPACK_STRETCH_BYTES);
        IR_FOR (ir, task, warp, ir_mul(ir, copy->rows, stretches), warps)
            copy_stretch(copy, ir_div(ir, task.index, stretches),
                         ir_rem(ir, task.index, stretches));
        return;
    }
    ir_value bands = ir_ceil_div(ir, copy->rows, WARP_THREADS);
    IR_FOR (ir, task, warp, ir_mul(ir, bands, ir_ceil_div(ir, row_bytes, TT_REPACK_PIECE_BYTES)),
            warps) {
        ir_value row =
            ir_add(ir, ir_mul(ir, ir_rem(ir, task.index, bands), WARP_THREADS), copy->lane);
        IR_IF (ir, ir_lt(ir, row, copy->rows))
            copy_piece(copy, row, ir_div(ir, task.index, bands));
    }
}

void repack_emit(struct ir *ir, const struct tt_recipe *recipe, const struct tt_problem *problem)
{
    hw_kernel_begin(ir, tt_pass_name(TT_PASS_REPACK), 0, 2 * TT_REPACK_WORDS, TT_REPACK_THREADS);
    hw_launch_dependents(ir);
    hw_wait_for_predecessor(ir);
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (recipe->repack[input] == TT_REPACK_NONE)
            continue;
        const int words = input == TT_A ? 0 : TT_REPACK_WORDS;
        ir_value rows = ir_parameter(ir, words + TT_REPACK_ROWS, "rows");
        /* An f64 is never transposed, so it goes as two words. */
        const int bytes = tt_dtype_bits(problem->dtype[input]) / 8,
                  parts = MAX(bytes / TT_REGISTER_BYTES, 1);
        const struct copy copy = {
            .ir = ir,
            .element_bytes = bytes / parts,
            .transposes = recipe->repack[input] == TT_REPACK_TRANSPOSE,
            .from = ir_parameter(ir, words + TT_REPACK_FROM, "from"),
            .to = ir_parameter(ir, words + TT_REPACK_TO, "to"),
            .rows = ir_mul(ir, rows, ir_parameter(ir, words + TT_REPACK_BATCH, "batch")),
            .matrix_rows = rows,
            .columns = ir_mul(ir, ir_parameter(ir, words + TT_REPACK_COLUMNS, "columns"), parts),
            .from_ld = ir_mul(ir, ir_parameter(ir, words + TT_REPACK_FROM_LD, "from_ld"), parts),
            .to_ld = ir_mul(ir, ir_parameter(ir, words + TT_REPACK_TO_LD, "to_ld"), parts),
            .lane = ir_convert(ir, ir_rem(ir, hw_thread_index(ir), WARP_THREADS), ir->i64),
        };
        copy_input(&copy);
    }
    ir_function_end(ir);
}
