#include "kernels/emit/checks/parts.h"

static void emit_sweep(struct ir *ir)
{
    enum { PIECE_BYTES = 16 };
    begin(ir, CHECK_SWEEP, SWEEP_WORDS);
    ir_value pieces = ir_div(ir, word(ir, SWEEP_BYTES), PIECE_BYTES);
    IR_FOR (ir, piece, thread_in_grid(ir), pieces, threads_in_grid(ir)) {
        ir_value address =
            ir_add(ir, word(ir, SWEEP_ADDRESS), ir_mul(ir, piece.index, PIECE_BYTES));
        hw_keep_load(ir, ir_load(ir, LLVMVectorType(ir->i32, PIECE_BYTES / 4), address));
    }
    ir_function_end(ir);
}

void checks_emit(struct ir *ir, const struct tt_problem *problem)
{
    check_emit_fill(ir, problem);
    check_emit_reference(ir, problem);
    check_emit_probe(ir, problem);
    check_emit_compare(ir, problem);
    emit_sweep(ir);
}
