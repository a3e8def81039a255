#include "search/measure/verify.h"

#include "kernels/plan/invariance.h"
#include "kernels/runtime/integers.h"

#include <inttypes.h>
#include <math.h>

/* How much worse than one rounding of the exact result a kernel's RMS error may be. */
constexpr double error_allowance = 1.2;

enum {
    WORKSPACE = TT_OPERAND_COUNT,
    ARRAYS,
    REGIONS,
    LEAST_GUARD_BYTES = 16 << 10,
    MOST_GUARD_BYTES = 4 << 20,
    LATE_NANOSECONDS = 100000,
};

/* One run of one entrant. Its operands and workspace lie between guard bands, all in one poisoned
 * buffer. */
struct check {
    struct verifier *verifier;
    const struct rig *rig;
    const struct runner *runner;
    uint64_t addresses[REGIONS], sizes[REGIONS];
    uint64_t guard_bytes, total_bytes;
    uint64_t reference;
};

/* A guard is long enough to catch a row too many. */
static bool lay_out(struct check *check, struct tt_error *error)
{
    const struct rig *rig = check->rig;
    struct verifier *verifier = check->verifier;
    const int64_t row_bytes = rig->problem.ld[TT_C] * tt_dtype_bits(rig->problem.dtype[TT_C]) / 8;
    check->guard_bytes =
        tt_round_up(CLAMP(row_bytes, LEAST_GUARD_BYTES, MOST_GUARD_BYTES), RIG_ALIGNMENT);
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++)
        check->sizes[operand] = tt_matrix_bytes(tt_problem_matrix(&rig->problem, operand));
    const bool vendor = check->runner->entrant.vendor_candidate != ENTRANT_OURS;
    check->sizes[WORKSPACE] =
        vendor ? VENDOR_WORKSPACE_BYTES
               : tt_workspace_bytes(&check->runner->entrant.recipe, &rig->problem);
    check->sizes[ARRAYS] = rig_arrays_bytes(rig);
    check->total_bytes = check->guard_bytes;
    for (int region = 0; region < REGIONS; region++) {
        check->addresses[region] = check->total_bytes;
        check->total_bytes +=
            tt_round_up((int64_t)check->sizes[region], RIG_ALIGNMENT) + check->guard_bytes;
    }
    if (!buffer_reserve(rig->device, &verifier->operands, check->total_bytes, error) ||
        !buffer_reserve(rig->device, &verifier->tallies, CHECK_TALLIES * sizeof(struct check_tally),
                        error))
        return false;
    for (int region = 0; region < REGIONS; region++)
        check->addresses[region] += verifier->operands.address;
    return true;
}

static void poison(const struct check *check)
{
    struct device *device = check->rig->device;
    device->ops->set(device, check->verifier->operands.address, CHECK_POISON, check->total_bytes);
}

static struct tt_call call_of(const struct check *check)
{
    struct tt_call call = rig_epilogue_call(check->rig, check->addresses[ARRAYS]);
    memcpy(call.operands, check->addresses, sizeof call.operands);
    call.workspace = check->addresses[WORKSPACE];
    return call;
}

/* Fills what the product reads, from the operand `first` on. */
static void fill(const struct check *check, enum tt_operand first, enum check_data data,
                 uint64_t delay_ns)
{
    const struct rig *rig = check->rig;
    const struct tt_problem *problem = &rig->problem;
    const struct tt_call call = call_of(check);
    uint64_t words[FILL_WORDS] = {[FILL_DATA] = data, [FILL_DELAY] = delay_ns}, threads = 0;
    for (enum tt_operand operand = first; operand <= (problem->epilogue & TT_BETA ? TT_C : TT_B);
         operand++) {
        const struct tt_matrix matrix = tt_problem_matrix(problem, operand);
        rig_matrix_words(&words[FILL_A + operand * MATRIX_WORDS], call.operands[operand], matrix);
        threads += matrix.batch * matrix.rows * matrix.columns;
    }
    for (enum tt_array array = 0; array < TT_ARRAY_COUNT; array++) {
        words[FILL_ARRAYS + array] = call.arrays[array];
        words[FILL_LENGTHS + array] = tt_problem_array(problem, array).columns;
    }
    /* A late fill leaves most multiprocessors empty, so that the entrant can start beside it. */
    if (delay_ns)
        threads = MIN(threads, (uint64_t)rig->device->info.gpu.multiprocessors / 2 * CHECK_THREADS);
    rig_check(rig, CHECK_FILL, threads, words, FILL_WORDS);
}

