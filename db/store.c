#include "db/store.h"

#include <xxhash.h>

static const char *const tree_names[TREE_COUNT] = {
    [TREE_DEVICES] = "devices", [TREE_RUNS] = "runs",       [TREE_PROBLEMS] = "problems",
    [TREE_WINNERS] = "winners", [TREE_TRIALS] = "trials",   [TREE_BINARIES] = "binaries",
    [TREE_SHARES] = "shares",   [TREE_CHANGES] = "changes", [TREE_NOTES] = "notes",
};

/* In LMDB's unnamed tree. Its value is a 32-bit big-endian number. */
static const char format_key[] = "tiletune format";

enum { MAP_STEP_BYTES = 1 << 20 };

struct store {
    char *folder;
    MDB_env *env;
    MDB_dbi trees[TREE_COUNT];
    GRWLock map_lock; /* transactions share it: LMDB may move the map only while there are none */
    int map_failure;  /* a resize failed, which leaves no map at all */
    struct tt_error on_crash; /* made beforehand, since a signal handler cannot format it */
};

static thread_local const struct store *store_in_use;

const char *store_crash_cause(void)
{
    return store_in_use ? store_in_use->on_crash.message : nullptr;
}

static MDB_val value_of(struct span span)
{
    return (MDB_val){.mv_size = span.size, .mv_data = (void *)span.data};
}

/* Makes the map at least `bytes` long, or with 0 as long as another process has made it. */
static void resize_map(struct store *store, size_t bytes)
{
    g_rw_lock_writer_lock(&store->map_lock);
    if (!store->map_failure && (bytes == 0 || bytes > environment_map_bytes(store->env)))
        store->map_failure = mdb_env_set_mapsize(store->env, bytes);
    g_rw_lock_writer_unlock(&store->map_lock);
}

static struct txn begin(struct store *store, unsigned flags)
{
    const struct store *outer = store_in_use;
    store_in_use = store;
    for (;;) {
        struct txn txn = {.store = store, .outer = outer};
        g_rw_lock_reader_lock(&store->map_lock);
        txn.failure = store->map_failure;
        if (!txn.failure)
            txn.failure = mdb_txn_begin(store->env, nullptr, flags, &txn.handle);
        if (txn.failure != MDB_MAP_RESIZED)
            return txn;
        g_rw_lock_reader_unlock(&store->map_lock);
        resize_map(store, 0);
    }
}

/* Reads are committed too: only that keeps open the trees that they opened. */
static bool end(struct txn *txn, struct tt_error *error)
{
    if (!txn->failure)
        txn->failure = mdb_txn_commit(txn->handle);
    else if (txn->handle)
        mdb_txn_abort(txn->handle);
    g_rw_lock_reader_unlock(&txn->store->map_lock);
    store_in_use = txn->outer;
    return !txn->failure || environment_fail(error, txn->store->folder, txn->failure);
}

struct txn store_begin_read(struct store *store)
{
    return begin(store, MDB_RDONLY);
}

bool store_end_read(struct txn *txn, struct tt_error *error)
{
    return end(txn, error);
}

bool store_write(struct store *store, txn_body *body, const void *context, struct tt_error *error)
{
    for (;;) {
        struct txn txn = begin(store, 0);
        size_t map_bytes = 0;
        if (!txn.failure) {
            map_bytes = environment_map_bytes(store->env);
            txn.failure = environment_cover_map(store->env);
            body(&txn, context);
        }
        if (end(&txn, nullptr))
            return true;
        if (txn.failure != MDB_MAP_FULL)
            return environment_fail(error, store->folder, txn.failure);

        /* A reader that was killed pins old pages, and may be why the map is full. */
        mdb_reader_check(store->env, nullptr);
        const size_t steps = map_bytes / MAP_STEP_BYTES;
        resize_map(store, (steps + steps / 8 + 1) * MAP_STEP_BYTES);
    }
}

