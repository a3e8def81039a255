/* What may be asked of a matrix instruction besides its shape and types. */
#include "kernels/check/steps.h"

static bool can(const struct reading *reading, enum ability ability)
{
    return (reading->row->abilities & ability) != 0;
}

static bool lacks(const struct reading *reading, enum rule rule, const char *what,
                  struct rejection *why)
{
    return reject(why, rule, "%s %d,%d,%d cannot %s for %s", family_name(reading->row->family),
                  reading->shape[AXIS_M], reading->shape[AXIS_N], reading->shape[AXIS_K], what,
                  tt_dtype_name(reading->types.a));
}

static bool order_is_permutation(const struct reading *reading, struct rejection *why)
{
    const struct value *order = reading_value(reading, KEY_ORDER);
    return !order->given || order->numbers[0] + order->numbers[1] == 1 ||
           reject(why, RULE_SCANLINE, "order must be 1,0 or 0,1");
}

/* Where operands pass through registers, loads can transpose them and storage is no obstacle. */
static bool is_transposed(const struct reading *reading, enum tt_operand operand)
{
    const bool named = reading_has(reading, operand == TT_A ? KEY_LAYOUT_A : KEY_LAYOUT_B);
    return (named || instruction_reads_shared(reading->row)) && !reading_k_major(reading, operand);
}

static bool a_major(const struct reading *reading, struct rejection *why)
{
    if (!is_transposed(reading, TT_A))
        return true;
    if (!can(reading, CAN_TRANSPOSE))
        return lacks(reading, RULE_OPERAND_MAJOR, "take an A that is contiguous along M", why);
    return reading_get(reading, KEY_A_SOURCE, A_IN_SHARED) == A_IN_SHARED ||
           reject(why, RULE_OPERAND_MAJOR, "A can be transposed only from shared memory");
}

static bool b_major(const struct reading *reading, struct rejection *why)
{
    return !is_transposed(reading, TT_B) || can(reading, CAN_TRANSPOSE) ||
           lacks(reading, RULE_OPERAND_MAJOR, "take a B that is contiguous along N", why);
}

static bool a_source(const struct reading *reading, struct rejection *why)
{
    const int source = reading_get(reading, KEY_A_SOURCE, A_IN_SHARED);
    const bool hopper = reading->row->family == FAMILY_WGMMA;
    return source == A_IN_SHARED || source == (hopper ? A_IN_REGISTERS : A_IN_TMEM) ||
           reject(why, RULE_MODIFIER, "%s takes A from shared memory or %s",
                  family_name(reading->row->family), hopper ? "registers" : "tensor memory");
}

static bool satfinite(const struct reading *reading, struct rejection *why)
{
    return !reading_get(reading, KEY_SATFINITE, false) || can(reading, CAN_SATURATE) ||
           lacks(reading, RULE_MODIFIER, "saturate", why);
}

static bool negate(const struct reading *reading, struct rejection *why)
{
    return !reading_get(reading, KEY_NEGATE, false) || can(reading, CAN_NEGATE) ||
           lacks(reading, RULE_MODIFIER, "negate an input", why);
}

static bool bit_op(const struct reading *reading, struct rejection *why)
{
    const bool is_and = reading_get(reading, KEY_BIT_OP, 0);
    return !reading_has(reading, KEY_BIT_OP) || can(reading, is_and ? CAN_AND : CAN_XOR) ||
           lacks(reading, RULE_MODIFIER, is_and ? "count with and" : "count with xor", why);
}

static bool cta_group(const struct reading *reading, struct rejection *why)
{
    const int ctas = reading->row->paired ? 2 : 1;
    if (reading_get(reading, KEY_CTA_GROUP, ctas) != ctas)
        return reject(why, RULE_CTA_GROUP, "%d,%d,%d runs with cta_group=%d",
                      reading->shape[AXIS_M], reading->shape[AXIS_N], reading->shape[AXIS_K], ctas);
    const enum axis rows = reading_axis(reading, AXIS_M);
    return question_get(reading->question, KEY_CLUSTER, (int)rows, ctas) % ctas == 0 ||
           reject(why, RULE_CTA_GROUP, "a pair of CTAs needs a cluster that is even along %c",
                  "MN"[rows]);
}

static bool warpgroup(const struct reading *reading, struct rejection *why)
{
    const int warps = reading_get(reading, KEY_WARPS_PER_CTA, instruction_warps(reading->row));
    return limit_warpgroup(reading->row, warps, why);
}

const struct step instruction_steps[] = {
    {order_is_permutation, SUSPECTS(KEY_ORDER)},
    {a_major, SUSPECTS(KEY_LAYOUT_A, KEY_ORDER, KEY_LAYOUT)},
    {b_major, SUSPECTS(KEY_LAYOUT_B, KEY_ORDER, KEY_LAYOUT)},
    {a_source, SUSPECTS(KEY_A_SOURCE)},
    {satfinite, SUSPECTS(KEY_SATFINITE)},
    {negate, SUSPECTS(KEY_NEGATE)},
    {bit_op, SUSPECTS(KEY_BIT_OP)},
    {cta_group, SUSPECTS(KEY_CTA_GROUP, KEY_CLUSTER)},
    {warpgroup, SUSPECTS(KEY_WARPS_PER_CTA)},
    {},
};
