/*
 * Sorted trees of bytes with transactions: LMDB, plus a format version, a checksum on every value
 * and a map that grows by itself. Threads may share a store; each has one transaction on it.
 */
#pragma once

#include "db/environment.h"
#include "db/span.h"

/* Raise it only for a change that earlier versions would misread; see encoding.h. */
enum { STORE_FORMAT = 2 };

/* trees.h says what they hold. Snapshots store these numbers: append only. */
enum tree {
    TREE_DEVICES,
    TREE_RUNS,
    TREE_PROBLEMS,
    TREE_WINNERS,
    TREE_TRIALS,
    TREE_BINARIES,
    TREE_SHARES,
    TREE_CHANGES,
    TREE_NOTES,
    TREE_COUNT
};

struct store;

/* As db_open(), db_close() and db_crash_cause(). */
struct store *store_open(const char *folder, enum store_access access, struct tt_error *error);
void store_close(struct store *store);
const char *store_crash_cause(void);

/* Fails unless `format`, which was found in the file or folder `path`, is STORE_FORMAT. */
bool store_accepts_format(uint32_t format, const char *path, struct tt_error *error);

/*
 * The first failure sticks: later calls do nothing and find nothing, and the end of the
 * transaction reports it. Spans stay valid until the transaction writes or ends.
 */
struct txn {
    struct store *store;
    MDB_txn *handle;
    int failure;
    const struct store *outer; /* a transaction on another store may surround this one */
};

/* Sees one moment. It neither waits for writers nor holds them up. */
struct txn store_begin_read(struct store *store);
bool store_end_read(struct txn *txn, struct tt_error *error);

/* Commits what `body` writes. If the map has to grow, `body` is undone and runs again. */
typedef void txn_body(struct txn *txn, const void *context);
bool store_write(struct store *store, txn_body *body, const void *context, struct tt_error *error);

/* False if there is no such key. */
bool txn_get(struct txn *txn, enum tree tree, struct span key, struct span *value);

/* Whether any key begins with `prefix`. */
bool txn_has_prefix(struct txn *txn, enum tree tree, struct span prefix);

/* Writes no page if the value is there already. */
void txn_put(struct txn *txn, enum tree tree, struct span key, struct span value);

/* The key need not exist. */
void txn_delete(struct txn *txn, enum tree tree, struct span key);

/* Rises with every commit to the store. A read has the number of the last commit that it sees. */
uint64_t txn_number(const struct txn *txn);

/* How many keys the tree has. */
size_t txn_count(struct txn *txn, enum tree tree);

/* Fails the transaction, because records contradict each other. */
void txn_report_damage(struct txn *txn);

/* Walks the keys that begin with a prefix, in order. End it before its transaction. */
struct scan {
    struct txn *txn;
    MDB_cursor *cursor;
    struct span prefix;
    bool started;
    struct span key, value; /* the key is what follows the prefix */
};

struct scan scan_begin(struct txn *txn, enum tree tree, struct span prefix);
bool scan_next(struct scan *scan);
void scan_delete(struct scan *scan); /* the key in hand; the scan goes on with the next */
void scan_end(struct scan *scan);
