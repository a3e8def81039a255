#include "db/election.h"

static gint latest_first(gconstpointer first, gconstpointer second)
{
    const struct candidate *a = first, *b = second;
    return stored_run_compare(&b->run, &a->run);
}

static bool are_comparable(const struct candidate *a, const struct candidate *b)
{
    return run_versions_equal(&a->run.run, &b->run.run) &&
           a->run.run.power_limit_w == b->run.run.power_limit_w &&
           a->winner.rotation_bytes == b->winner.rotation_bytes &&
           a->winner.finished == b->winner.finished;
}

static bool displaces(const struct candidate *earlier, const struct candidate *leader)
{
    if (are_comparable(earlier, leader))
        return earlier->winner.time.us < leader->winner.time.us;
    return run_versions_equal(&earlier->run.run, &leader->run.run) &&
           earlier->winner.finished > leader->winner.finished;
}

const struct candidate *elect(GArray *candidates)
{
    g_array_sort(candidates, latest_first);
    const struct candidate *leader = &g_array_index(candidates, struct candidate, 0);
    for (guint i = 1; i < candidates->len; i++) {
        const struct candidate *earlier = &g_array_index(candidates, struct candidate, i);
        if (displaces(earlier, leader))
            leader = earlier;
    }
    return leader;
}
