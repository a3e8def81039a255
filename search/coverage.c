#include "search/coverage.h"

#include "kernels/runtime/bundle.h"
#include "kernels/runtime/integers.h"
#include "search/nearest.h"

enum {
    NEIGHBOURS = 4,        /* on each side, that may lend their winner */
    STEPS_PER_OCTAVE = 32, /* of M, for which a choice is made */
};

/* Winners whose problems differ only in M, in its order. */
struct ladder {
    const struct db_entry **rungs;
    int count;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static gint compare_entries(gconstpointer first, gconstpointer second)
{
    const struct db_key *a = &(*(const struct db_entry *const *)first)->key,
                        *b = &(*(const struct db_entry *const *)second)->key;
    int order = compare_numbers(tt_digest_without_m(&a->problem), tt_digest_without_m(&b->problem));
    order = order ? order : compare_numbers(a->problem.m, b->problem.m);
    return order ? order : timing_rank(a->timing) - timing_rank(b->timing);
}

static struct db_key key_with_m(const struct db_entry *entry, int64_t m)
{
    struct db_key key = entry->key;
    key.problem.m = m;
    return key;
}

static void append(GArray *stretches, struct stretch next)
{
    struct stretch *last =
        stretches->len ? &g_array_index(stretches, struct stretch, stretches->len - 1) : nullptr;
    if (last && last->entry == next.entry && last->last_m + 1 == next.first_m &&
        last->vendor_is_faster == next.vendor_is_faster)
        last->last_m = next.last_m;
    else
        g_array_append_val(stretches, next);
}

/* The vendor sums in an order of its own, so it cannot stand in for a batch-invariant kernel. */
static bool is_beaten(const struct db_entry *closest, const struct db_key *wanted, double us)
{
    const double vendor = closest->winner.vendor.us * work_ratio(wanted, &closest->key);
    return vendor > 0 && vendor < us && !wanted->problem.batch_invariant;
}

/* Of the rungs `above` and the one below it, where either may be missing. */
static const struct db_entry *closest_rung(struct ladder ladder, int above, int64_t m)
{
    const struct db_entry *low = ladder.rungs[MAX(above - 1, 0)],
                          *high = ladder.rungs[MIN(above, ladder.count - 1)];
    return octaves_apart(low->key.problem.m, m) < octaves_apart(high->key.problem.m, m) ? low
                                                                                        : high;
}

/* The untuned M below the rung `above`, which may be one beyond the last. */
static void cover_gap(GArray *stretches, struct ladder ladder, int above)
{
    const int from = MAX(above - NEIGHBOURS, 0), to = MIN(above + NEIGHBOURS, ladder.count);
    const int64_t end =
        above < ladder.count ? ladder.rungs[above]->key.problem.m - 1 : TT_MAX_DIMENSION;
    for (int64_t first = above ? ladder.rungs[above - 1]->key.problem.m + 1 : 1; first <= end;) {
        const int64_t octave = INT64_C(1) << (g_bit_storage(first) - 1);
        int64_t last = MIN(tt_round_up(first, tt_ceil_div(octave, STEPS_PER_OCTAVE)), end);
        for (int i = from; i < to; i++) {
            const int64_t verified_m = ladder.rungs[i]->winner.verified_m;
            last = verified_m >= first ? MIN(last, verified_m) : last;
        }
        const struct db_entry *closest = closest_rung(ladder, above, last);
        const struct db_key wanted = key_with_m(closest, last);
        struct loan loan = {};
        for (int i = from; i < to; i++) {
            if (ladder.rungs[i]->winner.verified_m >= last)
                loan_consider(&loan, ladder.rungs[i], &wanted);
        }
        if (!loan.lender)
            return;
        append(stretches, (struct stretch){loan.lender, first, last,
                                           is_beaten(closest, &wanted, loan.cautious_us)});
        first = last + 1;
    }
}

static void cover_ladder(GArray *stretches, struct ladder ladder)
{
    for (int i = 0; i < ladder.count; i++) {
        const struct db_entry *rung = ladder.rungs[i];
        const int64_t m = rung->key.problem.m;
        cover_gap(stretches, ladder, i);
        append(stretches,
               (struct stretch){rung, m, m, is_beaten(rung, &rung->key, rung->winner.time.us)});
    }
    cover_gap(stretches, ladder, ladder.count);
}

GArray *coverage_of(const GPtrArray *entries)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)entries, nullptr, nullptr);
    g_ptr_array_sort(sorted, compare_entries);
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    g_autofree const struct db_entry **rungs = g_new(const struct db_entry *, sorted->len);
    for (guint next = 0; next < sorted->len;) {
        struct ladder ladder = {rungs, 1};
        rungs[0] = sorted->pdata[next++];
        for (; next < sorted->len; next++) {
            const struct db_entry *entry = sorted->pdata[next];
            const struct db_key alike = key_with_m(rungs[0], entry->key.problem.m);
            if (!tt_problem_equal(&alike.problem, &entry->key.problem))
                break;
            if (entry->key.problem.m > rungs[ladder.count - 1]->key.problem.m)
                rungs[ladder.count++] = entry;
        }
        cover_ladder(stretches, ladder);
    }
    return stretches;
}