/* Leaves the inputs filled, and the reference known. Nothing that fails here is the entrant's
 * fault. */
static bool prepare(struct check *check, enum check_data data, struct tt_error *error)
{
    poison(check);
    fill(check, TT_A, data, 0);
    check->reference =
        references_get(&check->verifier->references, check->rig, data, check->addresses, error);
    if (check->reference && device_finish(check->rig->device, error))
        return true;
    if (error->status == TT_KERNEL)
        error->status = TT_ENVIRONMENT;
    return false;
}

static void launch(const struct check *check)
{
    const struct tt_call call = call_of(check);
    rig_launch(check->rig, check->runner, &call);
}

/* The inputs are as the last run left them, so a kernel that writes to them gives other bits. */
static void launch_again(const struct check *check)
{
    struct device *device = check->rig->device;
    device->ops->set(device, check->addresses[TT_C], CHECK_POISON, check->sizes[TT_C]);
    fill(check, TT_C, CHECK_RANDOM, 0);
    launch(check);
}

/* A graph keeps the two launches together, however the host is scheduled. */
static void launch_behind_late_fill(const struct check *check)
{
    struct device *device = check->rig->device;
    poison(check);
    device->ops->begin_graph(device);
    fill(check, TT_A, CHECK_RANDOM, LATE_NANOSECONDS);
    launch(check);
    struct device_graph *graph = device->ops->end_graph(device);
    device->ops->replay(device, graph);
    device->ops->wait(device);
    device->ops->free_graph(device, graph);
}

/* Each row gets the same inputs, down to its scale and its old outputs. */
static void launch_on_probe(const struct check *check)
{
    enum { MODEST_FLOAT = 0x3f }; /* in every byte, for any type */
    const struct tt_problem *problem = &check->rig->problem;
    struct device *device = check->rig->device;
    const struct tt_call call = call_of(check);
    reference_fill_probe(check->rig, check->addresses);
    device->ops->set(device, call.operands[TT_C], MODEST_FLOAT, check->sizes[TT_C]);
    if (problem->epilogue & TT_ROW_SCALE)
        device->ops->set(device, call.arrays[TT_ARRAY_ROW_SCALE], MODEST_FLOAT,
                         tt_matrix_bytes(tt_problem_array(problem, TT_ARRAY_ROW_SCALE)));
    launch(check);
}

static uint64_t count_trampled_guard_bytes(const struct check *check)
{
    struct device *device = check->rig->device;
    g_autofree uint8_t *bytes = g_malloc0(check->guard_bytes + RIG_ALIGNMENT);
    uint64_t trampled = 0, start = check->verifier->operands.address;
    for (int guard = 0; guard <= REGIONS; guard++) {
        const bool last = guard == REGIONS;
        const uint64_t end =
            last ? check->verifier->operands.address + check->total_bytes : check->addresses[guard];
        device->ops->read(device, bytes, start, 1, 1, end - start);
        for (uint64_t i = 0; i < end - start; i++)
            trampled += bytes[i] != CHECK_POISON;
        if (!last)
            start = end + check->sizes[guard];
    }
    return trampled;
}

