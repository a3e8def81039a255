#include "db/db.h"

#include "db/location.h"
#include "db/parcel.h"
#include "db/replica.h"
#include "db/shares.h"

#include <sys/stat.h>

struct db {
    char *folder;
    enum db_access access;
    struct replica *replica; /* Null unless the folder holds snapshots */
    struct store *store;     /* the replica's, or else the folder's own */
};

static bool attach(struct db *db, struct tt_error *error)
{
    const bool writable = db->access == DB_WRITE;
    bool shared = false;
    if (!location_is_shared(db->folder, &shared, error))
        return false;
    if (replica_is_required(db->folder) || (shared && writable)) {
        db->replica = replica_open(db->folder, writable, error);
        db->store = db->replica ? replica_store(db->replica) : nullptr;
    } else {
        const enum store_access reading = shared ? STORE_READ_UNLOCKED : STORE_READ;
        db->store = store_open(db->folder, writable ? STORE_WRITE : reading, error);
    }
    return db->store != nullptr;
}

struct db *db_open(const char *folder, enum db_access access, struct tt_error *error)
{
    struct db *db = g_new(struct db, 1);
    *db = (struct db){.folder = g_strdup(folder), .access = access};
    if (!attach(db, error))
        g_clear_pointer(&db, db_close);
    return db;
}

bool db_publish(struct db *db, struct tt_error *error)
{
    return !db->replica || db->access != DB_WRITE || replica_publish(db->replica, error);
}

void db_close(struct db *db)
{
    if (!db)
        return;
    db_publish(db, nullptr);
    if (db->replica)
        replica_close(db->replica);
    else if (db->store)
        store_close(db->store);
    g_free(db->folder);
    g_free(db);
}

const char *db_crash_cause(void)
{
    return store_crash_cause();
}

/* ---- Writing */

static bool change(struct db *db, txn_body *body, const void *context, struct tt_error *error)
{
    g_assert(db->access == DB_WRITE);
    return store_write(db->store, body, context, error) &&
           (!db->replica || replica_publish_if_due(db->replica, error));
}

static void put_run(struct txn *txn, const struct gpu *gpu, const struct run *run)
{
    if (!tree_get_run(txn, run->id, &(struct stored_run){})) {
        g_autoptr(GByteArray) key = key_of_run(run->id);
        const struct stored_run stored = {*run, txn_count(txn, TREE_RUNS)};
        tree_put(txn, TREE_RUNS, span_of(key), RECORD_RUN, &stored);
    }
    g_autoptr(GByteArray) identity = key_of_device(gpu);
    g_autoptr(GByteArray) device = record_new(RECORD_DEVICE, &(struct db_device){*gpu, *run});
    tree_update_device(txn, span_of(identity), span_of(device));
}

/* Returns whether this is the first trial of its config. */
static bool put_trial(struct txn *txn, struct span problem, const struct trial *trial)
{
    g_autoptr(GByteArray) key =
        record_append(key_of_trials(problem), RECORD_CONFIG, &trial->config);
    const bool is_first = !txn_has_prefix(txn, TREE_TRIALS, span_of(key));
    record_append(key, RECORD_RUN_ID, &trial->run);
    tree_put(txn, TREE_TRIALS, span_of(key), RECORD_TRIAL, trial);
    return is_first;
}

/* Stores the binary, and returns the claim that names it: an empty one without a winner. */
static GByteArray *make_claim(struct txn *txn, const struct winner *winner, GBytes *binary)
{
    if (!winner)
        return g_byte_array_new();
    struct stored_winner stored = {.winner = *winner};
    if (binary) {
        const struct span content = {g_bytes_get_data(binary, nullptr), g_bytes_get_size(binary)};
        stored.binary = digest_of(content);
        g_autoptr(GByteArray) key = key_of_binary(stored.binary);
        txn_put(txn, TREE_BINARIES, span_of(key), content);
    }
    return record_append(record_new(RECORD_CONFIG, &winner->config), RECORD_WINNER, &stored);
}

struct commit {
    struct span problem;
    const struct gpu *gpu;
    const struct db_update *update;
};

