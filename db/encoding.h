/*
 * Records as bytes, the same on every machine.
 *
 * A record is a list of items that ends with a zero byte. An item is a tag byte, a length byte and
 * a value: text, or a big-endian number without its leading zero bytes. A double is the number that
 * its IEEE bits spell. Items whose value is zero or empty are left out. So 16x4096x4096 begins
 *
 *     01 01 10   02 02 10 00   03 02 10 00
 *
 * and records sort by their first numbers. Since zero takes no bytes, a new field whose zero means
 * "as before" changes no existing record or key, and needs no migration.
 */
#pragma once

#include "db/records.h"
#include "db/span.h"

enum record {
    /* These say what a result is about. One with an unknown tag is not understood. */
    RECORD_IDENTITY, /* struct gpu, from gpu_identity() */
    RECORD_PROBLEM,  /* struct db_key: the problem and the timing */
    RECORD_CONFIG,   /* struct config */
    RECORD_RUN_ID,   /* uint64_t */

    /* In these, unknown tags are passed over. */
    RECORD_DEVICE, /* struct db_device: the GPU and the id of its latest run */
    RECORD_RUN,    /* struct stored_run, without the id */
    RECORD_TALLY,  /* int */
    RECORD_TRIAL,  /* struct trial, without the config and the run */
    RECORD_WINNER, /* struct stored_winner, without the config */
};

struct digest {
    uint64_t high, low;
};

struct stored_run {
    struct run run;
    uint64_t arrival; /* orders the runs that began in the same second */
};

struct stored_winner {
    struct winner winner;
    struct digest binary; /* zero for none */
};

/* Appends the record for `object`, whose type is named above, and returns `bytes`. */
GByteArray *record_append(GByteArray *bytes, enum record record, const void *object);

/*
 * Takes one record from the front of `bytes`, and sets the fields that it has; the caller has
 * zeroed them. False if it is not understood: a later version wrote what this one cannot express.
 */
bool record_take(struct span *bytes, enum record record, void *object);

/* XXH3-128. */
struct digest digest_of(struct span bytes);

/* Appends 16 big-endian bytes, and returns `bytes`. */
GByteArray *digest_append(GByteArray *bytes, struct digest digest);
