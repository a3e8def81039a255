#include "kernels/spec/instruction.h"

char *types_to_text(struct types types)
{
    return g_strdup_printf("%s += %s * %s", tt_dtype_name(types.accumulator),
                           tt_dtype_name(types.a), tt_dtype_name(types.b));
}

const struct instruction *instruction_next(const struct target *target, enum family family,
                                           struct types types, const struct instruction *previous)
{
    size_t count = 0;
    const struct instruction *rows = instruction_table(family, &count);
    const unsigned inputs = DTYPE_BIT(types.a) | DTYPE_BIT(types.b);
    for (const struct instruction *row = previous ? previous + 1 : rows; row < rows + count;
         row++) {
        if (target_is(target, row->isas) && (row->inputs & inputs) == inputs &&
            (row->accumulators & DTYPE_BIT(types.accumulator)))
            return row;
    }
    return nullptr;
}

const struct instruction *instruction_find(const struct target *target, enum family family,
                                           const struct tt_problem *problem)
{
    return instruction_next(target, family, types_of(problem), nullptr);
}

/* The cycles of one SIMD, from AMD's ISA guides. CDNA 3 halved them, but for f32 and f64. */
static int mfma_cycles(const struct target *target, const struct instruction *row, int bits)
{
    if (row->m == 4 || row->n_least == 4)
        return 8 * row->k / row->k_width;
    const bool halved =
        target_is(target, ISA_GFX942 | ISA_GFX950) && !(row->inputs & DTYPE_BIT(TT_F32));
    const int lane_bytes = row->m * row->k * bits / 8 / target->warp_threads;
    return (halved && lane_bytes <= 16 ? 1 : 2) * row->m;
}

int instruction_rate(const struct target *target, const struct instruction *row)
{
    enum { SIMDS = 4 };
    const int bits = tt_dtype_bits((enum tt_dtype)__builtin_ctz(row->inputs));
    if (row->flops_per_cycle)
        return row->flops_per_cycle;
    if (row->family == FAMILY_SIMT)
        return bits == 64 ? target->rates.f64 : target->rates.f32;
    if (bits == 64)
        return target->rates.matrix_f64;
    if (row->family == FAMILY_MFMA)
        return SIMDS * 2 * row->m * row->n_least * row->k / mfma_cycles(target, row, bits);
    if (row->inputs & DTYPE_BIT(TT_F32))
        return target->rates.f32;
    return target->rates.matrix * 16 / (target_is(target, ISA_GFX1100) ? 16 : bits);
}

/* AMD calls E4M3 fp8 and E5M2 bf8, whichever their encoding. */
static const char *input_name(const struct instruction *row, enum tt_dtype dtype)
{
    if (row->isas & ISA_NVIDIA)
        return tt_dtype_name(dtype);
    return dtype == TT_E4M3 || dtype == TT_E4M3FNUZ ? "fp8" : "bf8";
}

char *instruction_name(const struct instruction *row, struct types types, int n)
{
    g_autofree char *shape = g_strdup_printf("m%dn%dk%d", row->m, n, row->k);
    GString *name = g_string_new(row->name);
    g_string_replace(name, "$shape", shape, 0);
    g_string_replace(name, "$a", input_name(row, types.a), 0);
    g_string_replace(name, "$b", input_name(row, types.b), 0);
    g_string_replace(name, "$d", tt_dtype_name(types.accumulator), 0);
    g_string_replace(name, "$ctas", row->paired ? "2" : "1", 0);
    return g_string_free(name, FALSE);
}

char *instruction_list_shapes(const struct target *target, enum family family, struct types types)
{
    GString *text = g_string_new(nullptr);
    for (const struct instruction *row = nullptr;
         (row = instruction_next(target, family, types, row));) {
        g_string_append_printf(text, "%s%d,", text->len ? " or " : "", row->m);
        if (row->n_least == row->n_most)
            g_string_append_printf(text, "%d,%d", row->n_least, row->k);
        else
            g_string_append_printf(text, "N,%d (N from %d to %d in steps of %d%s)", row->k,
                                   row->n_least, row->n_most, row->n_step,
                                   row->paired ? "; two CTAs" : "");
    }
    return g_string_free(text, FALSE);
}
