#include "kernels/runtime/problem.h"

#include <stdckdint.h>
#include <string.h>

struct tt_problem tt_problem_dense(int64_t m, int64_t n, int64_t k, enum tt_dtype dtype,
                                   const char *layout)
{
    struct tt_problem problem = {
        .m = m,
        .n = n,
        .k = k,
        .batch = 1,
        .dtype = {dtype, dtype, tt_dtype_default_output(dtype)},
        .accumulator = tt_dtype_default_accumulator(dtype),
        .transposed = {layout[0] == 't', layout[1] == 't'},
    };
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++)
        problem.ld[operand] = tt_problem_matrix(&problem, operand).columns;
    return problem;
}

bool tt_problem_equal(const struct tt_problem *a, const struct tt_problem *b)
{
    return a->m == b->m && a->n == b->n && a->k == b->k && a->batch == b->batch &&
           memcmp(a->ld, b->ld, sizeof a->ld) == 0 &&
           memcmp(a->dtype, b->dtype, sizeof a->dtype) == 0 && a->accumulator == b->accumulator &&
           memcmp(a->transposed, b->transposed, sizeof a->transposed) == 0 &&
           a->epilogue == b->epilogue && a->batch_invariant == b->batch_invariant;
}

const char *tt_problem_layout(const struct tt_problem *problem)
{
    static const char *const names[2][2] = {{"nn", "nt"}, {"tn", "tt"}};
    return names[problem->transposed[TT_A]][problem->transposed[TT_B]];
}

struct tt_matrix tt_problem_matrix(const struct tt_problem *problem, enum tt_operand operand)
{
    const int64_t rows = operand == TT_B ? problem->k : problem->m;
    const int64_t columns = operand == TT_A ? problem->k : problem->n;
    const bool transposed = operand != TT_C && problem->transposed[operand];
    return (struct tt_matrix){
        .rows = transposed ? columns : rows,
        .columns = transposed ? rows : columns,
        .ld = problem->ld[operand],
        .dtype = problem->dtype[operand],
        .batch = problem->batch,
    };
}

struct tt_matrix tt_problem_array(const struct tt_problem *problem, enum tt_array array)
{
    const struct {
        uint32_t step;
        int64_t length;
    } arrays[TT_ARRAY_COUNT] = {
        [TT_ARRAY_SCALE_A] = {TT_SCALE, 1},
        [TT_ARRAY_SCALE_B] = {TT_SCALE, 1},
        [TT_ARRAY_ROW_SCALE] = {TT_ROW_SCALE, problem->m},
        [TT_ARRAY_COLUMN_SCALE] = {TT_COLUMN_SCALE, problem->n},
        [TT_ARRAY_BIAS] = {TT_BIAS, problem->n},
        [TT_ARRAY_OUT_SCALE] = {TT_OUT_SCALE, 1},
    };
    const int64_t length = problem->epilogue & arrays[array].step ? arrays[array].length : 0;
    const enum tt_dtype dtype = array == TT_ARRAY_BIAS ? problem->dtype[TT_C] : TT_F32;
    return (struct tt_matrix){
        .rows = 1, .columns = length, .ld = length, .dtype = dtype, .batch = 1};
}

bool tt_problem_k_major(const struct tt_problem *problem, enum tt_operand operand)
{
    return problem->transposed[operand] == (operand == TT_B);
}

double tt_problem_flops(const struct tt_problem *problem)
{
    return 2.0 * (double)problem->batch * (double)problem->m * (double)problem->n *
           (double)problem->k;
}

double tt_problem_bytes(const struct tt_problem *problem)
{
    double bits = 0;
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        const struct tt_matrix matrix = tt_problem_matrix(problem, operand);
        const int passes = operand == TT_C && problem->epilogue & TT_BETA ? 2 : 1;
        bits += passes * (double)matrix.rows * (double)matrix.columns * tt_dtype_bits(matrix.dtype);
    }
    return (double)problem->batch * bits / 8;
}

uint64_t tt_matrix_bytes(struct tt_matrix matrix)
{
    const uint64_t row_bytes =
        ((uint64_t)matrix.ld * (uint64_t)tt_dtype_bits(matrix.dtype) + 7) / 8;
    uint64_t bytes = 0;
    return ckd_mul(&bytes, (uint64_t)(matrix.rows * matrix.batch), row_bytes) ? UINT64_MAX : bytes;
}
