#include "src/untuned.h"

#include "kernels/problem_fields.h"
#include "search/nearest.h"

#include <math.h>

/* The differences that a user would have typed: not the defaults that follow from other fields. */
static uint32_t typed_differences(const struct tt_problem *a, const struct tt_problem *b)
{
    const uint32_t always_typed = FIELDS_SHAPE | FIELD_BIT(FIELD_DTYPE) | FIELD_BIT(FIELD_LAYOUT);
    return problem_differences(a, b) &
           (always_typed | problem_unusual_fields(a) | problem_unusual_fields(b));
}

/* The number of sizes that differ, and a fraction for how far apart they are. */
static double size_distance(const struct tt_problem *a, const struct tt_problem *b)
{
    const double octaves =
        octaves_apart(a->m, b->m) + octaves_apart(a->n, b->n) + octaves_apart(a->k, b->k);
    return (a->m != b->m) + (a->n != b->n) + (a->k != b->k) + octaves / (1 + octaves);
}

/* The key that differs from `wanted` in the fewest fields, and then by the least; or null. */
static const struct db_key *closest_key(const GArray *keys, const struct db_key *wanted)
{
    const struct db_key *closest = nullptr;
    double least = INFINITY;
    for (guint i = 0; i < keys->len; i++) {
        const struct db_key *key = &g_array_index(keys, struct db_key, i);
        double distance = size_distance(&key->problem, &wanted->problem);
        if (distance >= least)
            continue; /* spares the slow comparison of the other fields */
        const uint32_t others = typed_differences(&key->problem, &wanted->problem) & ~FIELDS_SHAPE;
        distance += __builtin_popcount(others) + (key->timing != wanted->timing);
        if (distance < least) {
            least = distance;
            closest = key;
        }
    }
    return closest;
}

/* Appends "name=value" for the fields in which `key` differs from `other`. */
static void append_differences(GString *text, const struct db_key *key, const struct db_key *other)
{
    const uint32_t fields = typed_differences(&key->problem, &other->problem);
    g_autofree char *words = problem_fields_to_text(&key->problem, fields);
    g_string_append(text, words);
    if (key->timing != other->timing)
        g_string_append_printf(text, "%stiming=%s", fields ? " " : "", timing_name(key->timing));
}

bool untuned_explain(GString *text, struct db *db, const struct db_device *device,
                     const struct db_key *wanted, struct tt_error *error)
{
    g_autoptr(GArray) tuned = db_tuned_keys(db, &device->gpu, error);
    if (!tuned)
        return false;
    g_string_append_printf(text, " is not tuned on %s", device->latest.gpu_name);
    const struct db_key *closest = closest_key(tuned, wanted);
    if (closest) {
        g_string_append(text, ": the closest tuned problem has ");
        append_differences(text, closest, wanted);
        g_string_append(text, " instead of ");
        append_differences(text, wanted, closest);
    }
    if (closest && tt_problem_equal(&closest->problem, &wanted->problem))
        g_string_append_printf(text, "; give '--timing %s'", timing_name(closest->timing));
    else
        g_string_append(text, "; run 'tiletune tune'");
    return true;
}
