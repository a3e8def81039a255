#include "src/shard.h"

#include <stdio.h>

enum { MOST_SHARDS = 10000 };

bool shard_parse(const char *text, struct shard *shard, struct tt_error *error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    gint64 index = 0, count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_signed(parts[1], 10, 1, MOST_SHARDS, &count, nullptr) ||
        !g_ascii_string_to_signed(parts[0], 10, 0, count - 1, &index, nullptr)) {
        return tt_fail(error, TT_BAD_INPUT,
                       "--shard is '%s': give I/N, with I from 0 to N-1 and N up to %d", text,
                       MOST_SHARDS);
    }
    *shard = (struct shard){(int)index, (int)count};
    return true;
}

struct family {
    char name[64];
    GArray *problems; /* their indices in the workload, as size_t */
};

static void family_free(gpointer data)
{
    struct family *family = data;
    g_array_unref(family->problems);
    g_free(family);
}

static gint most_problems_first(gconstpointer first, gconstpointer second)
{
    const struct family *a = first, *b = second;
    const int difference = (int)b->problems->len - (int)a->problems->len;
    return difference ? difference : strcmp(a->name, b->name);
}

/* A table from names to the families that it owns. */
static GHashTable *find_families(const struct workload *workload)
{
    GHashTable *families = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, family_free);
    for (size_t i = 0; i < workload_count(workload); i++) {
        const struct tt_problem *problem = &workload_item(workload, i)->problem;
        struct family own = {};
        g_snprintf(own.name, sizeof own.name, "%jd %jd %d %d %d %d", (intmax_t)problem->n,
                   (intmax_t)problem->k, problem->dtype[TT_A], problem->dtype[TT_B],
                   problem->dtype[TT_C], problem->accumulator);
        struct family *family = g_hash_table_lookup(families, own.name);
        if (!family) {
            own.problems = g_array_new(FALSE, FALSE, sizeof i);
            family = g_memdup2(&own, sizeof own);
            g_hash_table_insert(families, family->name, family);
        }
        g_array_append_val(family->problems, i);
    }
    return families;
}

static int least_loaded(const guint *loads, int count)
{
    int least = 0;
    for (int i = 1; i < count; i++)
        least = loads[i] < loads[least] ? i : least;
    return least;
}

bool shard_select(struct shard shard, struct workload *workload)
{
    if (shard.count == 0)
        return true;
    const size_t all = workload_count(workload);
    g_autoptr(GHashTable) families = find_families(workload);
    g_autoptr(GList) order = g_list_sort(g_hash_table_get_values(families), most_problems_first);
    g_autofree bool *ours = g_new0(bool, all);
    g_autofree guint *loads = g_new0(guint, shard.count);
    for (const GList *link = order; link; link = link->next) {
        const GArray *problems = ((const struct family *)link->data)->problems;
        const int taker = least_loaded(loads, shard.count);
        loads[taker] += problems->len;
        for (guint i = 0; i < problems->len; i++)
            ours[g_array_index(problems, size_t, i)] = taker == shard.index;
    }
    workload_retain(workload, ours);
    fprintf(stderr, "Shard %d/%d has %zu of %zu problems.\n", shard.index, shard.count,
            workload_count(workload), all);
    return workload_count(workload) > 0;
}