/* LMDB checks nothing that it reads, so each value ends with a hash of itself and its key. */
static XXH32_canonical_t checksum(struct span key, struct span value)
{
    XXH32_canonical_t sum;
    XXH32_canonicalFromHash(&sum, XXH32(value.data, value.size, XXH32(key.data, key.size, 0)));
    return sum;
}

/* Takes in the outcome of a look-up: true, with `value` set, if it found a sound record. */
static bool unwrap(struct txn *txn, int code, struct span key, MDB_val stored, struct span *value)
{
    if (code) {
        txn->failure = code == MDB_NOTFOUND ? 0 : code;
        return false;
    }
    if (stored.mv_size >= sizeof(XXH32_canonical_t)) {
        *value = (struct span){stored.mv_data, stored.mv_size - sizeof(XXH32_canonical_t)};
        const XXH32_canonical_t sum = checksum(key, *value);
        if (memcmp(&sum, value->data + value->size, sizeof sum) == 0)
            return true;
    }
    txn_report_damage(txn);
    return false;
}

bool txn_get(struct txn *txn, enum tree tree, struct span key, struct span *value)
{
    if (txn->failure)
        return false;
    MDB_val wanted = value_of(key), stored = {};
    const int code = mdb_get(txn->handle, txn->store->trees[tree], &wanted, &stored);
    return unwrap(txn, code, key, stored, value);
}

void txn_put(struct txn *txn, enum tree tree, struct span key, struct span value)
{
    struct span old;
    if ((txn_get(txn, tree, key, &old) && span_equal(old, value)) || txn->failure)
        return;
    const XXH32_canonical_t sum = checksum(key, value);
    MDB_val name = value_of(key), room = {.mv_size = value.size + sizeof sum};
    txn->failure = mdb_put(txn->handle, txn->store->trees[tree], &name, &room, MDB_RESERVE);
    if (!txn->failure)
        memcpy(mempcpy(room.mv_data, value.data, value.size), &sum, sizeof sum);
}

void txn_delete(struct txn *txn, enum tree tree, struct span key)
{
    struct span old;
    MDB_val name = value_of(key);
    if (txn_get(txn, tree, key, &old))
        txn->failure = mdb_del(txn->handle, txn->store->trees[tree], &name, nullptr);
}

uint64_t txn_number(const struct txn *txn)
{
    return mdb_txn_id(txn->handle);
}

size_t txn_count(struct txn *txn, enum tree tree)
{
    MDB_stat contents = {};
    if (!txn->failure)
        txn->failure = mdb_stat(txn->handle, txn->store->trees[tree], &contents);
    return contents.ms_entries;
}

void txn_report_damage(struct txn *txn)
{
    if (!txn->failure)
        txn->failure = MDB_CORRUPTED;
}

struct scan scan_begin(struct txn *txn, enum tree tree, struct span prefix)
{
    struct scan scan = {.txn = txn, .prefix = prefix};
    if (!txn->failure)
        txn->failure = mdb_cursor_open(txn->handle, txn->store->trees[tree], &scan.cursor);
    return scan;
}

bool scan_next(struct scan *scan)
{
    if (scan->txn->failure)
        return false;
    const MDB_cursor_op first = scan->prefix.size ? MDB_SET_RANGE : MDB_FIRST;
    MDB_val key = value_of(scan->prefix), stored = {};
    const int code = mdb_cursor_get(scan->cursor, &key, &stored, scan->started ? MDB_NEXT : first);
    scan->started = true;
    scan->key = (struct span){key.mv_data, key.mv_size};
    return unwrap(scan->txn, code, scan->key, stored, &scan->value) &&
           span_starts_with(scan->key, scan->prefix) && span_take(&scan->key, scan->prefix.size);
}

void scan_delete(struct scan *scan)
{
    if (!scan->txn->failure)
        scan->txn->failure = mdb_cursor_del(scan->cursor, 0);
}

