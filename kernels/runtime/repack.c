#include "kernels/runtime/repack.h"

#include "kernels/runtime/integers.h"

enum { LINE_BYTES = 128, WARP_LANES = 32, MOST_CTAS = 1 << 20 };

static int element_bytes(const struct tt_problem *problem, enum tt_operand operand)
{
    return tt_dtype_bits(problem->dtype[operand]) / 8;
}

static bool must_transpose(const struct tt_problem *problem, enum tt_operand input)
{
    return element_bytes(problem, input) != 2 && !tt_problem_k_major(problem, input);
}

bool tt_repack_is_needed(const struct tt_problem *problem, enum tt_operand input)
{
    return must_transpose(problem, input) || !tt_rows_are_aligned(problem, input);
}

struct tt_problem tt_repacked(const struct tt_problem *problem)
{
    struct tt_problem packed = *problem;
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (!tt_repack_is_needed(problem, input))
            continue;
        packed.transposed[input] ^= must_transpose(problem, input);
        packed.ld[input] = tt_round_up(tt_problem_matrix(&packed, input).columns,
                                       LINE_BYTES / element_bytes(problem, input));
    }
    return packed;
}

static uint64_t copy_bytes(const struct tt_problem *problem, enum tt_operand input)
{
    const struct tt_problem packed = tt_repacked(problem);
    return tt_repack_is_needed(problem, input) ? tt_matrix_bytes(tt_problem_matrix(&packed, input))
                                               : 0;
}

uint64_t tt_repacked_address(const struct tt_problem *problem, const struct tt_call *call,
                             enum tt_operand operand)
{
    if (operand == TT_C || !tt_repack_is_needed(problem, operand))
        return call->operands[operand];
    return call->workspace + (operand == TT_B ? copy_bytes(problem, TT_A) : 0);
}

uint64_t tt_workspace_bytes(const struct tt_problem *problem)
{
    return copy_bytes(problem, TT_A) + copy_bytes(problem, TT_B);
}

static int64_t warps_for(const struct tt_problem *problem, enum tt_operand input,
                         struct tt_matrix copy)
{
    const int64_t rows = copy.batch * copy.rows,
                  row_bytes = copy.columns * element_bytes(problem, input);
    if (must_transpose(problem, input))
        return tt_ceil_div(rows, WARP_LANES) * tt_ceil_div(row_bytes, TT_REPACK_PIECE_BYTES);
    return rows * tt_ceil_div(row_bytes, TT_REPACK_STRETCH_BYTES);
}

struct tt_launch tt_repack_bind(const struct tt_problem *problem, const struct tt_call *call)
{
    const struct tt_problem packed = tt_repacked(problem);
    struct tt_launch launch = {
        .threads = TT_REPACK_THREADS, .overlaps = true, .word_count = 2 * TT_REPACK_WORDS};
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (!tt_repack_is_needed(problem, input))
            continue;
        const struct tt_matrix copy = tt_problem_matrix(&packed, input);
        uint64_t *words = &launch.words[input == TT_A ? 0 : TT_REPACK_WORDS];
        words[TT_REPACK_FROM] = call->operands[input];
        words[TT_REPACK_TO] = tt_repacked_address(problem, call, input);
        words[TT_REPACK_ROWS] = copy.rows;
        words[TT_REPACK_BATCH] = copy.batch;
        words[TT_REPACK_COLUMNS] = copy.columns;
        words[TT_REPACK_FROM_LD] = problem->ld[input];
        words[TT_REPACK_TO_LD] = copy.ld;
        const int64_t ctas =
            tt_ceil_div(warps_for(problem, input, copy), TT_REPACK_THREADS / WARP_LANES);
        if (ctas > launch.ctas)
            launch.ctas = (int)(ctas < MOST_CTAS ? ctas : MOST_CTAS);
    }
    return launch;
}
