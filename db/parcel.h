/*
 * Results on their way from one store to another, in a merge or a snapshot.
 *
 * A parcel is a list of entries: a tree's number, then a key and a value, each with its size. Runs,
 * devices and binaries are entries of their own, and come before the first problem that names them.
 * A problem's value is again a list, of its shares and then its trials, without their keys' prefix.
 */
#pragma once

#include "db/store.h"

typedef bool parcel_sink(void *context, struct span parcel, struct tt_error *error);

/*
 * Packs the problems that changed in transaction `*since` or later, which with 0 means all, and
 * passes them on about a megabyte at a time. Then sets `*since` to the first that it did not see.
 */
bool parcels_pack(struct store *store, uint64_t *since, parcel_sink *sink, void *context,
                  struct tt_error *error);

enum unpacking {
    UNPACK_PUBLISHED, /* from a snapshot of the same database */
    UNPACK_ADOPTED,   /* the same, but its problems count as changed: the snapshot will go */
    UNPACK_FOREIGN,   /* from another database, which only ever adds results */
};

/* Where parcels go. */
struct recipient {
    struct store *store;
    enum unpacking unpacking;
    size_t changed; /* counts the problems that gained something */
};

/* A parcel_sink whose context is a struct recipient. Each parcel is one transaction. */
bool parcel_unpack(void *recipient, struct span parcel, struct tt_error *error);

/* A census tells which shares some parcels hold. The caller unrefs it. */
GHashTable *census_new(void);

/* A parcel_sink whose context is a census. */
bool census_add(void *census, struct span parcel, struct tt_error *error);

/* Counts the problems as changed that have a share which the census lacks. */
void census_mark_missing(GHashTable *census, struct txn *txn);
