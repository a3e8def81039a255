/*
 * A database that hosts share. LMDB cannot be, so each host works in a replica: a store of its own,
 * which takes in the folder's snapshots and publishes its changes as new ones. Hosts take no locks
 * and need not agree on the time. A replica outlives its process, so the next command on that host
 * reads only new snapshots, and publishes what a killed one could not, or a lost snapshot held.
 */
#pragma once

#include "db/store.h"

struct replica;

/* Whether the folder is a database of snapshots. It then stays one, wherever it is copied. */
bool replica_is_required(const char *folder);

/* Opens this host's replica and brings it up to date. Only if `writable` is the folder touched. */
struct replica *replica_open(const char *folder, bool writable, struct tt_error *error);
void replica_close(struct replica *replica);

/* It lives as long as the replica. */
struct store *replica_store(const struct replica *replica);

/*
 * Threads may call these two. The second does nothing if it is too soon, or another one is at it.
 */
bool replica_publish(struct replica *replica, struct tt_error *error);
bool replica_publish_if_due(struct replica *replica, struct tt_error *error);

/* Adds the folder's snapshots to `count` and `bytes`. */
bool replica_measure(const struct replica *replica, int *count, int64_t *bytes,
                     struct tt_error *error);
