/*
 * MFMA and WMMA, written from the layouts in AMD's ISA guides.
 *
 * One rule deals out every matrix. A lane holds part of one line: a row of A, or a column of B or
 * of the sums. Lane l has line l % lines, and belongs to group l / lines. The groups take turns
 * along the line, a run of elements each. Groups that are left over work on further blocks.
 */
#include "kernels/sim/amd/gfx11_adder.h"
#include "kernels/sim/floats.h"
#include "kernels/sim/operation.h"

#include <string.h>

enum { A, B, SUMS, RESULT, MATRICES };
enum { MOST_MODIFIERS = 6, MOST_INPUTS = 64 * 32, MOST_SUMS = 32 * 32 };

/* A row's variant. The 8-bit floats are named by their OCP encodings. */
#define TYPES(a, b, sums) (TT_##a | TT_##b << 8 | TT_##sums << 16)

struct matrix {
    int operand;
    enum tt_dtype dtype;
    int stride;        /* bytes from one of a lane's elements to the next */
    int lines, length; /* of one block */
    int count, run;    /* elements of a lane, and how many of them are neighbours */
    int groups;        /* that share a line */
};

struct product {
    struct sim_thread *lanes;
    const struct target *target;
    struct matrix matrices[MATRICES];
    uint32_t modifiers[MOST_MODIFIERS]; /* the other operands, in order */
    int modifier_count;
    int shared_blocks, broadcast; /* so many neighbouring blocks all use this one's A */
};

/* The flags among WMMA's matrices are narrower than a register. MFMA's come after them. */
static struct product read_operands(struct sim_thread *lanes)
{
    static const int order[] = {RESULT, A, B, SUMS};
    const struct sim_site *site = lanes->site;
    struct product product = {.lanes = lanes, .target = lanes->sim->target, .shared_blocks = 1};
    for (int i = 0, found = 0; i < site->operand_count; i++) {
        if (found < MATRICES && site->bytes[i] >= sizeof(uint32_t))
            product.matrices[order[found++]].operand = i;
        else if (product.modifier_count < MOST_MODIFIERS)
            product.modifiers[product.modifier_count++] = lanes->operands[i].u32;
    }
    for (int matrix = A; matrix <= SUMS; matrix++) {
        enum tt_dtype dtype = site->operation->variant >> 8 * matrix & 0xff;
        if (target_is(product.target, ISA_GFX942) && (dtype == TT_E4M3 || dtype == TT_E5M2))
            dtype = dtype == TT_E4M3 ? TT_E4M3FNUZ : TT_E5M2FNUZ;
        product.matrices[matrix].dtype = dtype;
    }
    return product;
}

static int input_run(const struct target *target, int element_bytes)
{
    if (target_is(target, ISA_GFX1250))
        return 8;
    if (target_is(target, ISA_GFX1200))
        return 8 / element_bytes;
    return 16;
}

static int sums_run(const struct target *target, enum tt_dtype dtype)
{
    if (dtype == TT_F64 || target_is(target, ISA_GFX1100))
        return 1;
    return target_is(target, ISA_CDNA) ? 4 : 8;
}

static void lay_out(struct product *product, int which, int lines, int length, int blocks)
{
    const struct target *target = product->target;
    struct matrix *matrix = &product->matrices[which];
    const bool sums = which == SUMS, gfx11 = target_is(target, ISA_GFX1100);
    matrix->stride = sums && gfx11 ? 4 : tt_dtype_bits(matrix->dtype) / 8;
    matrix->lines = lines;
    matrix->length = length;
    matrix->count = lines * length * (gfx11 && !sums ? 2 : blocks) / target->warp_threads;
    matrix->groups = length / matrix->count;
    matrix->run = MIN(matrix->count,
                      sums ? sums_run(target, matrix->dtype) : input_run(target, matrix->stride));
    const int bytes = product->lanes->site->bytes[matrix->operand];
    if (bytes != matrix->count * matrix->stride)
        sim_fault(product->lanes, "operand %d has %d bytes a lane; on %s it takes %d",
                  matrix->operand, bytes, target->name, matrix->count * matrix->stride);
}

/* Elements lie in the array [block][place along the line][line]. This is a lane's first. */
static int lane_place(const struct matrix *matrix, int lane)
{
    /* All are powers of two, and dividing would take longer than the product. */
    const int group = lane >> __builtin_ctz(matrix->lines), groups = matrix->groups;
    const int along =
        (group >> __builtin_ctz(groups)) * matrix->length + (group & (groups - 1)) * matrix->run;
    return along * matrix->lines + (lane & (matrix->lines - 1));
}

/* How far its others lie from that. */
static int element_place(const struct matrix *matrix, int element)
{
    const int within = element & (matrix->run - 1);
    return ((element - within) * matrix->groups + within) * matrix->lines;
}

