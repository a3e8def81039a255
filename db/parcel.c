#include "db/parcel.h"

#include "db/shares.h"

enum { PARCEL_BYTES = 1 << 20 };

struct entry {
    enum tree tree;
    struct span key, value;
};

static void entry_append(GByteArray *list, struct entry entry)
{
    g_byte_array_append(list, (const uint8_t[]){(uint8_t)entry.tree}, 1);
    sized_append(sized_append(list, entry.key), entry.value);
}

static bool entry_take(struct span *list, struct entry *entry)
{
    const uint8_t *tree = span_take(list, 1);
    if (tree)
        entry->tree = *tree;
    return tree && sized_take(list, &entry->key) && sized_take(list, &entry->value);
}

/* ---- Packing */

struct packer {
    struct txn txn;
    GByteArray *parcel;
    GHashTable *packed; /* the addresses of the values that need not be packed again */
};

static void pack_once(struct packer *packer, enum tree tree, struct span key)
{
    struct span value;
    if (!txn_get(&packer->txn, tree, key, &value))
        txn_report_damage(&packer->txn);
    else if (g_hash_table_add(packer->packed, (gpointer)value.data))
        entry_append(packer->parcel, (struct entry){tree, key, value});
}

static void pack_device(struct packer *packer, struct span problem)
{
    const struct span identity = record_skip(&problem);
    struct db_device device = {};
    tree_get(&packer->txn, TREE_DEVICES, identity, RECORD_DEVICE, &device);
    g_autoptr(GByteArray) latest = key_of_run(device.latest.id);
    pack_once(packer, TREE_RUNS, span_of(latest));
    pack_once(packer, TREE_DEVICES, identity);
}

static void pack_what_share_names(struct packer *packer, struct entry entry)
{
    struct share share;
    struct stored_winner stored = {};
    pack_once(packer, TREE_RUNS, entry.key);
    if (!share_decode(entry.key, entry.value, &share) || !share_winner(&share, &stored) ||
        !(stored.binary.high || stored.binary.low))
        return;
    g_autoptr(GByteArray) binary = key_of_binary(stored.binary);
    pack_once(packer, TREE_BINARIES, span_of(binary));
}

static void list_entries(struct packer *packer, enum tree tree, struct span prefix,
                         GByteArray *list)
{
    struct scan scan = scan_begin(&packer->txn, tree, prefix);
    while (scan_next(&scan)) {
        const struct entry entry = {tree, scan.key, scan.value};
        entry_append(list, entry);
        if (tree == TREE_SHARES)
            pack_what_share_names(packer, entry);
    }
    scan_end(&scan);
}

static void pack_problem(struct packer *packer, struct span problem)
{
    g_autoptr(GByteArray) trials = key_of_trials(problem);
    g_autoptr(GByteArray) list = g_byte_array_new();
    pack_device(packer, problem);
    list_entries(packer, TREE_SHARES, problem, list);
    list_entries(packer, TREE_TRIALS, span_of(trials), list);
    entry_append(packer->parcel, (struct entry){TREE_PROBLEMS, problem, span_of(list)});
}

/* Packs until the parcel is full; false if there was nothing left. */
static bool fill_parcel(struct packer *packer, struct scan *changes, uint64_t since)
{
    g_byte_array_set_size(packer->parcel, 0);
    while (packer->parcel->len < PARCEL_BYTES && scan_next(changes)) {
        uint64_t changed = 0;
        record_take(&changes->value, RECORD_CHANGE, &changed);
        if (changed >= since)
            pack_problem(packer, changes->key);
    }
    return packer->parcel->len > 0 && !packer->txn.failure;
}

bool parcels_pack(struct store *store, uint64_t *since, parcel_sink *sink, void *context,
                  struct tt_error *error)
{
    g_autoptr(GByteArray) parcel = g_byte_array_new();
    g_autoptr(GHashTable) packed = g_hash_table_new(nullptr, nullptr);
    struct packer packer = {store_begin_read(store), parcel, packed};
    struct scan changes = scan_begin(&packer.txn, TREE_CHANGES, (struct span){});
    bool delivered = true;
    while (delivered && fill_parcel(&packer, &changes, *since))
        delivered = sink(context, span_of(parcel), error);
    scan_end(&changes);
    *since = txn_number(&packer.txn) + 1;
    return store_end_read(&packer.txn, error) && delivered;
}

/* ---- Unpacking */

