#include "db/replica.h"

#include "db/location.h"
#include "db/notes.h"
#include "db/snapshot.h"
#include "db/trees.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_INTERVAL_S = 60,
    LONGEST_INTERVAL_S = 24 * 60 * 60,
    MOST_SNAPSHOTS = 32, /* with more, whoever publishes next folds them */
    MOST_LISTINGS = 20,
};

/*
 * The notes. Processes may overwrite each other's first two, which only repeats work. The third is
 * only ever amended, within one transaction.
 */
static const char note_absorbed[] = "absorbed";       /* the files that need not be read again */
static const char note_unpublished[] = "unpublished"; /* CHANGE: where the next snapshot begins */
static const char note_trusted[] = "trusted";         /* the files that should hold its results */

struct replica {
    char *folder, *snapshots;
    struct store *store;
    GMutex publishing;
    int64_t interval_us, due_us;
};

static char *snapshots_of(const char *folder)
{
    return g_build_filename(folder, "snapshots", nullptr);
}

bool replica_is_required(const char *folder)
{
    g_autofree char *snapshots = snapshots_of(folder);
    return g_file_test(snapshots, G_FILE_TEST_IS_DIR);
}

struct store *replica_store(const struct replica *replica)
{
    return replica->store;
}

static GByteArray *names_of(const GArray *snapshots)
{
    GByteArray *names = g_byte_array_new();
    for (guint i = 0; i < snapshots->len; i++)
        names_add(names, span_of_text(g_array_index(snapshots, struct snapshot, i).name));
    return names;
}

static void amend_trust(struct txn *txn, const GByteArray *added, const GByteArray *dropped)
{
    g_autoptr(GByteArray) names = g_byte_array_new();
    struct span before;
    if (txn_get(txn, TREE_NOTES, span_of_text(note_trusted), &before))
        names_add_all(names, before, dropped);
    names_add_all(names, span_of(added), names);
    note_put(txn, note_trusted, names);
}

/* ---- Taking in */

struct absorption {
    struct recipient recipient;
    GByteArray *before, *now; /* the names of what the replica holds */
};

static bool was_absorbed(const struct absorption *absorption, const char *name)
{
    return names_have(absorption->before, span_of_text(name));
}

static void list_as_absorbed(struct absorption *absorption, const char *name)
{
    names_add(absorption->now, span_of_text(name));
}

static void record_absorption(struct txn *txn, const void *context)
{
    const struct absorption *absorption = context;
    g_autoptr(GByteArray) none = g_byte_array_new();
    g_autoptr(GByteArray) fresh = g_byte_array_new();
    names_add_all(fresh, span_of(absorption->now), absorption->before);
    amend_trust(txn, fresh, none);
    note_put(txn, note_absorbed, absorption->now);
}

/* An ordinary database that was copied into the folder is one more source, and is left as it is. */
static bool absorb_lmdb(const struct replica *replica, struct absorption *absorption,
                        struct tt_error *error)
{
    g_autofree char *path = g_build_filename(replica->folder, "data.mdb", nullptr);
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    g_autofree char *name =
        g_strdup_printf("data.mdb of %jd.%09ld", (intmax_t)status.st_mtime, status.st_mtim.tv_nsec);
    list_as_absorbed(absorption, name);
    if (was_absorbed(absorption, name))
        return true;
    struct store *source = store_open(replica->folder, STORE_READ_UNLOCKED, error);
    const bool done =
        source && parcels_pack(source, &(uint64_t){}, parcel_unpack, &absorption->recipient, error);
    g_clear_pointer(&source, store_close);
    return done;
}

/* Fails with TT_NEGATIVE if a snapshot is gone, but only after taking in all the others. */
static bool absorb_snapshots(const struct replica *replica, struct absorption *absorption,
                             struct tt_error *error)
{
    g_autoptr(GArray) snapshots = snapshots_list(replica->snapshots, error);
    bool complete = snapshots != nullptr;
    for (guint i = 0; snapshots && i < snapshots->len; i++) {
        const struct snapshot *snapshot = &g_array_index(snapshots, struct snapshot, i);
        if (was_absorbed(absorption, snapshot->name) ||
            snapshot_read(replica->snapshots, snapshot, parcel_unpack, &absorption->recipient,
                          error))
            list_as_absorbed(absorption, snapshot->name);
        else if (error->status == TT_NEGATIVE)
            complete = false;
        else
            return false;
    }
    return complete;
}

