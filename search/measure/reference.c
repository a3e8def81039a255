#include "search/measure/reference.h"

#include "kernels/runtime/integers.h"

#include <inttypes.h>
#include <math.h>

/* Elements from one of an input's rows or columns to the next; and likewise for K and the batch. */
struct strides {
    uint64_t outer, k, batch;
};

static struct strides strides_of(const struct tt_problem *problem, enum tt_operand operand)
{
    const uint64_t ld = problem->ld[operand], all = ld * tt_problem_matrix(problem, operand).rows;
    return tt_problem_k_major(problem, operand) ? (struct strides){ld, 1, all}
                                                : (struct strides){1, ld, all};
}

static size_t sum_bytes(const struct tt_problem *problem)
{
    return tt_dtype_bits(problem->accumulator) / 8;
}

static void launch(const struct rig *rig, enum check_kernel kernel, uint64_t threads,
                   const uint64_t inputs[2], uint64_t output)
{
    const struct tt_problem *problem = &rig->problem;
    uint64_t words[REFERENCE_WORDS] = {
        [REFERENCE_M] = problem->m,         [REFERENCE_N] = problem->n,  [REFERENCE_K] = problem->k,
        [REFERENCE_BATCH] = problem->batch, [REFERENCE_OUTPUT] = output,
    };
    for (enum tt_operand operand = TT_A; operand <= TT_B; operand++) {
        uint64_t *input = &words[operand == TT_A ? REFERENCE_A : REFERENCE_B];
        input[INPUT_ADDRESS] = inputs[operand];
        input[INPUT_STRIDE] = strides_of(problem, operand).outer;
        input[INPUT_K_STRIDE] = strides_of(problem, operand).k;
        input[INPUT_BATCH_STRIDE] = strides_of(problem, operand).batch;
    }
    rig_check(rig, kernel, threads, words, REFERENCE_WORDS);
}

void reference_fill_probe(const struct rig *rig, const uint64_t inputs[2])
{
    const struct tt_problem *problem = &rig->problem;
    launch(rig, CHECK_PROBE, problem->batch * MAX(problem->m, problem->n) * problem->k, inputs, 0);
}

static void compute(const struct rig *rig, const uint64_t inputs[2], uint64_t output)
{
    const struct tt_problem *problem = &rig->problem;
    const int64_t tiles = problem->batch * tt_ceil_div(problem->m, REFERENCE_TILE) *
                          tt_ceil_div(problem->n, REFERENCE_TILE);
    launch(rig, CHECK_REFERENCE, tiles * CHECK_THREADS, inputs, output);
}

/* The `index`th of some finite elements. A float is a sign, an exponent and a significand. */
static double decode(const uint8_t *elements, int64_t index, enum tt_dtype dtype)
{
    const int width = tt_dtype_bits(dtype);
    uint64_t bits = 0;
    memcpy(&bits, elements + index * width / 8, width / 8);
    const bool negative = dtype != TT_U8 && bits >> (width - 1);
    if (!tt_dtype_precision(dtype))
        return (double)bits - (negative ? ldexp(1, width) : 0);
    const int fraction_bits = tt_dtype_precision(dtype == TT_TF32 ? TT_F32 : dtype) - 1;
    const int bias = (1 << (width - 2 - fraction_bits)) - 1;
    const int exponent = (int)(bits >> fraction_bits) & (2 * bias + 1);
    const uint64_t hidden_bit = UINT64_C(1) << fraction_bits;
    const double significand = (double)(bits % hidden_bit + (exponent ? hidden_bit : 0));
    return ldexp(negative ? -significand : significand,
                 MAX(exponent, 1) - bias - tt_dtype_is_fnuz(dtype) - fraction_bits);
}

/* One output, from the inputs as they lie on the device. `at` is its row, column and matrix. */
static double dot_on_cpu(const struct rig *rig, const uint64_t inputs[2], const int64_t at[3])
{
    enum { AT_ONCE = 8192 };
    const struct tt_problem *problem = &rig->problem;
    uint8_t values[2][AT_ONCE * sizeof(double)] = {};
    const size_t size = tt_dtype_bits(problem->dtype[TT_A]) / 8;
    double sum = 0;
    for (int64_t k = 0; k < problem->k; k += AT_ONCE) {
        const int64_t count = MIN(AT_ONCE, problem->k - k);
        for (enum tt_operand operand = TT_A; operand <= TT_B; operand++) {
            const struct strides strides = strides_of(problem, operand);
            const uint64_t first =
                at[2] * strides.batch + at[operand] * strides.outer + k * strides.k;
            rig->device->ops->read(rig->device, values[operand], inputs[operand] + first * size,
                                   size, strides.k * size, count);
        }
        for (int64_t i = 0; i < count; i++)
            sum += decode(values[TT_A], i, problem->dtype[TT_A]) *
                   decode(values[TT_B], i, problem->dtype[TT_B]);
    }
    return sum;
}

