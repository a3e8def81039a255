#include "search/measure/rig.h"

#include "kernels/runtime/integers.h"
#include "search/model.h"

#include <math.h>
#include <sys/time.h>

static void load_checks(struct rig *rig, GBytes *binary)
{
    const struct device_ops *ops = rig->device->ops;
    if (rig->check_binary && g_bytes_equal(rig->check_binary, binary))
        return;
    for (enum check_kernel kernel = 0; kernel < CHECK_KERNEL_COUNT; kernel++) {
        if (rig->checks[kernel])
            ops->unload(rig->device, rig->checks[kernel]);
        rig->checks[kernel] = ops->load(rig->device, binary, check_kernel_name(kernel));
    }
    g_clear_pointer(&rig->check_binary, g_bytes_unref);
    rig->check_binary = g_bytes_ref(binary);
}

bool rig_turn_to(struct rig *rig, const struct tt_problem *problem, GBytes *check_binary,
                 struct tt_error *error)
{
    /* Besides failing early, this keeps all later sums of sizes from overflowing. */
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        if (tt_matrix_bytes(tt_problem_matrix(problem, operand)) >
            (uint64_t)rig->device->info.gpu.memory_bytes)
            return tt_fail(error, TT_NO_MEMORY, "%c alone is larger than the GPU's memory",
                           'A' + operand);
    }
    rig->problem = *problem;
    load_checks(rig, check_binary);
    return true;
}

uint64_t rig_operand_bytes(const struct rig *rig, enum tt_operand operand)
{
    return tt_round_up((int64_t)tt_matrix_bytes(tt_problem_matrix(&rig->problem, operand)),
                       RIG_ALIGNMENT);
}

uint64_t rig_workspace_bytes(const struct rig *rig, const struct runner *runners, int count)
{
    uint64_t most = 0;
    for (int i = 0; i < count; i++)
        most = MAX(most, tt_workspace_bytes(&runners[i].entrant.recipe, &rig->problem));
    return tt_round_up((int64_t)most, RIG_ALIGNMENT);
}

static uint64_t array_bytes(const struct rig *rig, enum tt_array array)
{
    return tt_round_up((int64_t)tt_matrix_bytes(tt_problem_array(&rig->problem, array)),
                       RIG_ALIGNMENT);
}

uint64_t rig_arrays_bytes(const struct rig *rig)
{
    uint64_t bytes = 0;
    for (enum tt_array array = 0; array < TT_ARRAY_COUNT; array++)
        bytes += array_bytes(rig, array);
    return bytes;
}

struct tt_call rig_epilogue_call(const struct rig *rig, uint64_t address)
{
    struct tt_call call = {.alpha = CHECK_ALPHA, .beta = CHECK_BETA};
    for (enum tt_array array = 0; array < TT_ARRAY_COUNT; array++) {
        call.arrays[array] = address;
        address += array_bytes(rig, array);
    }
    return call;
}

struct runner rig_load(const struct rig *rig, const struct entrant *entrant, GBytes *binary)
{
    struct device *device = rig->device;
    struct runner runner = {.entrant = *entrant};
    if (entrant->vendor_candidate != ENTRANT_OURS) {
        device->ops->vendor_offer(device, &rig->problem);
        return runner;
    }
    for (enum tt_pass pass = 0; pass < TT_PASS_COUNT; pass++) {
        if (tt_recipe_runs(&entrant->recipe, pass))
            runner.kernels[pass] = device->ops->load(device, binary, tt_pass_name(pass));
    }
    return runner;
}

void rig_unload(const struct rig *rig, const struct runner *runner)
{
    for (enum tt_pass pass = 0; pass < TT_PASS_COUNT; pass++) {
        if (runner->kernels[pass])
            rig->device->ops->unload(rig->device, runner->kernels[pass]);
    }
}

void rig_launch(const struct rig *rig, const struct runner *runner, const struct tt_call *call)
{
    struct device *device = rig->device;
    const struct entrant *entrant = &runner->entrant;
    if (entrant->vendor_candidate != ENTRANT_OURS) {
        device->ops->vendor_launch(device, entrant->vendor_candidate, call);
        return;
    }
    const int resident = entrant->resident_clusters
                             ? entrant->resident_clusters
                             : device->info.gpu.resident_clusters[entrant->recipe.cluster];
    for (enum tt_pass pass = 0; pass < TT_PASS_COUNT; pass++) {
        if (!runner->kernels[pass])
            continue;
        const struct tt_launch launch =
            tt_recipe_bind(&entrant->recipe, pass, &rig->problem, call, resident);
        device->ops->launch(device, runner->kernels[pass], &launch);
    }
}

void rig_check(const struct rig *rig, enum check_kernel kernel, uint64_t items,
               const uint64_t *words, int word_count)
{
    enum { CTAS_PER_MULTIPROCESSOR = 8 };
    const int64_t most = (int64_t)rig->device->info.gpu.multiprocessors * CTAS_PER_MULTIPROCESSOR;
    struct tt_launch launch = {
        .ctas = (int)CLAMP(tt_ceil_div((int64_t)items, CHECK_THREADS), 1, most),
        .threads = CHECK_THREADS,
        .shared_bytes = kernel == CHECK_REFERENCE ? REFERENCE_SHARED_BYTES : 0,
        .word_count = word_count,
    };
    memcpy(launch.words, words, word_count * sizeof *words);
    rig->device->ops->launch(rig->device, rig->checks[kernel], &launch);
}

void rig_matrix_words(uint64_t *words, uint64_t address, struct tt_matrix matrix)
{
    words[MATRIX_ADDRESS] = address;
    words[MATRIX_ROWS] = matrix.batch * matrix.rows;
    words[MATRIX_COLUMNS] = matrix.columns;
    words[MATRIX_LD] = matrix.ld;
}

static void set_alarm(double seconds)
{
    const struct itimerval timer = {
        .it_value = {(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)}};
    setitimer(ITIMER_REAL, &timer, nullptr);
}

void rig_start_watch(const struct rig *rig, int launches)
{
    const double slowest_over_floor = 1000;
    const double floor_s = 1e-6 * model_floor_us(&rig->device->info.gpu, &rig->problem);
    set_alarm(rig->limit_s + slowest_over_floor * floor_s * launches * rig->device->slowness);
}

void rig_stop_watch(void)
{
    set_alarm(0);
}