static struct check_tally compare(const struct check *check)
{
    const struct rig *rig = check->rig;
    struct device *device = rig->device;
    struct check_tally tallies[CHECK_TALLIES] = {}, sum = {};
    uint64_t words[COMPARE_WORDS] = {[COMPARE_REFERENCE] = check->reference,
                                     [COMPARE_TALLIES] = check->verifier->tallies.address,
                                     [COMPARE_STEPS] = rig->problem.epilogue,
                                     [COMPARE_M] = rig->problem.m};
    rig_matrix_words(&words[COMPARE_C], check->addresses[TT_C],
                     tt_problem_matrix(&rig->problem, TT_C));
    device->ops->set(device, words[COMPARE_TALLIES], 0, sizeof tallies);
    /* Each thread ends with atomics, so it gets many outputs. */
    rig_check(rig, CHECK_COMPARE, words[COMPARE_C + MATRIX_ROWS] * rig->problem.ld[TT_C] / 32,
              words, COMPARE_WORDS);
    device->ops->read(device, tallies, words[COMPARE_TALLIES], 1, 1, sizeof tallies);
    for (int i = 0; i < CHECK_TALLIES; i++) {
        sum.different += tallies[i].different;
        sum.trampled += tallies[i].trampled;
        sum.digest += tallies[i].digest;
        sum.row_digest += tallies[i].row_digest;
        sum.error += tallies[i].error;
        sum.rounding += tallies[i].rounding;
        sum.energy += tallies[i].energy;
    }
    sum.trampled = sum.trampled * tt_dtype_bits(rig->problem.dtype[TT_C]) / 8 +
                   count_trampled_guard_bytes(check);
    return sum;
}

/* Runs the entrant under the watch. In the result, `trampled` counts bytes, guards included. */
static bool run(const struct check *check, void (*start)(const struct check *),
                struct check_tally *found, struct tt_error *error)
{
    const struct rig *rig = check->rig;
    rig_start_watch(rig, 1);
    start(check);
    const bool finished = device_finish(rig->device, error);
    rig_stop_watch();
    *found = compare(check);
    return finished && device_finish(rig->device, error);
}

[[gnu::format(printf, 3, 4)]]
static void condemn(struct verdict *verdict, enum outcome outcome, const char *format, ...)
{
    if (verdict->outcome != OUTCOME_OK)
        return;
    va_list args;
    va_start(args, format);
    verdict->outcome = outcome;
    g_vsnprintf(verdict->reason, sizeof verdict->reason, format, args);
    va_end(args);
}

static void judge_bounds(struct verdict *verdict, const struct check_tally *found)
{
    if (found->trampled)
        condemn(verdict, OUTCOME_OUT_OF_BOUNDS, "it wrote %" PRIu64 " bytes outside the output",
                found->trampled);
}

/* The first run on the given data, which must at least stay within its output. */
static bool run_first(struct check *check, enum check_data data, struct check_tally *found,
                      struct verdict *verdict, struct tt_error *error)
{
    if (!prepare(check, data, error) || !run(check, launch, found, error))
        return false;
    verdict->digest = found->digest;
    judge_bounds(verdict, found);
    return true;
}

static bool verify_exact(struct check *check, struct verdict *verdict, struct tt_error *error)
{
    const struct tt_problem *problem = &check->rig->problem;
    struct check_tally found;
    if (!run_first(check, CHECK_EXACT, &found, verdict, error))
        return false;
    if (found.different)
        condemn(verdict, OUTCOME_WRONG,
                "%" PRIu64 " of %" PRId64 " outputs are wrong on exact inputs", found.different,
                problem->batch * problem->m * problem->n);
    if (verdict->outcome != OUTCOME_OK || !invariance_fixes_order(problem))
        return true;
    if (!run(check, launch_on_probe, &found, error))
        return false;
    verdict->row_digest = found.row_digest;
    return true;
}

/*
 * What the sums may be off by, over a typical output.
 *
 * Sums of f32 and f64 round to nearest, so their errors grow as a random walk: to 0.3 sqrt(K) units
 * in one chain, and to less in any other order. Tensor cores cut off the last bit at each step of
 * 128 bits of K, always towards zero. Their fp8 sums are narrower, but start afresh often.
 */
static double summing_error(const struct tt_problem *problem)
{
    const double step_bits = 128, least_units = 16, most_luck = 16;
    const enum tt_dtype input = problem->dtype[TT_A];
    const double k = (double)problem->k;
    if (problem->accumulator == TT_S32)
        return 0x1p-24 * least_units;
    if (tt_dtype_bits(input) == 8)
        return problem->dtype[TT_C] == TT_BF16 ? 0 : 0x1p-11;
    const double units =
        input == problem->accumulator ? sqrt(k) : 2 * k * tt_dtype_bits(input) / step_bits;
    /* The fewer the outputs, the further their error may stray from its mean. */
    const double luck = 1 + most_luck / sqrt((double)(problem->batch * problem->m * problem->n));
    return ldexp(luck * units + least_units, -tt_dtype_precision(problem->accumulator));
}