/* One pass over the folder. Fails as absorb_snapshots() does. */
static bool absorb(struct replica *replica, struct tt_error *error)
{
    g_autoptr(GByteArray) before = note_read(replica->store, note_absorbed, error);
    g_autoptr(GByteArray) now = g_byte_array_new();
    struct absorption absorption = {{replica->store, UNPACK_PUBLISHED, 0}, before, now};
    if (!before || !absorb_lmdb(replica, &absorption, error))
        return false;
    const bool complete = absorb_snapshots(replica, &absorption, error);
    if (!complete && error->status != TT_NEGATIVE)
        return false;
    return (span_equal(span_of(before), span_of(now)) || now->len == 0 ||
            store_write(replica->store, record_absorption, &absorption, error)) &&
           complete;
}

/*
 * Another host may be folding snapshots. Then one that was listed is gone, or a listing misses both
 * an old snapshot and its replacement. The next listing has the replacement, so there are two.
 */
static bool catch_up(struct replica *replica, struct tt_error *error)
{
    struct tt_error failure = {};
    for (int pass = 1; pass <= MOST_LISTINGS; pass++) {
        const bool complete = absorb(replica, &failure);
        if (complete && pass > 1)
            return true;
        if (!complete && failure.status != TT_NEGATIVE)
            break;
    }
    return tt_fail(error, TT_ENVIRONMENT, "%s", failure.message);
}

/* ---- Publishing */

struct audit {
    GHashTable *census;
    const GByteArray *present, *gone;
};

static void record_audit(struct txn *txn, const void *context)
{
    const struct audit *audit = context;
    census_mark_missing(audit->census, txn);
    amend_trust(txn, audit->present, audit->gone);
}

/*
 * A trusted file that is not among the snapshots was folded, or lost, or is a data.mdb. Whichever
 * it is, what the snapshots lack becomes part of our next one. A snapshot that cannot be read just
 * now counts as empty, which at worst publishes something twice.
 */
static bool audit_snapshots(struct replica *replica, struct tt_error *error)
{
    g_autoptr(GByteArray) trusted = note_read(replica->store, note_trusted, error);
    g_autoptr(GArray) snapshots = trusted ? snapshots_list(replica->snapshots, error) : nullptr;
    if (!snapshots)
        return false;
    g_autoptr(GByteArray) present = names_of(snapshots);
    g_autoptr(GByteArray) gone = g_byte_array_new();
    names_add_all(gone, span_of(trusted), present);
    if (gone->len == 0)
        return true;
    g_autoptr(GHashTable) census = census_new();
    for (guint i = 0; i < snapshots->len; i++)
        snapshot_read(replica->snapshots, &g_array_index(snapshots, struct snapshot, i), census_add,
                      census, nullptr);
    return store_write(replica->store, record_audit, &(struct audit){census, present, gone}, error);
}

struct publication {
    uint64_t since;
    struct snapshot written;
    const GArray *folded;
};

static void record_publication(struct txn *txn, const void *context)
{
    const struct publication *publication = context;
    g_autoptr(GByteArray) since = record_new(RECORD_CHANGE, &publication->since);
    g_autoptr(GByteArray) written = g_byte_array_new();
    g_autoptr(GByteArray) folded = names_of(publication->folded);
    if (publication->written.bytes)
        names_add(written, span_of_text(publication->written.name));
    amend_trust(txn, written, folded);
    note_put(txn, note_unpublished, since);
}

static bool write_changes(struct replica *replica, const GArray *folded, struct tt_error *error)
{
    g_autoptr(GByteArray) before = note_read(replica->store, note_unpublished, error);
    if (!before)
        return false;
    struct publication next = {.since = 1, .folded = folded}; /* 0 marks what came from snapshots */
    record_take(&(struct span){before->data, before->len}, RECORD_CHANGE, &next.since);
    return snapshot_write(replica->snapshots, replica->store, &next.since, &next.written, error) &&
           store_write(replica->store, record_publication, &next, error);
}

/*
 * Narrows the list to the snapshots to fold. One that is larger than all the smaller ones together
 * is spared, so that a result is rewritten only a logarithmic number of times.
 */
static void choose_for_folding(GArray *snapshots)
{
    int64_t smaller = 0;
    guint spared = snapshots->len;
    for (guint i = snapshots->len; snapshots->len >= MOST_SNAPSHOTS && i-- > 0;) {
        const int64_t bytes = g_array_index(snapshots, struct snapshot, i).bytes;
        if (bytes <= smaller)
            spared = i;
        smaller += bytes;
    }
    g_array_remove_range(snapshots, 0, spared);
}

/* Makes their results part of our next snapshot, and drops from the list those it cannot read. */
static void adopt(struct replica *replica, GArray *snapshots)
{
    struct recipient recipient = {replica->store, UNPACK_ADOPTED, 0};
    for (guint i = snapshots->len; i-- > 0;) {
        if (!snapshot_read(replica->snapshots, &g_array_index(snapshots, struct snapshot, i),
                           parcel_unpack, &recipient, nullptr))
            g_array_remove_index(snapshots, i);
    }
}

