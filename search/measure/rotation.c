#include "search/measure/rotation.h"

#include "kernels/runtime/integers.h"

/* A rotation of a few times L2 is too small: cache hints can keep part of it resident. */
constexpr uint64_t wanted_bytes = UINT64_C(2) << 30;

enum { WORKSPACES = 8, MOST_SETS = 1024, FLUSHES_OF_L2 = 4, FLUSHES_OF_OUTER_CACHE = 2 };

/* The epilogue's arrays, A and B. */
static uint64_t input_bytes(const struct rig *rig)
{
    return rig_arrays_bytes(rig) + rig_operand_bytes(rig, TT_A) + rig_operand_bytes(rig, TT_B);
}

/* C, and then our kernels' workspace. */
static uint64_t output_bytes(const struct rotation *rotation, const struct rig *rig)
{
    return rig_operand_bytes(rig, TT_C) + rotation->workspace_bytes;
}

static uint64_t flush_bytes(const struct rig *rig)
{
    const struct device_info *info = &rig->device->info;
    return MAX(FLUSHES_OF_L2 * info->gpu.l2_bytes,
               FLUSHES_OF_OUTER_CACHE * info->outer_cache_bytes);
}

/* Gives each buffer `room` bytes, so that it also serves later problems, or one set if more. */
static bool reserve(struct rotation *rotation, const struct rig *rig, uint64_t room,
                    struct tt_error *error)
{
    const uint64_t inputs = MAX(room, input_bytes(rig));
    if (rotation->inputs.bytes < inputs)
        rotation->filled = false;
    /* The flush reads the vendor's workspaces, which no set overlaps. */
    const uint64_t spare = MAX((uint64_t)WORKSPACES * VENDOR_WORKSPACE_BYTES, flush_bytes(rig));
    return buffer_reserve(rig->device, &rotation->workspaces, spare, error) &&
           buffer_reserve(rig->device, &rotation->inputs, inputs, error) &&
           buffer_reserve(rig->device, &rotation->outputs, MAX(room, output_bytes(rotation, rig)),
                          error);
}

static void fill(struct rotation *rotation, const struct rig *rig)
{
    const enum tt_dtype dtype = rig->problem.dtype[TT_A];
    if (rotation->filled && rotation->dtype == dtype)
        return;
    const int64_t count = (int64_t)rotation->inputs.bytes * 8 / tt_dtype_bits(dtype);
    uint64_t words[FILL_WORDS] = {[FILL_DATA] = CHECK_RANDOM};
    rig_matrix_words(&words[FILL_A], rotation->inputs.address,
                     (struct tt_matrix){1, count, count, dtype, 1});
    rig_check(rig, CHECK_FILL, count, words, FILL_WORDS);
    rotation->filled = true;
    rotation->dtype = dtype;
}

bool rotation_prepare(struct rotation *rotation, const struct rig *rig, uint64_t workspace_bytes,
                      struct tt_error *error)
{
    rotation->workspace_bytes = workspace_bytes;
    const int64_t set_bytes = (int64_t)(input_bytes(rig) + output_bytes(rotation, rig));
    /* Under a limit, half is left to verification, or each would keep evicting the other. */
    const uint64_t most = rig->device->most_bytes;
    uint64_t room = most ? MIN(wanted_bytes, most / 4) : wanted_bytes;
    while (!reserve(rotation, rig, room, error)) {
        if (error->status != TT_NO_MEMORY || room < (uint64_t)set_bytes)
            return false;
        rotation_release(rotation, rig->device);
        room /= 2;
    }
    const int64_t fitting = (int64_t)MIN(rotation->inputs.bytes / input_bytes(rig),
                                         rotation->outputs.bytes / output_bytes(rotation, rig));
    rotation->sets =
        (int)MIN(MIN(tt_ceil_div((int64_t)wanted_bytes, set_bytes), fitting), MOST_SETS);
    fill(rotation, rig);
    return true;
}

bool rotation_outlasts_cache(const struct rotation *rotation, const struct rig *rig)
{
    return rotation->sets * tt_problem_bytes(&rig->problem) > (double)flush_bytes(rig);
}

void rotation_launch(const struct rotation *rotation, const struct rig *rig,
                     const struct runner *runner, int turn)
{
    const uint64_t set = turn % rotation->sets;
    const uint64_t inputs = rotation->inputs.address + set * input_bytes(rig);
    struct tt_call call = rig_epilogue_call(rig, inputs);
    call.operands[TT_A] = inputs + rig_arrays_bytes(rig);
    call.operands[TT_B] = call.operands[TT_A] + rig_operand_bytes(rig, TT_A);
    call.operands[TT_C] = rotation->outputs.address + set * output_bytes(rotation, rig);
    call.workspace = call.operands[TT_C] + rig_operand_bytes(rig, TT_C);
    if (runner->entrant.vendor_candidate != ENTRANT_OURS)
        call.workspace = rotation->workspaces.address + set % WORKSPACES * VENDOR_WORKSPACE_BYTES;
    rig_launch(rig, runner, &call);
}

void rotation_flush_cache(const struct rotation *rotation, const struct rig *rig)
{
    const uint64_t words[SWEEP_WORDS] = {[SWEEP_ADDRESS] = rotation->workspaces.address,
                                         [SWEEP_BYTES] = flush_bytes(rig)};
    rig_check(rig, CHECK_SWEEP, words[SWEEP_BYTES], words, SWEEP_WORDS);
}

void rotation_release(struct rotation *rotation, struct device *device)
{
    buffer_release(device, &rotation->inputs);
    buffer_release(device, &rotation->outputs);
    buffer_release(device, &rotation->workspaces);
    rotation->filled = false;
}
