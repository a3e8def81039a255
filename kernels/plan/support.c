/* Which problems, families and loaders kernels are generated for. */
#include "kernels/plan.h"
#include "kernels/spec/limits.h"

bool plan_has_family(const struct target *target, enum family family, struct types types)
{
    const bool generated =
        family != FAMILY_TCGEN05 && (family != FAMILY_WMMA || target_is(target, ISA_AMD));
    return generated && instruction_next(target, family, types, nullptr);
}

bool plan_has_loader(const struct target *target, enum family family, enum loader loader)
{
    return limit_has_loader(target, loader) && (family != FAMILY_WGMMA || loader == LOADER_TMA);
}

static bool supports_input(const struct target *target, enum tt_dtype dtype, struct tt_error *error)
{
    const bool fnuz = tt_dtype_is_fnuz(dtype);
    if (tt_dtype_bits(dtype) < 8)
        return tt_fail(
            error, TT_NEGATIVE,
            "kernels for %s are not generated yet; 'tiletune check' validates their configs",
            tt_dtype_name(dtype));
    return tt_dtype_bits(dtype) > 8 || !tt_dtype_precision(dtype) ||
           fnuz == (target_fp8(target) == TT_E4M3FNUZ) ||
           tt_fail(error, TT_NEGATIVE, "%s has no %s; its fp8 is %s", target->name,
                   tt_dtype_name(dtype), tt_dtype_name(target_fp8(target)));
}

static bool supports_output(const struct tt_problem *problem, struct tt_error *error)
{
    const unsigned floats = DTYPE_BIT(TT_F16) | DTYPE_BIT(TT_BF16) | DTYPE_BIT(TT_F32);
    const enum tt_dtype output = problem->dtype[TT_C];
    if (problem->accumulator == TT_F64)
        return (output == TT_F64 && !(problem->epilogue & (TT_GELU | TT_SILU))) ||
               tt_fail(error, TT_NEGATIVE,
                       "kernels for f64 are generated only with an output of f64, and without gelu "
                       "and silu");
    return DTYPE_BIT(output) & floats ||
           (output == TT_S32 && problem->accumulator == TT_S32 && !problem->epilogue) ||
           tt_fail(error, TT_NEGATIVE,
                   "the output must be bf16, f16 or f32, as in --out bf16; or s32, for integers "
                   "without an epilogue");
}

bool plan_supports(const struct target *target, const struct tt_problem *problem,
                   struct tt_error *error)
{
    const struct types types = types_of(problem);
    if (!supports_input(target, types.a, error) || !supports_input(target, types.b, error))
        return false;
    const enum tt_dtype sums = tt_dtype_default_accumulator(types.a);
    if (types.a != types.b && (MAX(tt_dtype_bits(types.a), tt_dtype_bits(types.b)) > 8 ||
                               sums != tt_dtype_default_accumulator(types.b)))
        return tt_fail(error, TT_NEGATIVE, "kernels mix only the two fp8 types, or s8 and u8");
    if (types.accumulator != sums || !plan_has_family(target, FAMILY_SIMT, types))
        return tt_fail(error, TT_NEGATIVE, "no kernels are generated for %s inputs with %s sums",
                       tt_dtype_name(types.a), tt_dtype_name(types.accumulator));
    /* Said at once, since a search would try every config first. No block holds 2^18 sums. */
    if ((double)problem->batch * (double)problem->m * (double)problem->n >= 0x1p49)
        return tt_fail(error, TT_NEGATIVE, "no config is valid: C has over 2^31 tiles (rule %s)",
                       rule_name(RULE_INDEX_RANGE));
    return supports_output(problem, error);
}
