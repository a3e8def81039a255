/*
 * Snapshots: immutable files of parcels. Writing one asks nothing of a file system but an atomic
 * rename, and no name is used twice.
 *
 * A file is a signature, the format's number, the parcels as zstd frames with their sizes, and a
 * digest of all that.
 */
#pragma once

#include "db/parcel.h"

struct snapshot {
    char name[48];
    int64_t bytes;
};

/* The folder's snapshots, largest first: a GArray of struct snapshot. */
GArray *snapshots_list(const char *folder, struct tt_error *error);

/*
 * Writes what parcels_pack() gives, and describes the file in `written`, unless there is nothing.
 * It is on disk when this returns.
 */
bool snapshot_write(const char *folder, struct store *store, uint64_t *since,
                    struct snapshot *written, struct tt_error *error);

/* Fails with TT_NEGATIVE if it is gone. Nothing of a damaged or newer file reaches the sink. */
bool snapshot_read(const char *folder, const struct snapshot *snapshot, parcel_sink *sink,
                   void *context, struct tt_error *error);

/* These two leave what they cannot delete. The second deletes what killed writers left behind. */
void snapshot_delete(const char *folder, const struct snapshot *snapshot);
void snapshots_sweep(const char *folder);
