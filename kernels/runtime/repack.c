#include "kernels/runtime/repack.h"

#include "kernels/runtime/integers.h"

enum { WARP_LANES = 32 };

static int element_bytes(const struct tt_problem *problem, enum tt_operand operand)
{
    return tt_dtype_bits(problem->dtype[operand]) / 8;
}

struct tt_problem tt_repacked(const struct tt_recipe *recipe, const struct tt_problem *problem)
{
    struct tt_problem packed = *problem;
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (recipe->repack[input] == TT_REPACK_NONE)
            continue;
        packed.transposed[input] ^= recipe->repack[input] == TT_REPACK_TRANSPOSE;
        packed.ld[input] = tt_round_up(tt_problem_matrix(&packed, input).columns,
                                       TT_LINE_BYTES / element_bytes(problem, input));
    }
    return packed;
}

static uint64_t copy_bytes(const struct tt_recipe *recipe, const struct tt_problem *problem,
                           enum tt_operand input)
{
    if (recipe->repack[input] == TT_REPACK_NONE)
        return 0;
    const struct tt_problem packed = tt_repacked(recipe, problem);
    return tt_matrix_bytes(tt_problem_matrix(&packed, input));
}

uint64_t tt_repacked_address(const struct tt_recipe *recipe, const struct tt_problem *problem,
                             const struct tt_call *call, enum tt_operand input)
{
    if (recipe->repack[input] == TT_REPACK_NONE)
        return call->operands[input];
    return call->workspace + (input == TT_B ? copy_bytes(recipe, problem, TT_A) : 0);
}

uint64_t tt_repack_bytes(const struct tt_recipe *recipe, const struct tt_problem *problem)
{
    return copy_bytes(recipe, problem, TT_A) + copy_bytes(recipe, problem, TT_B);
}

static int64_t warps_for(enum tt_repack how, struct tt_matrix copy)
{
    const int64_t rows = copy.batch * copy.rows,
                  row_bytes = copy.columns * tt_dtype_bits(copy.dtype) / 8;
    if (how == TT_REPACK_TRANSPOSE)
        return tt_ceil_div(rows, WARP_LANES) * tt_ceil_div(row_bytes, TT_REPACK_PIECE_BYTES);
    return rows * tt_ceil_div(row_bytes, TT_REPACK_STRETCH_BYTES);
}

struct tt_launch tt_repack_bind(const struct tt_recipe *recipe, const struct tt_problem *problem,
                                const struct tt_call *call)
{
    const struct tt_problem packed = tt_repacked(recipe, problem);
    struct tt_launch launch = {.threads = TT_REPACK_THREADS,
                               .overlaps = recipe->overlaps,
                               .word_count = 2 * TT_REPACK_WORDS};
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (recipe->repack[input] == TT_REPACK_NONE)
            continue;
        const struct tt_matrix copy = tt_problem_matrix(&packed, input);
        uint64_t *words = &launch.words[input == TT_A ? 0 : TT_REPACK_WORDS];
        words[TT_REPACK_FROM] = call->operands[input];
        words[TT_REPACK_TO] = tt_repacked_address(recipe, problem, call, input);
        words[TT_REPACK_ROWS] = copy.rows;
        words[TT_REPACK_BATCH] = copy.batch;
        words[TT_REPACK_COLUMNS] = copy.columns;
        words[TT_REPACK_FROM_LD] = problem->ld[input];
        words[TT_REPACK_TO_LD] = copy.ld;
        const int ctas =
            tt_looping_ctas(warps_for(recipe->repack[input], copy), TT_REPACK_THREADS / WARP_LANES);
        if (ctas > launch.ctas)
            launch.ctas = ctas;
    }
    return launch;
}
