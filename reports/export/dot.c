#include "reports/export/dot.h"

#include "kernels/layout/distribution.h"
#include "kernels/spec/instruction.h"

enum { LEAST_BLOCK = 16, LEAST_K_BITS = 256, LEAST_STAGES = 2 };

bool dot_takes(const struct target *, const struct tt_problem *problem, struct tt_error *error)
{
    const struct types types = types_of(problem);
    const bool is_float = tt_dtype_precision(types.a) > 0 && tt_dtype_precision(types.b) > 0;
    const bool is_fp8 = is_float && tt_dtype_bits(types.a) == 8 && tt_dtype_bits(types.b) == 8;
    if (is_fp8 || (types.a == types.b && (is_float || types.a == TT_S8)))
        return true;
    return tt_fail(error, TT_NEGATIVE, "Triton does not multiply %s by %s", tt_dtype_name(types.a),
                   tt_dtype_name(types.b));
}

int dot_warps(const struct config *config)
{
    return config->warps_per_cta[AXIS_M] * config->warps_per_cta[AXIS_N];
}

/* Triton counts the tile that waits in registers, which one of our buffers has beside it too. */
int dot_stages(const struct config *config)
{
    return MAX(config->stages, LEAST_STAGES);
}

int dot_stage_bytes(struct instance instance)
{
    const int *block = instance.config->block;
    return (block[AXIS_M] + block[AXIS_N]) * block[AXIS_K] *
           tt_dtype_bits(instance.problem->dtype[TT_A]) / 8;
}

bool dot_has_plain_block(struct instance instance)
{
    const struct config *config = instance.config;
    const int *block = config->block;
    return is_power_of_two(block[AXIS_M]) && is_power_of_two(block[AXIS_N]) &&
           is_power_of_two(block[AXIS_K]) && block[AXIS_K] >= LEAST_BLOCK &&
           block[AXIS_K] * tt_dtype_bits(instance.problem->dtype[TT_A]) >= LEAST_K_BITS &&
           is_power_of_two(dot_warps(config)) && config->cluster[AXIS_M] == 1 &&
           config->cluster[AXIS_N] == 1 && !config->pingpong;
}

/* Triton uses a square MFMA, and plain arithmetic only for types that no instruction takes. */
static bool has_triton_family(struct instance instance)
{
    const struct config *config = instance.config;
    if (config->family == FAMILY_MFMA)
        return config->instr_shape[AXIS_M] == config->instr_shape[AXIS_N];
    for (enum family other = 0; config->family == FAMILY_SIMT && other < FAMILY_SIMT; other++) {
        if (instruction_find(instance.target, other, instance.problem))
            return false;
    }
    return true;
}

bool dot_expresses(struct instance instance)
{
    const struct config *config = instance.config;
    /* Only on Hopper and later can every one of Triton's stages be in shared memory. */
    const int buffers = dot_stages(config) - !target_is(instance.target, ISA_SINCE_SM90);
    return dot_has_plain_block(instance) && has_triton_family(instance) &&
           MIN(config->block[AXIS_M], config->block[AXIS_N]) >= LEAST_BLOCK &&
           buffers * dot_stage_bytes(instance) <= instance.target->shared_bytes;
}

bool dot_expresses_unsplit(struct instance instance)
{
    return instance.config->split_k == 1 && dot_expresses(instance);
}

json_t *dot_block_sizes(const struct config *config)
{
    return json_pack("{s:i,s:i,s:i,s:i}", "BLOCK_SIZE_M", config->block[AXIS_M], "BLOCK_SIZE_N",
                     config->block[AXIS_N], "BLOCK_SIZE_K", config->block[AXIS_K], "GROUP_SIZE_M",
                     config->group_m);
}

/* For each of them, 0 leaves the choice to the compiler. */
void dot_add_amd_options(json_t *object, struct instance instance)
{
    const struct config *config = instance.config;
    if (!target_is(instance.target, ISA_AMD))
        return;
    const int side = config->family == FAMILY_MFMA ? config->instr_shape[AXIS_M] : 0;
    json_object_set_new(object, "matrix_instr_nonkdim", json_integer(side));
    json_object_set_new(object, "waves_per_eu", json_integer(config->waves_per_simd));
}
