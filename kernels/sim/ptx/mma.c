/*
 * mma.sync: one warp's product of fragments in registers.
 *
 * PTX ISA, "Matrix Fragments for mma.m8n8k4" and the sections after it, which all follow one rule.
 * Each quad of lanes holds one line: a row of A or of the sums, or a column of B. A quad's
 * registers of an input lie side by side along K, each with its first element in the low bits. With
 * 16 rows, odd registers of A are 8 rows further down. A lane has two adjacent sums of each row.
 */
#include "kernels/sim/floats.h"
#include "kernels/sim/operation.h"

enum { QUAD = 4, QUADS = SIM_WARP_LANES / QUAD, COLUMNS = 8, MOST_ROWS = 16, MOST_K = 32 };

/* Where an input's registers are among a lane's operands. */
struct input {
    enum tt_dtype dtype;
    int first, count;
    int bands; /* of 8 lines */
};

static int elements_per_register(enum tt_dtype dtype)
{
    return MAX(32 / tt_dtype_bits(dtype), 1);
}

/* Doubles hold every input, and every sum of integers, exactly. */
static void gather(const struct sim_thread *lanes, struct input input,
                   double values[MOST_K][MOST_ROWS])
{
    const int bits = tt_dtype_bits(input.dtype), packed = elements_per_register(input.dtype);
    const uint64_t mask = UINT64_MAX >> (64 - bits);
    for (int i = 0; i < input.count; i++) {
        const int top = i % input.bands * QUADS, left = i / input.bands * QUAD * packed;
        for (int lane = 0; lane < SIM_WARP_LANES; lane++) {
            const union sim_word word = lanes[lane].operands[input.first + i];
            for (int element = 0; element < packed; element++)
                values[left + lane % QUAD * packed + element][top + lane / QUAD] =
                    input.dtype == TT_F64
                        ? word.f64
                        : sim_from_input((uint32_t)(word.u32 >> element * bits & mask),
                                         input.dtype);
        }
    }
}

static union sim_word add_to(union sim_word sum, double term, enum tt_dtype input)
{
    if (input == TT_F64)
        return (union sim_word){.f64 = sum.f64 + term};
    if (tt_dtype_precision(input))
        return (union sim_word){.f32 = (float)(sum.f32 + term)};
    return (union sim_word){.u32 = sum.u32 + (uint32_t)(int64_t)term};
}

/* A lane has one or two registers of B, or four of f64. Only the oldest shapes have 8 rows. */
static void require_shape(const struct sim_thread *lanes, int rows, int depth, enum tt_dtype dtype)
{
    const int step = QUAD * elements_per_register(dtype);
    const bool doubles = dtype == TT_F64;
    const bool exists =
        rows == MOST_ROWS
            ? depth == step || depth == 2 * step || (doubles && depth == 4 * step)
            : rows == QUADS && depth == step && (doubles || !tt_dtype_precision(dtype));
    if (!exists)
        sim_fault(lanes, "%s has no shape m%dn8k%d", tt_dtype_name(dtype), rows, depth);
}

static void multiply(struct sim_thread *lanes, union sim_word *)
{
    const int rows = lanes->site->numbers[0], depth = lanes->site->numbers[1];
    const int types = lanes->site->operation->variant;
    const enum tt_dtype dtype = (enum tt_dtype)(types / TT_DTYPE_COUNT);
    require_shape(lanes, rows, depth, dtype);
    const int bands = rows / QUADS, sums = 2 * bands;
    const int steps = depth / QUAD / elements_per_register(dtype);
    const struct input a = {dtype, sums, steps * bands, bands};
    const struct input b = {(enum tt_dtype)(types % TT_DTYPE_COUNT), a.first + a.count, steps, 1};
    const int old_sums = b.first + b.count;
    sim_require_operands(lanes, old_sums + sums);

    double a_values[MOST_K][MOST_ROWS] = {}, b_values[MOST_K][MOST_ROWS] = {};
    gather(lanes, a, a_values);
    gather(lanes, b, b_values);
    for (int row = 0; row < rows; row++) {
        double terms[COLUMNS] = {};
        for (int k = 0; k < depth; k++) {
#pragma GCC unroll 8
            for (int column = 0; column < COLUMNS; column++)
                terms[column] += a_values[k][row] * b_values[k][column];
        }
        for (int column = 0; column < COLUMNS; column++) {
            union sim_word *operands = lanes[row % QUADS * QUAD + column / 2].operands;
            const int sum = row / QUADS * 2 + column % 2;
            operands[sum] = add_to(operands[old_sums + sum], terms[column], dtype);
        }
    }
}

#define MMA(types, a, b)                                                               \
    {"mma.sync.aligned.m#n8k#.row.col." types " {...}, {...}, {...}, {...}", multiply, \
     SIM_BY_WARP, (a) * TT_DTYPE_COUNT + (b)}

const struct sim_operation sim_ptx_mma_operations[] = {
    MMA("f32.f16.f16.f32", TT_F16, TT_F16),
    MMA("f32.bf16.bf16.f32", TT_BF16, TT_BF16),
    MMA("f32.tf32.tf32.f32", TT_TF32, TT_TF32),
    MMA("f64.f64.f64.f64", TT_F64, TT_F64),
    MMA("f32.e4m3.e4m3.f32", TT_E4M3, TT_E4M3),
    MMA("f32.e4m3.e5m2.f32", TT_E4M3, TT_E5M2),
    MMA("f32.e5m2.e4m3.f32", TT_E5M2, TT_E4M3),
    MMA("f32.e5m2.e5m2.f32", TT_E5M2, TT_E5M2),
    MMA("s32.s8.s8.s32", TT_S8, TT_S8),
    MMA("s32.s8.u8.s32", TT_S8, TT_U8),
    MMA("s32.u8.s8.s32", TT_U8, TT_S8),
    MMA("s32.u8.u8.s32", TT_U8, TT_U8),
    {},
};