static void write_update(struct txn *txn, const void *context)
{
    const struct commit *commit = context;
    const struct db_update *update = commit->update;
    put_run(txn, commit->gpu, update->run);

    int configs = tree_config_count(txn, commit->problem);
    for (size_t i = 0; i < update->trial_count; i++)
        configs += put_trial(txn, commit->problem, &update->trials[i]);

    g_autoptr(GByteArray) claim = make_claim(txn, update->winner, update->binary);
    shares_commit(txn, commit->problem, update->run->id, update->winner || update->drop_winner,
                  span_of(claim));
    tree_set_totals(txn, commit->problem, configs);
}

bool db_commit(struct db *db, const struct db_key *key, const struct db_update *update,
               struct tt_error *error)
{
    g_assert(update->run && update->run->id != 0);
    g_autoptr(GByteArray) problem = key_of_problem(key);
    return change(db, write_update, &(struct commit){span_of(problem), &key->gpu, update}, error);
}

static void forget_keys(struct txn *txn, const void *context)
{
    const GArray *keys = context;
    for (guint i = 0; i < keys->len; i++) {
        g_autoptr(GByteArray) problem = key_of_problem(&g_array_index(keys, struct db_key, i));
        shares_forget(txn, span_of(problem));
    }
}

bool db_forget(struct db *db, const GArray *keys, struct tt_error *error)
{
    return change(db, forget_keys, keys, error);
}

bool db_merge(struct db *db, struct db *source, size_t *changed, struct tt_error *error)
{
    g_assert(db->access == DB_WRITE);
    struct recipient recipient = {db->store, UNPACK_FOREIGN, 0};
    const bool done = parcels_pack(source->store, &(uint64_t){}, parcel_unpack, &recipient, error);
    *changed = recipient.changed;
    return done;
}

/* ---- Reading */

/* Ends the transaction, and returns the list that it read, or null. */
static GArray *end_list(struct txn *txn, GArray *list, struct tt_error *error)
{
    if (!store_end_read(txn, error))
        g_clear_pointer(&list, g_array_unref);
    return list;
}

/* Ends a transaction that looked for one thing. */
static bool end_lookup(struct txn *txn, bool found, const char *what, struct tt_error *error)
{
    return store_end_read(txn, error) &&
           (found || tt_fail(error, TT_NEGATIVE, "no such %s is stored", what));
}

static int compare_by_run(gconstpointer first, gconstpointer second, gpointer txn)
{
    const struct trial *a = first, *b = second;
    return a->run == b->run ? a->place - b->place : tree_compare_runs(txn, a->run, b->run);
}

GArray *db_trials(struct db *db, const struct db_key *key, struct tt_error *error)
{
    g_autoptr(GByteArray) problem = key_of_problem(key);
    g_autoptr(GByteArray) prefix = key_of_trials(span_of(problem));
    GArray *trials = g_array_new(FALSE, FALSE, sizeof(struct trial));
    struct txn txn = store_begin_read(db->store);
    struct scan scan = scan_begin(&txn, TREE_TRIALS, span_of(prefix));
    int found = 0;
    for (; scan_next(&scan); found++) {
        struct trial trial = {};
        if (record_take(&scan.key, RECORD_CONFIG, &trial.config) &&
            record_take(&scan.key, RECORD_RUN_ID, &trial.run) &&
            record_take(&scan.value, RECORD_TRIAL, &trial))
            g_array_append_val(trials, trial);
    }
    scan_end(&scan);
    if (found < tree_config_count(&txn, span_of(problem)))
        txn_report_damage(&txn);
    g_array_sort_with_data(trials, compare_by_run, &txn);
    return end_list(&txn, trials, error);
}

GArray *db_devices(struct db *db, struct tt_error *error)
{
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(struct db_device));
    struct txn txn = store_begin_read(db->store);
    struct scan scan = scan_begin(&txn, TREE_DEVICES, (struct span){});
    while (scan_next(&scan)) {
        struct db_device device = {};
        if (!txn_has_prefix(&txn, TREE_PROBLEMS, scan.key) || /* all were forgotten */
            !record_take(&scan.key, RECORD_IDENTITY, &device.gpu) ||
            !record_take(&scan.value, RECORD_DEVICE, &device))
            continue;
        device.latest = tree_named_run(&txn, device.latest.id).run;
        g_array_append_val(devices, device);
    }
    scan_end(&scan);
    return end_list(&txn, devices, error);
}