/* A double holds every input, and every sum of integers, exactly. */
static double decode(const uint8_t *element, enum tt_dtype dtype, int bytes)
{
    union sim_word word = {};
    memcpy(&word, element, sizeof word); /* operands are followed by spare words */
    if (dtype == TT_BF16)
        return (union sim_word){.u32 = word.u32 << 16}.f32;
    if (dtype == TT_F64)
        return word.f64;
    if (dtype == TT_F32)
        return word.f32;
    if (dtype == TT_S32)
        return word.s32;
    return sim_from_input(bytes == 1 ? (uint8_t)word.u32 : word.u32, dtype);
}

static union sim_word encode(double sum, enum tt_dtype dtype)
{
    switch (dtype) {
    case TT_F64:
        return (union sim_word){.f64 = sum};
    case TT_S32:
        return (union sim_word){.u32 = (uint32_t)(int64_t)sum};
    case TT_F16:
        return (union sim_word){.u32 = sim_to_f16((float)sum)};
    case TT_BF16:
        return (union sim_word){.u32 = sim_to_bf16((float)sum)};
    default:
        return (union sim_word){.f32 = (float)sum};
    }
}

/* On gfx11 the second half of the wave only repeats the inputs. */
static void gather(const struct product *product, int which, double *values)
{
    const struct matrix matrix = product->matrices[which];
    const bool repeated = which != SUMS && target_is(product->target, ISA_GFX1100);
    for (int lane = 0; lane < product->target->warp_threads >> repeated; lane++) {
        const uint8_t *elements = sim_operand(&product->lanes[lane], matrix.operand);
        double *own = values + lane_place(&matrix, lane);
        for (int i = 0; i < matrix.count; i++, elements += matrix.stride)
            own[element_place(&matrix, i)] = decode(elements, matrix.dtype, matrix.stride);
    }
}

static void scatter(const struct product *product, const double *sums)
{
    const struct matrix *matrix = &product->matrices[SUMS];
    for (int lane = 0; lane < product->target->warp_threads; lane++) {
        uint8_t *elements = sim_operand(&product->lanes[lane], product->matrices[RESULT].operand);
        const int first = lane_place(matrix, lane);
        for (int i = 0; i < matrix->count; i++, elements += matrix->stride) {
            const union sim_word word =
                encode(sums[first + element_place(matrix, i)], matrix->dtype);
            memcpy(elements, &word, matrix->stride);
        }
    }
}

typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double))));

/* In squares of 4x4 sums, which stay in the host's registers. */
static void multiply_block(const double *a, const double *b, double *sums, int m, int n, int k)
{
    enum { SIDE = 4, PAIRS = SIDE * SIDE / 2 };
    for (int corner = 0; corner < m * n / SIDE; corner += SIDE) {
        const int row = corner / n * SIDE, column = corner % n;
        pair square[PAIRS] = {};
        for (int step = 0; step < k; step++) {
            const pair *factors = (const pair *)&b[step * n + column];
#pragma GCC unroll 8
            for (int i = 0; i < PAIRS; i++)
                square[i] += a[step * m + row + i / 2] * factors[i % 2];
        }
        for (int i = 0; i < PAIRS; i++)
            ((pair *)&sums[(row + i / 2) * n + column])[i % 2] += square[i];
    }
}

static void multiply(struct product *product)
{
    const int *shape = product->lanes->site->numbers;
    const int m = shape[0], n = shape[1], k = shape[2], blocks = m == 4 ? 16 : 1;
    lay_out(product, A, m, k, blocks);
    lay_out(product, B, n, k, blocks);
    lay_out(product, SUMS, n, m, blocks);
    double a[MOST_INPUTS], b[MOST_INPUTS], sums[MOST_SUMS];
    gather(product, A, a);
    gather(product, B, b);
    gather(product, SUMS, sums);
    if (target_is(product->target, ISA_GFX1100) && product->matrices[SUMS].dtype == TT_F32) {
        gfx11_multiply(a, b, sums);
    } else {
        for (ptrdiff_t block = 0; block < blocks; block++) {
            const ptrdiff_t source = block - block % product->shared_blocks + product->broadcast;
            multiply_block(a + source * m * k, b + block * n * k, sums + block * m * n, m, n, k);
        }
    }
    scatter(product, sums);
}

static void require_plain(const struct product *product, int first_modifier)
{
    for (int i = first_modifier; i < product->modifier_count; i++) {
        if (product->modifiers[i])
            sim_fault(product->lanes, "modifier %d is not 0, which is not simulated", i);
    }
}

