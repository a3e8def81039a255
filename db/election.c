#include "db/election.h"

static gint latest_first(gconstpointer first, gconstpointer second)
{
    const struct claimant *a = first, *b = second;
    return stored_run_compare(&b->run, &a->run);
}

static bool are_comparable(const struct claimant *a, const struct claimant *b)
{
    return run_versions_equal(&a->run.run, &b->run.run) &&
           a->run.run.power_limit_w == b->run.run.power_limit_w &&
           a->winner.rotation_bytes == b->winner.rotation_bytes &&
           a->winner.finished == b->winner.finished;
}

static bool displaces(const struct claimant *earlier, const struct claimant *leader)
{
    if (are_comparable(earlier, leader))
        return earlier->winner.time.us < leader->winner.time.us;
    return run_versions_equal(&earlier->run.run, &leader->run.run) &&
           earlier->winner.finished > leader->winner.finished;
}

/* A time from a heat was taken on higher clocks than one from a final. */
static void prefer_finals(GArray *claimants)
{
    guint finals = 0;
    for (guint i = 0; i < claimants->len; i++) {
        const struct claimant claimant = g_array_index(claimants, struct claimant, i);
        if (!claimant.winner.provisional)
            g_array_index(claimants, struct claimant, finals++) = claimant;
    }
    if (finals)
        g_array_set_size(claimants, finals);
}

const struct claimant *elect(GArray *claimants)
{
    prefer_finals(claimants);
    g_array_sort(claimants, latest_first);
    const struct claimant *leader = &g_array_index(claimants, struct claimant, 0);
    for (guint i = 1; i < claimants->len; i++) {
        const struct claimant *earlier = &g_array_index(claimants, struct claimant, i);
        if (displaces(earlier, leader))
            leader = earlier;
    }
    return leader;
}