static bool get_winner(struct txn *txn, const GByteArray *problem, struct stored_winner *stored)
{
    struct span value;
    return txn_get(txn, TREE_WINNERS, span_of(problem), &value) &&
           record_take(&value, RECORD_CONFIG, &stored->winner.config) &&
           record_take(&value, RECORD_WINNER, stored);
}

static struct db_entry read_entry(struct txn *txn, const struct db_key *key)
{
    g_autoptr(GByteArray) problem = key_of_problem(key);
    struct db_entry entry = {.key = *key, .trials = tree_config_count(txn, span_of(problem))};
    struct stored_winner stored = {};
    entry.has_winner = get_winner(txn, problem, &stored);
    if (entry.has_winner) {
        entry.winner = stored.winner;
        entry.run = tree_named_run(txn, stored.winner.run).run;
    }
    return entry;
}

static GArray *read_keys(struct txn *txn, const struct gpu *gpu, bool only_tuned)
{
    g_autoptr(GByteArray) prefix = key_of_device(gpu);
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(struct db_key));
    struct scan scan = scan_begin(txn, TREE_PROBLEMS, span_of(prefix));
    while (scan_next(&scan)) {
        struct db_key key = {.gpu = *gpu};
        struct totals totals = {};
        record_take(&scan.value, RECORD_TOTALS, &totals);
        if ((totals.has_winner || !only_tuned) && record_take(&scan.key, RECORD_PROBLEM, &key))
            g_array_append_val(keys, key);
    }
    scan_end(&scan);
    return keys;
}

GArray *db_entries(struct db *db, const struct gpu *gpu, struct tt_error *error)
{
    struct txn txn = store_begin_read(db->store);
    g_autoptr(GArray) keys = read_keys(&txn, gpu, false);
    GArray *entries = g_array_sized_new(FALSE, FALSE, sizeof(struct db_entry), keys->len);
    for (guint i = 0; i < keys->len; i++) {
        const struct db_entry entry = read_entry(&txn, &g_array_index(keys, struct db_key, i));
        g_array_append_val(entries, entry);
    }
    return end_list(&txn, entries, error);
}

GArray *db_tuned_keys(struct db *db, const struct gpu *gpu, struct tt_error *error)
{
    struct txn txn = store_begin_read(db->store);
    return end_list(&txn, read_keys(&txn, gpu, true), error);
}

bool db_entry(struct db *db, const struct db_key *key, struct db_entry *entry,
              struct tt_error *error)
{
    struct txn txn = store_begin_read(db->store);
    *entry = read_entry(&txn, key);
    return store_end_read(&txn, error);
}

bool db_winner(struct db *db, const struct db_key *key, struct winner *winner,
               struct tt_error *error)
{
    struct txn txn = store_begin_read(db->store);
    const struct db_entry entry = read_entry(&txn, key);
    *winner = entry.winner;
    return end_lookup(&txn, entry.has_winner, "winner", error);
}

GBytes *db_winner_binary(struct db *db, const struct db_key *key, struct tt_error *error)
{
    g_autoptr(GByteArray) problem = key_of_problem(key);
    g_autoptr(GBytes) binary = nullptr;
    struct stored_winner stored = {};
    struct txn txn = store_begin_read(db->store);
    if (get_winner(&txn, problem, &stored)) {
        g_autoptr(GByteArray) name = key_of_binary(stored.binary);
        struct span content;
        if (txn_get(&txn, TREE_BINARIES, span_of(name), &content))
            binary = g_bytes_new(content.data, content.size);
    }
    return end_lookup(&txn, binary != nullptr, "binary", error) ? g_steal_pointer(&binary)
                                                                : nullptr;
}

bool db_run(struct db *db, uint64_t id, struct run *run, struct tt_error *error)
{
    struct stored_run stored = {};
    struct txn txn = store_begin_read(db->store);
    const bool found = tree_get_run(&txn, id, &stored);
    *run = stored.run;
    return end_lookup(&txn, found, "run", error);
}

bool db_footprint(struct db *db, struct db_footprint *footprint, struct tt_error *error)
{
    g_autofree char *path = g_build_filename(db->folder, "data.mdb", nullptr);
    struct stat status;
    *footprint = (struct db_footprint){.is_shared = db->replica != nullptr};
    if (stat(path, &status) == 0)
        footprint->bytes = status.st_blocks * S_BLKSIZE; /* its length includes a hole */
    return !db->replica ||
           replica_measure(db->replica, &footprint->snapshots, &footprint->bytes, error);
}
