/*
 * The trees, in the records of encoding.h:
 *
 *     tree      key                                      value
 *     devices   IDENTITY                                 DEVICE
 *     runs      RUN_ID                                   RUN
 *     problems  IDENTITY PROBLEM                         TALLY
 *     winners   IDENTITY PROBLEM                         CONFIG WINNER
 *     trials    digest(IDENTITY PROBLEM) CONFIG RUN_ID   TRIAL
 *     binaries  digest(binary)                           the binary
 *
 * Keys depend on nothing but content, so they are the same in every database. Records that a later
 * version wrote, and this one does not understand, are passed over.
 */
#include "db/db.h"

#include "db/encoding.h"
#include "db/store.h"

struct db {
    struct store *store;
};

struct db *db_open(const char *folder, enum db_access access, struct tt_error *error)
{
    const struct db db = {store_open(folder, access == DB_WRITE, error)};
    return db.store ? g_memdup2(&db, sizeof db) : NULL;
}

void db_close(struct db *db)
{
    if (db)
        store_close(db->store);
    g_free(db);
}

const char *db_crash_cause(void)
{
    return store_crash_cause();
}

/* ---- Keys. The caller frees each. */

static GByteArray *encode(enum record record, const void *object)
{
    return record_append(g_byte_array_new(), record, object);
}

static GByteArray *device_key(const struct gpu *gpu)
{
    const struct gpu identity = gpu_identity(gpu);
    return encode(RECORD_IDENTITY, &identity);
}

static GByteArray *problem_key(const struct db_key *key)
{
    return record_append(device_key(&key->gpu), RECORD_PROBLEM, key);
}

static GByteArray *digest_key(struct digest digest)
{
    return digest_append(g_byte_array_new(), digest);
}

static GByteArray *trials_prefix(const GByteArray *problem)
{
    return digest_key(digest_of(span_of(problem)));
}

/* ---- Single records. Each getter fills in a zeroed object, and is false if it finds none. */

static bool get(struct txn *txn, enum tree tree, const GByteArray *key, enum record record,
                void *object)
{
    struct span value;
    return txn_get(txn, tree, span_of(key), &value) && record_take(&value, record, object);
}

static void put(struct txn *txn, enum tree tree, const GByteArray *key, enum record record,
                const void *object)
{
    g_autoptr(GByteArray) value = encode(record, object);
    txn_put(txn, tree, span_of(key), span_of(value));
}

static bool get_run(struct txn *txn, uint64_t id, struct stored_run *stored)
{
    g_autoptr(GByteArray) key = encode(RECORD_RUN_ID, &id);
    stored->run.id = id;
    return get(txn, TREE_RUNS, key, RECORD_RUN, stored);
}

/* A run that another record names, and that must therefore exist. */
static struct stored_run named_run(struct txn *txn, uint64_t id)
{
    struct stored_run stored = {0};
    if (!get_run(txn, id, &stored))
        txn_report_damage(txn);
    return stored;
}

/* How many distinct configs were tried. */
static int get_tally(struct txn *txn, const GByteArray *problem)
{
    int tally = 0;
    get(txn, TREE_PROBLEMS, problem, RECORD_TALLY, &tally);
    return tally;
}

static bool get_winner(struct txn *txn, const GByteArray *problem, struct stored_winner *stored)
{
    struct span value;
    return txn_get(txn, TREE_WINNERS, span_of(problem), &value) &&
           record_take(&value, RECORD_CONFIG, &stored->winner.config) &&
           record_take(&value, RECORD_WINNER, stored);
}

/* ---- Writing */

static void put_run(struct txn *txn, const struct gpu *gpu, const struct run *run)
{
    struct stored_run stored = {0};
    if (!get_run(txn, run->id, &stored)) {
        g_autoptr(GByteArray) key = encode(RECORD_RUN_ID, &run->id);
        put(txn, TREE_RUNS, key, RECORD_RUN, &(struct stored_run){*run, txn_number(txn)});
    }
    g_autoptr(GByteArray) identity = device_key(gpu);
    struct db_device device = {0};
    if (!get(txn, TREE_DEVICES, identity, RECORD_DEVICE, &device) ||
        named_run(txn, device.latest.id).run.date <= run->date)
        put(txn, TREE_DEVICES, identity, RECORD_DEVICE, &(struct db_device){*gpu, *run});
}

/* Returns whether this is the first trial of its config. */
static bool put_trial(struct txn *txn, const GByteArray *problem, const struct trial *trial)
{
    g_autoptr(GByteArray) key =
        record_append(trials_prefix(problem), RECORD_CONFIG, &trial->config);
    struct scan earlier = scan_begin(txn, TREE_TRIALS, span_of(key));
    const bool is_first = !scan_next(&earlier);
    scan_end(&earlier);
    put(txn, TREE_TRIALS, record_append(key, RECORD_RUN_ID, &trial->run), RECORD_TRIAL, trial);
    return is_first;
}

static void put_winner(struct txn *txn, const GByteArray *problem, const struct winner *winner,
                       GBytes *binary)
{
    struct stored_winner stored = {.winner = *winner};
    if (binary) {
        const struct span content = {g_bytes_get_data(binary, NULL), g_bytes_get_size(binary)};
        stored.binary = digest_of(content);
        g_autoptr(GByteArray) key = digest_key(stored.binary);
        txn_put(txn, TREE_BINARIES, span_of(key), content);
    }
    g_autoptr(GByteArray) value = encode(RECORD_CONFIG, &winner->config);
    record_append(value, RECORD_WINNER, &stored);
    txn_put(txn, TREE_WINNERS, span_of(problem), span_of(value));
}

