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

const char *tt_pass_name(enum tt_pass pass)
{
    static const char *const names[] = {"tiletune_repack", "tiletune_product", "tiletune_reduce"};
    return names[pass];
}

bool tt_recipe_runs(const struct tt_recipe *recipe, enum tt_pass pass)
{
    if (pass == TT_PASS_REPACK)
        return recipe->repack[TT_A] != TT_REPACK_NONE || recipe->repack[TT_B] != TT_REPACK_NONE;
    return pass == TT_PASS_PRODUCT || recipe->parts > 1;
}

struct tt_matrix tt_partial_sums(const struct tt_problem *problem)
{
    struct tt_matrix sums = tt_problem_matrix(problem, TT_C);
    sums.ld = sums.columns = tt_round_up(problem->n, TT_REDUCE_RUN);
    sums.dtype = problem->accumulator;
    return sums;
}

/* The copies come first, and the partial sums after them. */
uint64_t tt_workspace_bytes(const struct tt_recipe *recipe, const struct tt_problem *problem)
{
    const int parts = tt_recipe_runs(recipe, TT_PASS_REDUCE) ? recipe->parts : 0;
    return tt_repack_bytes(recipe, problem) + parts * tt_matrix_bytes(tt_partial_sums(problem));
}

static uint64_t scalar_word(const struct tt_problem *problem, double value)
{
    const float narrow = (float)value;
    uint64_t word = 0;
    if (problem->accumulator == TT_F64)
        memcpy(&word, &value, sizeof value);
    else
        memcpy(&word, &narrow, sizeof narrow);
    return word;
}

static struct tt_launch bind_words(const struct tt_recipe *recipe, const struct tt_problem *problem,
                                   const struct tt_call *call)
{
    struct tt_launch launch = {
        .overlaps = recipe->overlaps,
        .word_count = TT_PRODUCT_WORDS,
        .words = {[TT_WORD_A] = tt_repacked_address(recipe, problem, call, TT_A),
                  [TT_WORD_B] = tt_repacked_address(recipe, problem, call, TT_B),
                  [TT_WORD_C] = call->operands[TT_C],
                  [TT_WORD_PARTS] = call->workspace + tt_repack_bytes(recipe, problem),
                  [TT_WORD_M] = (uint64_t)problem->m,
                  [TT_WORD_BATCH] = (uint64_t)problem->batch,
                  [TT_WORD_ALPHA] = scalar_word(problem, call->alpha),
                  [TT_WORD_BETA] = scalar_word(problem, call->beta)},
    };
    memcpy(&launch.words[TT_WORD_ARRAYS], call->arrays, sizeof call->arrays);
    return launch;
}

static void bind_maps(struct tt_launch *launch, const struct tt_recipe *recipe,
                      const struct tt_problem *problem)
{
    const struct tt_problem packed = tt_repacked(recipe, problem);
    launch->map_count = recipe->map_count;
    for (int operand = 0; operand < recipe->map_count; operand++) {
        launch->maps[operand] = (struct tt_tensor_map){
            .address = launch->words[TT_WORD_A + operand],
            .matrix = tt_problem_matrix(&packed, (enum tt_operand)operand),
            .box = recipe->boxes[operand],
        };
    }
    if (!packed.transposed[TT_A] && launch->maps[TT_A].box.rows > problem->m)
        launch->maps[TT_A].box.rows = (int)problem->m;
    launch->maps[TT_C].matrix.columns = tt_whole_columns(problem);
}

struct tt_launch tt_recipe_bind(const struct tt_recipe *recipe, enum tt_pass pass,
                                const struct tt_problem *problem, const struct tt_call *call,
                                int resident_clusters)
{
    if (pass == TT_PASS_REPACK)
        return tt_repack_bind(recipe, problem, call);
    struct tt_launch launch = bind_words(recipe, problem, call);
    if (pass == TT_PASS_REDUCE) {
        const int64_t runs = problem->batch * problem->m * tt_ceil_div(problem->n, TT_REDUCE_RUN);
        launch.threads = TT_REDUCE_THREADS;
        launch.ctas = tt_looping_ctas(runs, TT_REDUCE_THREADS);
        return launch;
    }
    int64_t clusters = problem->batch * tt_ceil_div(problem->m, recipe->tile_m) *
                       tt_ceil_div(problem->n, recipe->tile_n);
    if (recipe->persistent && clusters > resident_clusters)
        clusters = resident_clusters;
    launch.ctas = (int)(clusters * recipe->cluster * (recipe->parts > 1 ? recipe->parts : 1));
    launch.threads = recipe->threads;
    launch.shared_bytes = recipe->shared_bytes;
    launch.cluster = recipe->cluster;
    bind_maps(&launch, recipe, problem);
    return launch;
}

int tt_looping_ctas(int64_t tasks, int tasks_per_cta)
{
    const int64_t ctas = tt_ceil_div(tasks, tasks_per_cta), most = 1 << 20;
    return (int)(ctas < most ? ctas : most);
}
