#include "reports/export/shortlist.h"

#include "kernels/problem_fields.h"
#include "reports/export/listing.h"
#include "reports/trial_rows.h"

/* Raise it when a member goes away or changes its meaning. */
enum { SCHEMA_VERSION = 1 };

static int compare_rows(gconstpointer first, gconstpointer second)
{
    const struct row *a = first, *b = second;
    if (a->stale != b->stale)
        return a->stale - b->stale;
    const double a_us = comparable_us(a->heat_us, a->time),
                 b_us = comparable_us(b->heat_us, b->time);
    if (a_us != b_us)
        return a_us < b_us ? -1 : 1;
    return memcmp(&a->config, &b->config, sizeof a->config);
}

/* Our fastest trials are mostly variations of one tile, which would give the consumer no choice. */
static bool has_tile(const struct shortlist *list, const struct config *config)
{
    for (int i = 0; i < list->count; i++) {
        const int *block = list->configs[i].block;
        if (block[AXIS_M] == config->block[AXIS_M] && block[AXIS_N] == config->block[AXIS_N])
            return true;
    }
    return false;
}

static void offer(struct shortlist *list, const struct consumer *consumer,
                  const struct config *config)
{
    if (list->count < SHORTLIST_MOST && !has_tile(list, config) &&
        consumer->expresses((struct instance){list->target, &list->key->problem, config}))
        list->configs[list->count++] = *config;
}

/* Fails with TT_NEGATIVE if the list stays empty. */
static bool fill(struct shortlist *list, const struct export_request *request,
                 const struct db_entry *entry, struct tt_error *error)
{
    const struct consumer *consumer = request->format->consumer;
    if (!consumer_takes(consumer, list->target, &entry->key.problem, error))
        return false;
    g_autoptr(GArray) rows = trial_rows(request->db, request->device, entry, false, error);
    if (!rows)
        return false;
    g_array_sort(rows, compare_rows);
    offer(list, consumer, &entry->winner.config);
    for (guint i = 0; i < rows->len; i++)
        offer(list, consumer, &g_array_index(rows, struct row, i).config);
    return list->count > 0 ||
           tt_fail(error, TT_NEGATIVE,
                   "%s can express none of its trials; run 'tiletune tune --for %s --timing %s'",
                   consumer->name, export_format_name(request->format),
                   timing_name(entry->key.timing));
}

/* Of two that share a lookup key. No consumer overlaps its launches, as chained ones do. */
static bool is_preferred(const struct db_key *a, const struct db_key *b)
{
    if (a->problem.m != b->problem.m)
        return a->problem.m > b->problem.m;
    return timing_rank(a->timing) < timing_rank(b->timing);
}

static void settle(struct shortlist *kept, struct shortlist rival,
                   const struct export_request *request)
{
    const struct db_key *loser = rival.key;
    if (is_preferred(rival.key, kept->key)) {
        loser = kept->key;
        *kept = rival;
    }
    g_autofree char *other = export_key_text(kept->key);
    g_autofree char *reason = g_strconcat("its key goes to ", other, nullptr);
    if (!tt_problem_equal(&loser->problem, &kept->key->problem))
        export_note_omission(request, loser, reason);
}

/* `places` maps lookup keys to indices of `lists`. */
static void place(GArray *lists, GHashTable *places, const char *key, struct shortlist list,
                  const struct export_request *request)
{
    gpointer index = nullptr;
    if (g_hash_table_lookup_extended(places, key, nullptr, &index)) {
        settle(&g_array_index(lists, struct shortlist, GPOINTER_TO_UINT(index)), list, request);
        return;
    }
    g_hash_table_insert(places, g_strdup(key), GUINT_TO_POINTER(lists->len));
    g_array_append_val(lists, list);
}

GArray *shortlists_choose(const struct export_request *request, lookup_key *key_of,
                          struct tt_error *error)
{
    const struct target *target = target_find(request->device->gpu.target, error);
    if (!target)
        return nullptr;
    g_autoptr(GArray) lists = g_array_new(FALSE, FALSE, sizeof(struct shortlist));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < request->entries->len; i++) {
        const struct db_entry *entry = &g_array_index(request->entries, struct db_entry, i);
        struct shortlist list = {.target = target, .key = &entry->key};
        if (!entry->has_winner)
            continue;
        if (fill(&list, request, entry, error)) {
            g_autofree char *key = key_of(&entry->key.problem);
            place(lists, places, key, list, request);
        } else if (!export_leave_out(request, &entry->key, error)) {
            return nullptr;
        }
    }
    if (lists->len == 0) {
        export_fail_empty(error);
        return nullptr;
    }
    if (request->device->gpu.simulated)
        g_string_append(request->notes, "these configs are estimated: the device is simulated\n");
    return g_steal_pointer(&lists);
}

bool shortlists_write(const struct export_request *request, GString *out, struct tt_error *error)
{
    g_autoptr(GArray) lists = shortlists_choose(request, problem_to_text, error);
    if (!lists)
        return false;
    json_t *head =
        json_pack("{s:i,s:s,s:o}", "schema_version", SCHEMA_VERSION, "format",
                  export_format_name(request->format), "device", device_to_json(request->device));
    struct listing listing = listing_begin(out, head, "entries");
    for (guint i = 0; i < lists->len; i++) {
        const struct shortlist *list = &g_array_index(lists, struct shortlist, i);
        json_t *configs = json_array();
        for (int j = 0; j < list->count; j++)
            json_array_append_new(configs, request->format->spell(shortlist_instance(list, j)));
        listing_add(&listing,
                    json_pack("{s:o,s:s,s:o}", "problem", problem_to_json(&list->key->problem),
                              "timing", timing_name(list->key->timing), "configs", configs));
    }
    listing_end(&listing);
    return true;
}