struct commit {
    const struct db_key *key;
    const struct db_update *update;
};

static void write_update(struct txn *txn, const void *context)
{
    const struct commit *commit = context;
    const struct db_update *update = commit->update;
    g_autoptr(GByteArray) problem = problem_key(commit->key);
    put_run(txn, &commit->key->gpu, update->run);

    int tally = get_tally(txn, problem);
    for (size_t i = 0; i < update->trial_count; i++)
        tally += put_trial(txn, problem, &update->trials[i]);
    put(txn, TREE_PROBLEMS, problem, RECORD_TALLY, &tally);

    if (update->winner)
        put_winner(txn, problem, update->winner, update->binary);
    else if (update->drop_winner)
        txn_delete(txn, TREE_WINNERS, span_of(problem));
}

bool db_commit(struct db *db, const struct db_key *key, const struct db_update *update,
               struct tt_error *error)
{
    g_assert(update->run && update->run->id != 0);
    return store_write(db->store, write_update, &(struct commit){key, update}, error);
}

/* ---- Reading */

/* Ends the transaction, and returns the list that it read, or NULL. */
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
    if (a->run == b->run)
        return 0;
    const struct stored_run x = named_run(txn, a->run), y = named_run(txn, b->run);
    if (x.run.date != y.run.date)
        return x.run.date < y.run.date ? -1 : 1;
    return x.arrival < y.arrival ? -1 : 1;
}

GArray *db_trials(struct db *db, const struct db_key *key, struct tt_error *error)
{
    g_autoptr(GByteArray) problem = problem_key(key);
    g_autoptr(GByteArray) prefix = trials_prefix(problem);
    GArray *trials = g_array_new(FALSE, FALSE, sizeof(struct trial));
    struct txn txn = store_begin_read(db->store);
    struct scan scan = scan_begin(&txn, TREE_TRIALS, span_of(prefix));
    int found = 0;
    for (; scan_next(&scan); found++) {
        struct trial trial = {0};
        if (record_take(&scan.key, RECORD_CONFIG, &trial.config) &&
            record_take(&scan.key, RECORD_RUN_ID, &trial.run) &&
            record_take(&scan.value, RECORD_TRIAL, &trial))
            g_array_append_val(trials, trial);
    }
    scan_end(&scan);
    if (found < get_tally(&txn, problem))
        txn_report_damage(&txn);
    g_array_sort_with_data(trials, compare_by_run, &txn);
    return end_list(&txn, trials, error);
}

GArray *db_devices(struct db *db, struct tt_error *error)
{
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(struct db_device));
    struct txn txn = store_begin_read(db->store);
    struct scan scan = scan_begin(&txn, TREE_DEVICES, (struct span){0});
    while (scan_next(&scan)) {
        struct db_device device = {0};
        if (!record_take(&scan.key, RECORD_IDENTITY, &device.gpu) ||
            !record_take(&scan.value, RECORD_DEVICE, &device))
            continue;
        device.latest = named_run(&txn, device.latest.id).run;
        g_array_append_val(devices, device);
    }
    scan_end(&scan);
    return end_list(&txn, devices, error);
}

static struct db_entry read_entry(struct txn *txn, const struct db_key *key)
{
    g_autoptr(GByteArray) problem = problem_key(key);
    struct db_entry entry = {.key = *key, .trials = get_tally(txn, problem)};
    struct stored_winner stored = {0};
    entry.has_winner = get_winner(txn, problem, &stored);
    if (entry.has_winner) {
        entry.winner = stored.winner;
        entry.run = named_run(txn, stored.winner.run).run;
    }
    return entry;
}

/* The device's keys in the tree of problems or of winners. */
static GArray *read_keys(struct txn *txn, enum tree tree, const struct gpu *gpu)
{
    g_autoptr(GByteArray) prefix = device_key(gpu);
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(struct db_key));
    struct scan scan = scan_begin(txn, tree, span_of(prefix));
    while (scan_next(&scan)) {
        struct db_key key = {.gpu = *gpu};
        if (record_take(&scan.key, RECORD_PROBLEM, &key))
            g_array_append_val(keys, key);
    }
    scan_end(&scan);
    return keys;
}

GArray *db_entries(struct db *db, const struct gpu *gpu, struct tt_error *error)
{
    struct txn txn = store_begin_read(db->store);
    g_autoptr(GArray) keys = read_keys(&txn, TREE_PROBLEMS, gpu);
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
    return end_list(&txn, read_keys(&txn, TREE_WINNERS, gpu), error);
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
    g_autoptr(GByteArray) problem = problem_key(key);
    g_autoptr(GBytes) binary = NULL;
    struct stored_winner stored = {0};
    struct txn txn = store_begin_read(db->store);
    if (get_winner(&txn, problem, &stored)) {
        g_autoptr(GByteArray) name = digest_key(stored.binary);
        struct span content;
        if (txn_get(&txn, TREE_BINARIES, span_of(name), &content))
            binary = g_bytes_new(content.data, content.size);
    }
    return end_lookup(&txn, binary != NULL, "binary", error) ? g_steal_pointer(&binary) : NULL;
}

bool db_run(struct db *db, uint64_t id, struct run *run, struct tt_error *error)
{
    struct stored_run stored = {0};
    struct txn txn = store_begin_read(db->store);
    const bool found = get_run(&txn, id, &stored);
    *run = stored.run;
    return end_lookup(&txn, found, "run", error);
}