void scan_end(struct scan *scan)
{
    g_clear_pointer(&scan->cursor, mdb_cursor_close);
}

bool txn_has_prefix(struct txn *txn, enum tree tree, struct span prefix)
{
    struct scan scan = scan_begin(txn, tree, prefix);
    const bool found = scan_next(&scan);
    scan_end(&scan);
    return found;
}

static void open_trees(struct txn *txn, unsigned flags)
{
    for (enum tree tree = 0; tree < TREE_COUNT && !txn->failure; tree++)
        txn->failure = mdb_dbi_open(txn->handle, tree_names[tree], flags, &txn->store->trees[tree]);
}

/* The stored format; 0 for an empty environment, unless `claim` gives it ours. */
static uint32_t settle_format(struct txn *txn, bool claim)
{
    MDB_dbi root = 0;
    MDB_stat contents = {};
    if (!txn->failure)
        txn->failure = mdb_dbi_open(txn->handle, nullptr, 0, &root);
    if (!txn->failure)
        txn->failure = mdb_stat(txn->handle, root, &contents);
    if (txn->failure || (contents.ms_entries == 0 && !claim))
        return 0;

    uint32_t format = GUINT32_TO_BE(STORE_FORMAT);
    MDB_val key = {strlen(format_key), (void *)format_key}, value = {sizeof format, &format};
    txn->failure = contents.ms_entries == 0 ? mdb_put(txn->handle, root, &key, &value, 0)
                                            : mdb_get(txn->handle, root, &key, &value);
    if (txn->failure || value.mv_size != sizeof format) {
        txn_report_damage(txn);
        return 0;
    }
    memmove(&format, value.mv_data, sizeof format);
    return GUINT32_FROM_BE(format);
}

/* Another process, of any version, may have got here first. */
static void create_trees(struct txn *txn, [[maybe_unused]] const void *context)
{
    if (settle_format(txn, true) == STORE_FORMAT)
        open_trees(txn, MDB_CREATE);
}

/* Reads the format, 0 in an empty environment, and opens the trees if it is ours. */
static bool read_format(struct store *store, uint32_t *format, struct tt_error *error)
{
    struct txn txn = store_begin_read(store);
    *format = settle_format(&txn, false);
    if (*format == STORE_FORMAT)
        open_trees(&txn, 0);
    return store_end_read(&txn, error);
}

bool store_accepts_format(uint32_t format, const char *path, struct tt_error *error)
{
    return format == STORE_FORMAT ||
           tt_fail(error, TT_ENVIRONMENT,
                   "the database %s has format %u, and this tiletune reads format %d; use %s "
                   "tiletune, or name another database with --db",
                   path, format, STORE_FORMAT, format > STORE_FORMAT ? "a newer" : "an older");
}

static bool attach(struct store *store, enum store_access access, struct tt_error *error)
{
    const int code = environment_open(store->folder, access, TREE_COUNT, &store->env);
    if (code)
        return environment_fail(error, store->folder, code);
    uint32_t format = 0;
    if (!read_format(store, &format, error))
        return false;
    if (format == 0 && access != STORE_WRITE)
        return environment_fail(error, store->folder, ENVIRONMENT_ABSENT);
    if (format == 0 &&
        !(store_write(store, create_trees, nullptr, error) && read_format(store, &format, error)))
        return false;
    return store_accepts_format(format, store->folder, error);
}

struct store *store_open(const char *folder, enum store_access access, struct tt_error *error)
{
    struct store *store = g_new0(struct store, 1);
    store->folder = g_strdup(folder);
    g_rw_lock_init(&store->map_lock);
    environment_fail(&store->on_crash, folder, MDB_CORRUPTED);
    if (!attach(store, access, error))
        g_clear_pointer(&store, store_close);
    return store;
}

void store_close(struct store *store)
{
    g_clear_pointer(&store->env, environment_close);
    g_rw_lock_clear(&store->map_lock);
    g_free(store->folder);
    g_free(store);
}
