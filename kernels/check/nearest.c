#include "kernels/check/nearest.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* After a value that mends one rule, this many more are tried for one that mends all. */
    PATIENCE = 24,
    /* Large values are legal only in steps, and far ones need not be the very nearest. */
    NEAR = 32,
    FINE_STEP = 8,
    COARSE_STEP = 64,
    BASIS_REACH = 3,
};

/* The values near a key's own, nearest first */

static bool is_worth_trying(int number, int distance)
{
    if (distance > NEAR)
        return number % COARSE_STEP == 0 || is_power_of_two(number);
    return number <= NEAR || number % FINE_STEP == 0;
}

/* One of the numbers moves, by up to `reach`. */
static void add_stepped(GArray *values, const struct value *own, const struct knob_info *info,
                        int reach)
{
    for (int distance = 1; distance <= reach; distance++) {
        for (int i = 0; i < 2 * own->count; i++) {
            const int number = own->numbers[i / 2] + (i % 2 ? distance : -distance);
            if (number < info->least || number > info->most || !is_worth_trying(number, distance))
                continue;
            struct value value = *own;
            value.numbers[i / 2] = number;
            g_array_append_val(values, value);
        }
    }
}

/* All numbers move: to powers of two, of which the largest is then halved again and again. */
static void add_shrinking(GArray *values, struct value value)
{
    for (int i = 0; i < value.count; i++) {
        const int above = power_of_two_above(value.numbers[i]);
        if (value.numbers[i])
            value.numbers[i] = 4 * value.numbers[i] > 3 * above ? above : above / 2;
    }
    for (;;) {
        g_array_append_val(values, value);
        int *largest = &value.numbers[0];
        for (int i = 1; i < value.count; i++)
            largest = value.numbers[i] >= *largest ? &value.numbers[i] : largest;
        if (*largest <= 1)
            return;
        *largest /= 2;
    }
}

static void add_identities(GArray *values)
{
    for (struct value value = {.given = true}; value.count < VALUE_MAX_LIST;) {
        value.numbers[value.count] = value.count;
        value.count++;
        g_array_append_val(values, value);
    }
}

static void add_bases(GArray *values, struct value value, const struct knob_info *info)
{
    value.wrong_rank = false;
    g_array_append_val(values, value);
    add_stepped(values, &value, info, BASIS_REACH);
    while (value.count > 0) {
        value.count -= 2;
        g_array_append_val(values, value);
    }
}

static int compare_shapes(gconstpointer a, gconstpointer b, gpointer own)
{
    const double first = shape_distance(((const struct value *)a)->numbers, own);
    const double second = shape_distance(((const struct value *)b)->numbers, own);
    return (first > second) - (first < second);
}

static void add_shapes(GArray *values, struct value own, const struct ruling *ruling)
{
    const struct reading *reading = &ruling->reading;
    for (const struct instruction *row = nullptr;
         (row = instruction_next(reading->target, ruling->family, reading->types, row));) {
        for (int n = row->n_least; n <= row->n_most; n += row->n_step) {
            const struct value value = {.given = true, .count = 3, .numbers = {row->m, n, row->k}};
            g_array_append_val(values, value);
        }
    }
    g_array_sort_with_data(values, compare_shapes, own.numbers);
}

/* Types of the same size are nearest, and among those the ones of the same precision. */
static int type_distance(int a, int b)
{
    const bool same_kind = (tt_dtype_precision(a) == 0) == (tt_dtype_precision(b) == 0);
    return (same_kind ? 0 : 10000) + 100 * abs(tt_dtype_bits(a) - tt_dtype_bits(b)) +
           abs(tt_dtype_precision(a) - tt_dtype_precision(b));
}

static int compare_types(gconstpointer a, gconstpointer b, gpointer own)
{
    return type_distance(((const struct value *)a)->numbers[0], *(const int *)own) -
           type_distance(((const struct value *)b)->numbers[0], *(const int *)own);
}

static void add_types(GArray *values, struct value own)
{
    for (int dtype = 0; dtype < TT_DTYPE_COUNT; dtype++) {
        const struct value value = {.given = true, .count = own.count, .numbers = {dtype, dtype}};
        g_array_append_val(values, value);
    }
    g_array_sort_with_data(values, compare_types, own.numbers);
}

/* In the order of the enum, which has SIMT last. */
static void add_families(GArray *values)
{
    for (int family = 0; family < FAMILY_COUNT; family++) {
        const struct value value = {.given = true, .count = 1, .numbers = {family}};
        g_array_append_val(values, value);
    }
}

static GArray *values_near(const struct value *own, enum key key, const struct ruling *ruling)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(struct value));
    const struct key_info info = key_info(key);
    if (key == KEY_INSTR_SHAPE) {
        add_shapes(values, *own, ruling);
    } else if (key == KEY_FAMILY) {
        add_families(values);
    } else if (info.form == FORM_TYPES) {
        add_types(values, *own);
    } else if (info.form == FORM_BASES) {
        add_bases(values, *own, &info.knob);
    } else {
        add_stepped(values, own, &info.knob, info.knob.most);
        if (own->count > 1)
            add_shrinking(values, *own);
        if (key == KEY_PERMUTATION)
            add_identities(values);
    }
    return values;
}

/* The search */

struct repair {
    struct question *question;
    unsigned families; /* once a rule has spoken of one family, the advice stays with it */
};

static struct ruling judge(const struct repair *repair)
{
    return ruling_reach(repair->question, repair->families, false);
}

static bool change_key(const struct repair *repair, enum key key, const struct ruling *broken)
{
    struct value *value = &repair->question->values[key], chosen = *value;
    g_autoptr(GArray) values = values_near(value, key, broken);
    bool mended = false;
    for (guint i = 0, end = values->len; i < end; i++) {
        *value = g_array_index(values, struct value, i);
        const struct ruling ruling = judge(repair);
        if (ruling.legal)
            return true;
        if (!mended && ruling.progress > broken->progress) {
            mended = true;
            chosen = *value;
            end = MIN(end, i + PATIENCE);
        }
    }
    *value = chosen;
    return mended;
}

/* Leaves out one suspect if that is enough, else one after another until it is. */
static bool drop_keys(const struct repair *repair, const struct ruling *broken)
{
    for (int cumulative = 0; cumulative < 2; cumulative++) {
        for (int i = 0; i < broken->suspects.count; i++) {
            bool *given = &repair->question->values[broken->suspects.keys[i]].given;
            const bool was_given = *given;
            *given = false;
            if (was_given && judge(repair).progress > broken->progress)
                return true;
            *given = was_given && !cumulative;
        }
    }
    return false;
}

static bool mend(const struct repair *repair, const struct ruling *broken)
{
    const bool any_value_fails = broken->why.rule == RULE_AVAILABILITY;
    for (int i = 0; !any_value_fails && i < broken->suspects.count; i++) {
        const enum key key = broken->suspects.keys[i];
        if (question_has(repair->question, key) && change_key(repair, key, broken))
            return true;
    }
    return drop_keys(repair, broken);
}

/* Every round gets past a later rule than the one before, so this ends. */
bool nearest_legal(const struct question *question, struct question *nearest)
{
    *nearest = *question;
    struct repair repair = {nearest, FAMILIES_ALL};
    for (struct ruling ruling = judge(&repair); !ruling.legal; ruling = judge(&repair)) {
        if (ruling.reading.row)
            repair.families = FAMILY_BIT(ruling.family);
        if (!mend(&repair, &ruling))
            return false;
    }
    return true;
}
