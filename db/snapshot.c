#include "db/snapshot.h"

#include "db/encoding.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define SUFFIX ".snapshot"

static const uint8_t signature[] = "tiletune snapshot";

enum {
    DIGEST_BYTES = 16,
    ABANDONED_AFTER_S = 24 * 60 * 60, /* far more than a write takes, or hosts' clocks differ */
};

static gint most_bytes_first(gconstpointer first, gconstpointer second)
{
    const struct snapshot *a = first, *b = second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

/* Zeros if the file is gone. */
static struct stat status_of(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){};
}

GArray *snapshots_list(const char *folder, struct tt_error *error)
{
    g_autoptr(GError) failure = nullptr;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
    if (!listing) {
        tt_fail(error, TT_ENVIRONMENT, "cannot read the database: %s", failure->message);
        return nullptr;
    }
    GArray *snapshots = g_array_new(FALSE, FALSE, sizeof(struct snapshot));
    for (const char *name; (name = g_dir_read_name(listing));) {
        struct snapshot snapshot = {};
        if (!g_str_has_suffix(name, SUFFIX) || name[0] == '.' ||
            g_strlcpy(snapshot.name, name, sizeof snapshot.name) >= sizeof snapshot.name)
            continue;
        snapshot.bytes = status_of(folder, name).st_size;
        g_array_append_val(snapshots, snapshot);
    }
    g_array_sort(snapshots, most_bytes_first);
    return snapshots;
}

static bool append_frame(void *file, struct span parcel, struct tt_error *error)
{
    const size_t room = ZSTD_compressBound(parcel.size);
    g_autofree uint8_t *frame = g_malloc(room);
    const size_t size = ZSTD_compress(frame, room, parcel.data, parcel.size, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size))
        return tt_fail(error, TT_ENVIRONMENT, "cannot compress: %s", ZSTD_getErrorName(size));
    sized_append(file, (struct span){frame, size});
    return true;
}

/* With a generator of its own: forked processes would draw the same names from GLib's. */
static void name_afresh(struct snapshot *snapshot)
{
    g_autoptr(GRand) random = g_rand_new();
    g_snprintf(snapshot->name, sizeof snapshot->name, "%08x%08x%08x" SUFFIX, g_rand_int(random),
               g_rand_int(random), g_rand_int(random));
}

bool snapshot_write(const char *folder, struct store *store, uint64_t *since,
                    struct snapshot *written, struct tt_error *error)
{
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, signature, sizeof signature);
    const guint empty = g_byte_array_append(file, (const uint8_t[]){STORE_FORMAT}, 1)->len;
    if (!parcels_pack(store, since, append_frame, file, error))
        return false;
    if (file->len == empty)
        return true;
    digest_append(file, digest_of(span_of(file)));

    name_afresh(written);
    written->bytes = file->len;
    g_autofree char *path = g_build_filename(folder, written->name, nullptr);
    g_autoptr(GError) failure = nullptr;
    return g_file_set_contents_full(path, (const char *)file->data, file->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, &failure) ||
           tt_fail(error, TT_ENVIRONMENT,
                   "cannot publish results: %s; they are kept on this host, so if the disk is "
                   "full, make room and repeat the command here",
                   failure->message);
}

static bool fail_damaged(const char *path, struct tt_error *error)
{
    return tt_fail(error, TT_ENVIRONMENT,
                   "the snapshot %s is damaged; restore it from a copy, or move it away to use the "
                   "rest of the database",
                   path);
}

/* Narrows a sound file of our format to its frames. */
static bool unwrap(struct span *file, const char *path, struct tt_error *error)
{
    if (file->size <= sizeof signature + DIGEST_BYTES ||
        !span_starts_with(*file, (struct span){signature, sizeof signature}))
        return fail_damaged(path, error);
    if (!store_accepts_format(file->data[sizeof signature], path, error))
        return false;
    file->size -= DIGEST_BYTES;
    g_autoptr(GByteArray) digest = digest_append(g_byte_array_new(), digest_of(*file));
    if (memcmp(digest->data, file->data + file->size, DIGEST_BYTES) != 0)
        return fail_damaged(path, error);
    span_take(file, sizeof signature + 1);
    return true;
}

static bool unpack_frames(struct span frames, const char *path, parcel_sink *sink, void *context,
                          struct tt_error *error)
{
    for (struct span frame; sized_take(&frames, &frame);) {
        const size_t size = ZSTD_getFrameContentSize(frame.data, frame.size);
        g_autofree uint8_t *parcel = g_try_malloc(size);
        if (!parcel || ZSTD_decompress(parcel, size, frame.data, frame.size) != size)
            return fail_damaged(path, error);
        if (!sink(context, (struct span){parcel, size}, error))
            return false;
    }
    return true;
}

bool snapshot_read(const char *folder, const struct snapshot *snapshot, parcel_sink *sink,
                   void *context, struct tt_error *error)
{
    /* Not mapped: if another host deleted it meanwhile, reading would raise SIGBUS. */
    g_autofree char *path = g_build_filename(folder, snapshot->name, nullptr);
    g_autofree char *data = nullptr;
    g_autoptr(GError) failure = nullptr;
    gsize size = 0;
    if (!g_file_get_contents(path, &data, &size, &failure)) {
        const bool gone = access(path, F_OK) != 0 && (errno == ENOENT || errno == ESTALE);
        return tt_fail(error, gone ? TT_NEGATIVE : TT_ENVIRONMENT, "cannot read the database: %s",
                       failure->message);
    }
    struct span file = {(const uint8_t *)data, size};
    return unwrap(&file, path, error) && unpack_frames(file, path, sink, context, error);
}

static void delete_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    unlink(path);
}

void snapshot_delete(const char *folder, const struct snapshot *snapshot)
{
    delete_file(folder, snapshot->name);
}

void snapshots_sweep(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    const int64_t limit = g_get_real_time() / G_USEC_PER_SEC - ABANDONED_AFTER_S;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        /* GLib writes to the final name with a dot and six characters more. */
        if (g_pattern_match_simple("*" SUFFIX ".??????", name) &&
            status_of(folder, name).st_mtime < limit)
            delete_file(folder, name);
    }
}
