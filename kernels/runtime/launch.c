#include "kernels/runtime/launch.h"

#include "kernels/runtime/integers.h"
#include "kernels/runtime/repack.h"

#include <string.h>

static int piece_elements(const struct tt_problem *problem, enum tt_operand operand)
{
    return TT_TMA_ALIGNMENT * 8 / tt_dtype_bits(problem->dtype[operand]);
}

bool tt_rows_are_aligned(const struct tt_problem *problem, enum tt_operand operand)
{
    return problem->ld[operand] % piece_elements(problem, operand) == 0;
}

int64_t tt_whole_columns(const struct tt_problem *problem)
{
    return tt_rows_are_aligned(problem, TT_C)
               ? problem->n - problem->n % piece_elements(problem, TT_C)
               : 0;
}

struct tt_launch tt_recipe_bind(const struct tt_recipe *recipe, const struct tt_problem *problem,
                                const struct tt_call *call, int resident_clusters)
{
    int64_t clusters = problem->batch * tt_ceil_div(problem->m, recipe->tile_m) *
                       tt_ceil_div(problem->n, recipe->tile_n);
    if (recipe->persistent && clusters > resident_clusters)
        clusters = resident_clusters;

    struct tt_launch launch = {
        .ctas = (int)(clusters * recipe->cluster),
        .threads = recipe->threads,
        .shared_bytes = recipe->shared_bytes,
        .cluster = recipe->cluster,
        .overlaps = true,
        .map_count = recipe->map_count,
        .word_count = TT_PRODUCT_WORDS,
        .words = {[TT_WORD_C] = call->operands[TT_C],
                  [TT_WORD_M] = (uint64_t)problem->m,
                  [TT_WORD_BATCH] = (uint64_t)problem->batch},
    };
    memcpy(&launch.words[TT_WORD_ALPHA], &call->alpha, sizeof call->alpha);
    memcpy(&launch.words[TT_WORD_BETA], &call->beta, sizeof call->beta);
    memcpy(&launch.words[TT_WORD_ARRAYS], call->arrays, sizeof call->arrays);
    const struct tt_problem packed = tt_repacked(problem);
    for (int operand = 0; operand < recipe->map_count; operand++) {
        launch.maps[operand] = (struct tt_tensor_map){
            .address = tt_repacked_address(problem, call, (enum tt_operand)operand),
            .matrix = tt_problem_matrix(&packed, (enum tt_operand)operand),
            .box = recipe->boxes[operand],
        };
    }
    if (!packed.transposed[TT_A] && launch.maps[TT_A].box.rows > problem->m)
        launch.maps[TT_A].box.rows = (int)problem->m;
    launch.maps[TT_C].matrix.columns = tt_whole_columns(problem);
    return launch;
}