/* The hardware's tanh, which libraries use, is good to 11 bits. That would hide tf32 in an f32. */
static double activation_error(const struct check *check)
{
    const struct tt_problem *problem = &check->rig->problem;
    if (!(problem->epilogue & (TT_GELU | TT_SILU)))
        return 0;
    const bool ours = check->runner->entrant.vendor_candidate == ENTRANT_OURS;
    return ours && problem->dtype[TT_A] == TT_F32 ? 0x1p-20 : 0x1p-11;
}

/*
 * The kernel's RMS error over what is allowed. A handful of outputs may round with hardly any error
 * by luck, so the error of rounding is at least a bound that every larger sample exceeds.
 */
static double excess_error(const struct check *check, const struct check_tally *found)
{
    const struct tt_problem *problem = &check->rig->problem;
    const double energy = fmax(found->energy, tt_problem_flops(problem) / 2);
    const double least = ldexp(energy, -2 * (tt_dtype_precision(problem->dtype[TT_C]) + 2));
    const double allowed = pow(error_allowance, 2) * fmax(found->rounding, least) +
                           pow(summing_error(problem) + activation_error(check), 2) * energy;
    return sqrt(found->error / allowed);
}

static bool verify_random(struct check *check, struct verdict *verdict, struct tt_error *error)
{
    struct check_tally first, again, late;
    if (!run_first(check, CHECK_RANDOM, &first, verdict, error))
        return false;
    const double excess = excess_error(check, &first);
    if (!(excess <= 1))
        condemn(verdict, OUTCOME_INACCURATE, "its RMS error is %.2f times what is allowed", excess);
    if (check->rig->problem.dtype[TT_C] == TT_S32 && first.different)
        condemn(verdict, OUTCOME_WRONG, "%" PRIu64 " outputs are wrong on random integers",
                first.different);
    if (verdict->outcome != OUTCOME_OK)
        return true;

    if (!run(check, launch_again, &again, error) ||
        !run(check, launch_behind_late_fill, &late, error))
        return false;
    judge_bounds(verdict, &again);
    judge_bounds(verdict, &late);
    if (again.digest != first.digest)
        condemn(verdict, OUTCOME_UNREPEATABLE, "a second run gave different bits");
    if (late.digest != first.digest)
        condemn(verdict, OUTCOME_EARLY_READ,
                "its result changes when the previous kernel writes its inputs late");
    return true;
}

bool verify(struct verifier *verifier, const struct rig *rig, const struct runner *runner,
            enum scrutiny scrutiny, struct verdict *verdict, struct tt_error *error)
{
    struct check check = {.verifier = verifier, .rig = rig, .runner = runner};
    *verdict = (struct verdict){};
    if (!device_finish(rig->device, error) || !lay_out(&check, error))
        return false;
    if (!(scrutiny == SCRUTINY_EXACT ? verify_exact : verify_random)(&check, verdict, error))
        return false;
    /* A kernel that goes wrong may have written anywhere, and the next must not get the blame. */
    if (verdict->outcome == OUTCOME_WRONG || verdict->outcome == OUTCOME_OUT_OF_BOUNDS)
        references_release(&verifier->references, rig->device);
    return true;
}

bool verify_device(struct verifier *verifier, const struct rig *rig, struct tt_error *error)
{
    const struct runner nobody = {.entrant.vendor_candidate = ENTRANT_OURS};
    struct check check = {.verifier = verifier, .rig = rig, .runner = &nobody};
    references_release(&verifier->references, rig->device);
    return lay_out(&check, error) && prepare(&check, CHECK_EXACT, error);
}

void verifier_release(struct verifier *verifier, struct device *device)
{
    buffer_release(device, &verifier->operands);
    references_release(&verifier->references, device);
}