static void mfma(struct sim_thread *lanes, union sim_word *)
{
    enum { CBSZ, ABID, BLGP };
    struct product product = read_operands(lanes);
    const uint32_t most = lanes->site->numbers[0] == 4 ? 4 : 0, *modifiers = product.modifiers;
    if (modifiers[CBSZ] > most || modifiers[ABID] >> modifiers[CBSZ])
        sim_fault(lanes, "cannot broadcast with cbsz:%u abid:%u", modifiers[CBSZ], modifiers[ABID]);
    product.shared_blocks = 1 << modifiers[CBSZ];
    product.broadcast = (int)modifiers[ABID];
    require_plain(&product, BLGP);
    multiply(&product);
}

/* Modifiers choose the inputs' types. Scales of constant 0 select the form that has none. */
static void mfma_f8f6f4(struct sim_thread *lanes, union sim_word *)
{
    struct product product = read_operands(lanes);
    for (int input = A; input <= B; input++) {
        if (product.modifiers[input] > 1)
            sim_fault(lanes, "only 8-bit inputs are simulated");
        product.matrices[input].dtype = product.modifiers[input] ? TT_E5M2 : TT_E4M3;
    }
    require_plain(&product, B + 1);
    multiply(&product);
}

/* On gfx11 each half of the wave needs all of A and B. */
static void require_repeated_inputs(const struct product *product)
{
    enum { HALF = 16 };
    const struct sim_thread *lanes = product->lanes;
    for (int input = A; input <= B; input++) {
        const int operand = product->matrices[input].operand;
        for (int lane = 0; lane < HALF; lane++) {
            if (memcmp(sim_operand(&lanes[lane], operand),
                       sim_operand(&lanes[HALF + lane], operand), lanes->site->bytes[operand]) != 0)
                sim_fault(&lanes[HALF + lane], "must hold the same %c as lane %d", 'A' + input,
                          lane);
        }
    }
}

static void wmma(struct sim_thread *lanes, union sim_word *)
{
    struct product product = read_operands(lanes);
    const bool integers = product.matrices[SUMS].dtype == TT_S32;
    for (int input = A; integers && input <= B; input++)
        product.matrices[input].dtype = product.modifiers[input] ? TT_S8 : TT_U8;
    require_plain(&product, integers ? B + 1 : 0);
    if (target_is(product.target, ISA_GFX1100))
        require_repeated_inputs(&product);
    multiply(&product);
}

#define MFMA(name, a, b, sums) {"llvm.amdgcn.mfma." name, mfma, SIM_BY_WARP, TYPES(a, b, sums)}
#define WMMA(name, a, b, sums) \
    {"llvm.amdgcn.wmma." name ".v*", wmma, SIM_BY_WARP, TYPES(a, b, sums)}
#define FP8_PAIRS(ROW, start, sums)                                                   \
    ROW(start ".fp8.fp8", E4M3, E4M3, sums), ROW(start ".fp8.bf8", E4M3, E5M2, sums), \
        ROW(start ".bf8.fp8", E5M2, E4M3, sums), ROW(start ".bf8.bf8", E5M2, E5M2, sums)

const struct sim_operation sim_amd_matrix_operations[] = {
    MFMA("f32.#x#x#f16", F16, F16, F32),
    MFMA("f32.#x#x#.f16", F16, F16, F32),
    MFMA("f32.#x#x#bf16", BF16, BF16, F32),
    MFMA("f32.#x#x#bf16.1k", BF16, BF16, F32),
    MFMA("f32.#x#x#.bf16", BF16, BF16, F32),
    MFMA("f32.#x#x#.xf32", TF32, TF32, F32),
    MFMA("f32.#x#x#f32", F32, F32, F32),
    MFMA("f64.#x#x#f64", F64, F64, F64),
    MFMA("i32.#x#x#i8", S8, S8, S32),
    MFMA("i32.#x#x#.i8", S8, S8, S32),
    FP8_PAIRS(MFMA, "f32.#x#x#", F32),
    {"llvm.amdgcn.mfma.scale.f32.#x#x#.f8f6f4.v8i32.v8i32", mfma_f8f6f4, SIM_BY_WARP,
     TYPES(E4M3, E4M3, F32)},

    WMMA("f32.#x#x#.f16", F16, F16, F32),
    WMMA("f16.#x#x#.f16", F16, F16, F16),
    WMMA("f32.#x#x#.bf16", BF16, BF16, F32),
    WMMA("bf16.#x#x#.bf16", BF16, BF16, BF16),
    WMMA("f32.#x#x#.f32", F32, F32, F32),
    WMMA("i32.#x#x#.iu8", S8, S8, S32),
    FP8_PAIRS(WMMA, "f32.#x#x#", F32),
    FP8_PAIRS(WMMA, "f16.#x#x#", F16),
    {},
};
