/* The winners' verified binaries, for libtiletune. kernels/runtime/bundle.h defines the file. */
#include "kernels/runtime/bundle.h"
#include "db/stretch.h"
#include "kernels/plan.h"
#include "kernels/version.h"
#include "reports/export/export.h"

/* The parts of a struct tt_bundle, while they grow. */
struct parts {
    GArray *binaries, *kernels, *stretches;
    GArray *entries;          /* of the kernels */
    GHashTable *binary_index; /* from GBytes, which it owns, to an index */
    GHashTable *kernel_index; /* from a pointer to an entry, to an index */
};

/*
 * A recipe is not stored: it follows from the config, but only by the generator that made the
 * binary. Another's binary may even take other parameters.
 */
static bool has_known_recipe(const struct db_entry *entry)
{
    return strcmp(entry->run.generator, version_generator()) == 0;
}

/* The entries that can be bundled, or null. */
static GPtrArray *choose_entries(const struct export_request *request, struct tt_error *error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < request->entries->len; i++) {
        struct db_entry *entry = &g_array_index(request->entries, struct db_entry, i);
        if (!entry->has_winner)
            continue;
        if (has_known_recipe(entry)) {
            g_ptr_array_add(chosen, entry);
            continue;
        }
        tt_fail(error, TT_NEGATIVE, "another version of tiletune made its kernel; tune it again");
        if (!export_leave_out(request, &entry->key, error))
            return nullptr;
    }
    return chosen->len || export_fail_empty(error) ? g_steal_pointer(&chosen) : nullptr;
}

/* A run may have stored another winner since the entry was read. */
static GBytes *binary_of(struct db *db, const struct db_entry *entry, struct tt_error *error)
{
    g_autoptr(GBytes) binary = db_winner_binary(db, &entry->key, error);
    struct winner now;
    if (!binary || !db_winner(db, &entry->key, &now, error))
        return nullptr;
    if (now.run == entry->winner.run && config_equal(&now.config, &entry->winner.config))
        return g_steal_pointer(&binary);
    tt_fail(error, TT_ENVIRONMENT, "a run has just replaced its winner; export again");
    return nullptr;
}

static size_t add_binary(struct parts *parts, GBytes *binary)
{
    if (!g_hash_table_contains(parts->binary_index, binary)) {
        const struct tt_blob blob = {g_bytes_get_data(binary, nullptr), g_bytes_get_size(binary)};
        g_hash_table_insert(parts->binary_index, g_bytes_ref(binary),
                            GUINT_TO_POINTER(parts->binaries->len));
        g_array_append_val(parts->binaries, blob);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(parts->binary_index, binary));
}

static bool add_kernel(struct parts *parts, struct db *db, const struct db_entry *entry,
                       struct tt_error *error)
{
    const struct db_key *key = &entry->key;
    const struct target *target = target_find(key->gpu.target, error);
    struct plan plan;
    if (!target || !plan_make_or_fail(&plan, target, &key->problem, &entry->winner.config, error))
        return false;
    g_autoptr(GBytes) binary = binary_of(db, entry, error);
    if (!binary)
        return false;
    const struct tt_bundled_kernel kernel = {key->problem, plan.recipe, add_binary(parts, binary)};
    g_hash_table_insert(parts->kernel_index, (gpointer)entry,
                        GUINT_TO_POINTER(parts->kernels->len));
    g_array_append_val(parts->kernels, kernel);
    g_array_append_val(parts->entries, *entry);
    return true;
}

static bool add_stretch(struct parts *parts, struct db *db, const struct stretch *stretch,
                        struct tt_error *error)
{
    if (!g_hash_table_contains(parts->kernel_index, stretch->entry) &&
        !add_kernel(parts, db, stretch->entry, error)) {
        g_autofree char *key = export_key_text(&stretch->entry->key);
        return tt_error_prefix(error, "%s", key);
    }
    const struct tt_stretch added = {
        stretch->first_m, stretch->last_m,
        GPOINTER_TO_UINT(g_hash_table_lookup(parts->kernel_index, stretch->entry)),
        stretch->vendor_is_faster};
    g_array_append_val(parts->stretches, added);
    return true;
}

static bool write_parts(const struct parts *parts, struct export_request request, GString *out,
                        struct tt_error *error)
{
    g_autoptr(GString) table = g_string_new(nullptr);
    request.entries = parts->entries;
    if (!export_table.write(&request, table, error))
        return false;
    const struct gpu *gpu = &request.device->gpu;
    struct tt_bundle bundle = {
        .gpu = {.multiprocessors = gpu->multiprocessors, .l2_bytes = gpu->l2_bytes},
        .binary_count = parts->binaries->len,
        .kernel_count = parts->kernels->len,
        .stretch_count = parts->stretches->len,
        .binaries = (void *)parts->binaries->data,
        .kernels = (void *)parts->kernels->data,
        .stretches = (void *)parts->stretches->data,
        .table = {table->str, table->len},
    };
    g_strlcpy(bundle.gpu.target, gpu->target, sizeof bundle.gpu.target);
    const size_t start = out->len;
    g_string_set_size(out, start + tt_bundle_encode(&bundle, nullptr));
    tt_bundle_encode(&bundle, out->str + start);
    return true;
}

static bool write_bundle(const struct export_request *request, GString *out, struct tt_error *error)
{
    if (request->device->gpu.simulated)
        return tt_fail(error, TT_NEGATIVE,
                       "a bundle holds only binaries that were verified on a GPU; tune on one");
    g_autoptr(GPtrArray) chosen = choose_entries(request, error);
    if (!chosen)
        return false;
    g_autoptr(GArray) coverage = request->cover(chosen);

    g_autoptr(GArray) binaries = g_array_new(FALSE, FALSE, sizeof(struct tt_blob));
    g_autoptr(GArray) kernels = g_array_new(FALSE, FALSE, sizeof(struct tt_bundled_kernel));
    g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(struct tt_stretch));
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct db_entry));
    g_autoptr(GHashTable) binary_index =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr);
    g_autoptr(GHashTable) kernel_index = g_hash_table_new(nullptr, nullptr);
    struct parts parts = {binaries, kernels, stretches, entries, binary_index, kernel_index};
    for (guint i = 0; i < coverage->len; i++) {
        if (!add_stretch(&parts, request->db, &g_array_index(coverage, struct stretch, i), error))
            return false;
    }
    return write_parts(&parts, *request, out, error);
}

const struct export_format export_bundle = {.write = write_bundle, .is_binary = true};