/*
 * A snapshot is deleted only once a newer one holds all of it, so hosts may fold at the same time.
 */
static bool publish(struct replica *replica, struct tt_error *error)
{
    replica->due_us = g_get_monotonic_time() + replica->interval_us;
    g_autoptr(GArray) folded = snapshots_list(replica->snapshots, error);
    if (!folded)
        return false;
    choose_for_folding(folded);
    adopt(replica, folded);
    if (!write_changes(replica, folded, error))
        return false;
    for (guint i = 0; i < folded->len; i++)
        snapshot_delete(replica->snapshots, &g_array_index(folded, struct snapshot, i));
    if (folded->len)
        snapshots_sweep(replica->snapshots);
    return true;
}

bool replica_publish(struct replica *replica, struct tt_error *error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&replica->publishing);
    return publish(replica, error);
}

bool replica_publish_if_due(struct replica *replica, struct tt_error *error)
{
    if (!g_mutex_trylock(&replica->publishing))
        return true;
    const bool done = g_get_monotonic_time() < replica->due_us || publish(replica, error);
    g_mutex_unlock(&replica->publishing);
    return done;
}

/* ---- Opening */

static bool read_interval(struct replica *replica, struct tt_error *error)
{
    const char *text = g_getenv("TILETUNE_DB_PUBLISH");
    gint64 seconds = DEFAULT_INTERVAL_S;
    if (text && *text &&
        !g_ascii_string_to_signed(text, 10, 0, LONGEST_INTERVAL_S, &seconds, nullptr))
        return tt_fail(error, TT_BAD_INPUT,
                       "TILETUNE_DB_PUBLISH is '%s': give whole seconds, from 0 to %d", text,
                       LONGEST_INTERVAL_S);
    replica->interval_us = seconds * G_USEC_PER_SEC;
    return true;
}

static bool prepare_folder(const struct replica *replica, struct tt_error *error)
{
    return (g_mkdir_with_parents(replica->snapshots, 0777) == 0 &&
            access(replica->snapshots, W_OK) == 0) ||
           environment_fail(error, replica->folder, errno);
}

/*
 * A name for the replica that changes if the database is deleted and made anew, lest old results
 * return. If two hosts make the id at once, one of them merely starts a fresh replica next time.
 */
static char *replica_name(const struct replica *replica, bool writable)
{
    g_autofree char *path = g_build_filename(replica->snapshots, "id", nullptr);
    g_autofree char *id = nullptr;
    if (!g_file_get_contents(path, &id, nullptr, nullptr) && writable) {
        id = g_uuid_string_random();
        g_file_set_contents(path, id, -1, nullptr);
    }
    g_autofree char *place = realpath(replica->folder, nullptr);
    g_autofree char *all =
        g_strdup_printf("%d %s %s", STORE_FORMAT, id ? id : "", place ? place : replica->folder);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, all, -1);
}

static bool attach(struct replica *replica, bool writable, struct tt_error *error)
{
    if (writable && !(read_interval(replica, error) && prepare_folder(replica, error)))
        return false;
    g_autofree char *name = replica_name(replica, writable);
    g_autofree char *local = location_private(name, error);
    if (!local)
        return false;
    replica->store = store_open(local, STORE_WRITE, error);
    if (!replica->store)
        return tt_error_prefix(error, "this host's copy of %s, which you can delete, failed",
                               replica->folder);
    return catch_up(replica, error) &&
           (!writable || (audit_snapshots(replica, error) && publish(replica, error)));
}

struct replica *replica_open(const char *folder, bool writable, struct tt_error *error)
{
    struct replica *replica = g_new0(struct replica, 1);
    replica->folder = g_strdup(folder);
    replica->snapshots = snapshots_of(folder);
    g_mutex_init(&replica->publishing);
    if (!attach(replica, writable, error))
        g_clear_pointer(&replica, replica_close);
    return replica;
}

void replica_close(struct replica *replica)
{
    g_clear_pointer(&replica->store, store_close);
    g_mutex_clear(&replica->publishing);
    g_free(replica->snapshots);
    g_free(replica->folder);
    g_free(replica);
}

bool replica_measure(const struct replica *replica, int *count, int64_t *bytes,
                     struct tt_error *error)
{
    g_autoptr(GArray) snapshots = snapshots_list(replica->snapshots, error);
    for (guint i = 0; snapshots && i < snapshots->len; i++, ++*count)
        *bytes += g_array_index(snapshots, struct snapshot, i).bytes;
    return snapshots != nullptr;
}
