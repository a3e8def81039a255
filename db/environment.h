/* The files of an LMDB environment: opening them safely, and what LMDB's failures mean to users. */
#pragma once

#include "kernels/runtime/error.h"

#include <lmdb.h>

/*
 * Functions here return LMDB's codes and errno values, and these two, which LMDB does not use.
 * ENVIRONMENT_ABSENT is the only one that is not TT_ENVIRONMENT.
 */
enum { ENVIRONMENT_ABSENT = -1, ENVIRONMENT_TRUNCATED = -2 };

enum store_access {
    STORE_READ,
    STORE_READ_UNLOCKED, /* for a network file system; sound only while nobody writes */
    STORE_WRITE,         /* creates what is missing */
};

/* The file has every page that LMDB may ask for. */
int environment_open(const char *folder, enum store_access access, unsigned trees, MDB_env **env);
void environment_close(MDB_env *env);

/*
 * Makes the data file as long as the map, with a hole that takes no space. Call it inside a write
 * transaction, which keeps other writers out.
 *
 * LMDB does not write a page that a transaction both allocates and frees, so a sound file could
 * end before its last page. With this it never does, and a short file is a truncated one.
 */
int environment_cover_map(MDB_env *env);

size_t environment_map_bytes(MDB_env *env);

/* Sets `error` for a code that is not zero, and returns false. */
bool environment_fail(struct tt_error *error, const char *folder, int code);