/* Checks the first output, the last, and a few between. */
static bool spot_check(const struct rig *rig, enum check_data data, const uint64_t inputs[2],
                       uint64_t output, struct tt_error *error)
{
    static const double places[][3] = {{0, 0, 0}, {1, 1, 1}, {0.3, 0.9, 0.6}, {0.8, 0.4, 0.2}};
    const struct tt_problem *problem = &rig->problem;
    const bool integers = problem->accumulator == TT_S32;
    /* Outputs are about sqrt(K), and each addition may round. */
    const double tolerance =
        data == CHECK_EXACT || integers
            ? 0
            : ldexp(8 * (double)(problem->k + 16), -tt_dtype_precision(problem->accumulator));
    const size_t size = sum_bytes(problem);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const int64_t at[] = {(int64_t)(places[i][0] * (double)(problem->m - 1)),
                              (int64_t)(places[i][1] * (double)(problem->n - 1)),
                              (int64_t)(places[i][2] * (double)(problem->batch - 1))};
        double expected = dot_on_cpu(rig, inputs, at);
        if (integers)
            expected = (int32_t)(int64_t)expected; /* sums wrap around */
        uint8_t sum[sizeof(double)] = {};
        const int64_t index = (at[2] * problem->m + at[0]) * problem->n + at[1];
        rig->device->ops->read(rig->device, sum, output + index * size, 1, 1, size);
        const double found = decode(sum, 0, problem->accumulator);
        if (!device_finish(rig->device, error))
            return false;
        if (!(fabs(found - expected) <= tolerance))
            return tt_fail(error, TT_ENVIRONMENT,
                           "the GPU's reference has %g at C[%" PRId64 ",%" PRId64
                           "] where the CPU has %g; the GPU may be faulty",
                           found, at[0], at[1], expected);
    }
    return true;
}

/* The one that was used longest ago, of all or of those that hold memory. */
static struct reference *oldest_of(struct references *references, bool with_memory)
{
    struct reference *oldest = nullptr;
    for (struct reference *each = references->kept; each < references->kept + REFERENCES_KEPT;
         each++) {
        if ((each->buffer.bytes || !with_memory) && (!oldest || each->last_use < oldest->last_use))
            oldest = each;
    }
    return oldest;
}

static uint64_t bytes_besides(const struct references *references, const struct reference *one)
{
    uint64_t bytes = 0;
    for (int i = 0; i < REFERENCES_KEPT; i++)
        bytes += references->kept[i].buffer.bytes;
    return bytes - one->buffer.bytes;
}

/* Without a limit on the total, every buffer would in time grow to the largest problem's size. */
static struct reference *make_room(struct references *references, struct device *device,
                                   uint64_t bytes)
{
    const uint64_t most = MAX(UINT64_C(1) << 30, CHECK_DATA_COUNT * bytes);
    struct reference *room = oldest_of(references, false);
    room->last_use = 0;
    while (bytes_besides(references, room) + MAX(room->buffer.bytes, bytes) > most) {
        struct reference *victim = oldest_of(references, true);
        buffer_release(device, &victim->buffer);
        victim->last_use = 0;
    }
    return room;
}

uint64_t references_get(struct references *references, const struct rig *rig, enum check_data data,
                        const uint64_t inputs[2], struct tt_error *error)
{
    const struct tt_problem *problem = &rig->problem;
    for (struct reference *each = references->kept; each < references->kept + REFERENCES_KEPT;
         each++) {
        if (each->last_use && each->data == data && tt_problem_equal(&each->problem, problem)) {
            each->last_use = ++references->uses;
            return each->buffer.address;
        }
    }
    const uint64_t bytes = problem->batch * problem->m * problem->n * sum_bytes(problem);
    struct reference *room = make_room(references, rig->device, bytes);
    if (!buffer_reserve(rig->device, &room->buffer, bytes, error))
        return 0;
    compute(rig, inputs, room->buffer.address);
    if (!spot_check(rig, data, inputs, room->buffer.address, error))
        return 0;
    *room = (struct reference){*problem, data, ++references->uses, room->buffer};
    return room->buffer.address;
}

void references_release(struct references *references, struct device *device)
{
    for (int i = 0; i < REFERENCES_KEPT; i++) {
        buffer_release(device, &references->kept[i].buffer);
        references->kept[i].last_use = 0;
    }
}