/* Takes the shares that are further on than ours, and returns their runs. */
static GArray *take_shares(struct txn *txn, struct span problem, struct span list, bool revive)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct share share;
    for (struct entry entry; entry_take(&list, &entry) && entry.tree == TREE_SHARES;) {
        if (share_decode(entry.key, entry.value, &share) &&
            shares_offer(txn, problem, share, revive))
            g_array_append_val(runs, share.run);
    }
    return runs;
}

static void replace_trials(struct txn *txn, struct span problem, struct span list,
                           const GArray *runs)
{
    shares_delete_trials(txn, problem, runs);
    g_autoptr(GByteArray) key = key_of_trials(problem);
    const guint prefix_size = key->len;
    for (struct entry entry; entry_take(&list, &entry);) {
        if (entry.tree != TREE_TRIALS || !trial_is_from(entry.key, runs))
            continue;
        span_append(g_byte_array_set_size(key, prefix_size), entry.key);
        txn_put(txn, TREE_TRIALS, span_of(key), entry.value);
    }
}

/* Returns whether the problem gained something. */
static bool unpack_problem(struct txn *txn, struct span problem, struct span list,
                           enum unpacking unpacking)
{
    g_autoptr(GArray) runs = take_shares(txn, problem, list, unpacking == UNPACK_FOREIGN);
    const bool gained = runs->len > 0;
    if (gained) {
        replace_trials(txn, problem, list, runs);
        shares_settle(txn, problem);
    }
    if (unpacking == UNPACK_ADOPTED || (unpacking == UNPACK_FOREIGN && gained))
        tree_note_change(txn, problem);
    else if (gained && !txn_get(txn, TREE_CHANGES, problem, &(struct span){}))
        tree_put(txn, TREE_CHANGES, problem, RECORD_CHANGE, &(uint64_t){});
    return gained;
}

struct delivery {
    struct span parcel;
    enum unpacking unpacking;
    size_t *changed;
};

static void unpack(struct txn *txn, const void *context)
{
    const struct delivery *delivery = context;
    struct span rest = delivery->parcel;
    *delivery->changed = 0;
    for (struct entry entry; entry_take(&rest, &entry);) {
        if (entry.tree == TREE_PROBLEMS)
            *delivery->changed += unpack_problem(txn, entry.key, entry.value, delivery->unpacking);
        else if (entry.tree == TREE_DEVICES)
            tree_update_device(txn, entry.key, entry.value);
        else if (entry.tree == TREE_RUNS || entry.tree == TREE_BINARIES)
            txn_put(txn, entry.tree, entry.key, entry.value);
    }
}

bool parcel_unpack(void *recipient, struct span parcel, struct tt_error *error)
{
    struct recipient *to = recipient;
    size_t changed = 0;
    if (!store_write(to->store, unpack, &(struct delivery){parcel, to->unpacking, &changed}, error))
        return false;
    to->changed += changed;
    return true;
}

/* ---- Taking a census */

GHashTable *census_new(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 nullptr);
}

/* A share's value counts its commits, so it stands for its trials too. */
static GBytes *fingerprint(struct span problem, struct entry share)
{
    g_autoptr(GByteArray) all = span_append(g_byte_array_new(), problem);
    entry_append(all, share);
    const struct digest digest = digest_of(span_of(all));
    return g_bytes_new(&digest, sizeof digest);
}

bool census_add(void *census, struct span parcel, struct tt_error *)
{
    for (struct entry problem, share; entry_take(&parcel, &problem);) {
        while (problem.tree == TREE_PROBLEMS && entry_take(&problem.value, &share) &&
               share.tree == TREE_SHARES)
            g_hash_table_add(census, fingerprint(problem.key, share));
    }
    return true;
}

static bool census_covers(GHashTable *census, struct txn *txn, struct span problem)
{
    bool covered = true;
    struct scan scan = scan_begin(txn, TREE_SHARES, problem);
    while (covered && scan_next(&scan)) {
        g_autoptr(GBytes) share =
            fingerprint(problem, (struct entry){TREE_SHARES, scan.key, scan.value});
        covered = g_hash_table_contains(census, share);
    }
    scan_end(&scan);
    return covered;
}

void census_mark_missing(GHashTable *census, struct txn *txn)
{
    g_autoptr(GByteArray) missing = g_byte_array_new();
    struct scan scan = scan_begin(txn, TREE_CHANGES, (struct span){});
    while (scan_next(&scan)) {
        if (!census_covers(census, txn, scan.key))
            sized_append(missing, scan.key);
    }
    scan_end(&scan);
    for (struct span rest = span_of(missing), problem; rest.size && sized_take(&rest, &problem);)
        tree_note_change(txn, problem);
}
