#include "reports/means.h"

#include "reports/table.h"

#include <math.h>

static void include_row(struct group_mean *mean, const struct row *row)
{
    const double speedup = row_speedup(row);
    if (mean->problems++ == 0)
        mean->speedup = mean->least = mean->most = speedup;
    mean->speedup *= pow(speedup / mean->speedup, 1.0 / mean->problems);
    mean->least = fmin(mean->least, speedup);
    mean->most = fmax(mean->most, speedup);
    mean->losses += row_vendor_is_faster(row);
}

/* Finds or appends the group's mean. `places` maps a group's name to its index plus one. */
static struct group_mean *mean_of(GArray *means, GHashTable *places, const char *group)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, group));
    if (place == 0) {
        const struct group_mean mean = {.group = group};
        place = g_array_append_val(means, mean)->len;
        g_hash_table_insert(places, (gpointer)group, GUINT_TO_POINTER(place));
    }
    return &g_array_index(means, struct group_mean, place - 1);
}

GArray *means_by_group(const GArray *rows)
{
    GArray *means = g_array_new(FALSE, FALSE, sizeof(struct group_mean));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    struct group_mean all = {};
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        if (row_speedup(row) <= 0)
            continue;
        include_row(&all, row);
        if (row->group)
            include_row(mean_of(means, places, row->group), row);
    }
    const int in_first = means->len ? g_array_index(means, struct group_mean, 0).problems : 0;
    if (all.problems > in_first)
        g_array_append_val(means, all);
    return means;
}

void means_print(const GArray *rows, FILE *out)
{
    enum { GROUP, PROBLEMS, SPEEDUP, LEAST, MOST, NOTE };
    static const struct column columns[] = {
        [GROUP] = {"group", ALIGN_LEFT},
        [PROBLEMS] = {"problems", ALIGN_RIGHT},
        [SPEEDUP] = {"geomean speed-up", ALIGN_RIGHT},
        [LEAST] = {"least", ALIGN_RIGHT},
        [MOST] = {"most", ALIGN_RIGHT},
        [NOTE] = {"note", ALIGN_LEFT},
    };
    g_autoptr(GArray) means = means_by_group(rows);
    if (means->len == 0)
        return;
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < means->len; i++) {
        const struct group_mean *mean = &g_array_index(means, struct group_mean, i);
        table_add_row(table);
        table_set(table, GROUP, "%s", mean->group ? mean->group : "all");
        table_set(table, PROBLEMS, "%d", mean->problems);
        table_set(table, SPEEDUP, "%.3f", mean->speedup);
        table_set(table, LEAST, "%.3f", mean->least);
        table_set(table, MOST, "%.3f", mean->most);
        if (mean->losses > 0)
            table_set(table, NOTE, "vendor is faster on %d", mean->losses);
    }
    fputc('\n', out);
    table_print(table, out);
    table_free(table);
}
