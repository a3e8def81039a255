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
    RECORD_TOTALS, /* struct totals */
    RECORD_TRIAL,  /* struct trial, without the config and the run */
    RECORD_WINNER, /* struct stored_winner, without the config */
    RECORD_SHARE,  /* struct share_state */
    RECORD_CHANGE, /* uint64_t: the number of a transaction */
};

struct digest {
    uint64_t high, low;
};

struct stored_run {
    struct run run;
    uint64_t arrival; /* how many runs its database knew: orders those of the same second */
};

/* Negative if `a` began first. Only a run and itself compare equal. */
int stored_run_compare(const struct stored_run *a, const struct stored_run *b);

struct totals {
    int configs;     /* distinct ones that were tried */
    bool has_winner; /* lets a search for tuned problems touch few pages */
};

struct stored_winner {
    struct winner winner;
    struct digest binary; /* zero for none */
};

/* In the order in which they follow each other. */
enum share_standing { STANDING_OPEN, STANDING_BEATEN, STANDING_FORGOTTEN, STANDING_COUNT };

/* How far a share has come; see shares.h. Earlier fields outweigh later ones. */
struct share_state {
    uint64_t revivals; /* how often a merge brought it back after it was forgotten */
    uint64_t commits;
    enum share_standing standing;
};

/* Appends the record for `object`, whose type is named above, and returns `bytes`. */
GByteArray *record_append(GByteArray *bytes, enum record record, const void *object);

/* The record alone. The caller frees it. */
GByteArray *record_new(enum record record, const void *object);

/*
 * Takes one record from the front of `bytes`, and sets the fields that it has; the caller has
 * zeroed them. False if it is not understood: a later version wrote what this one cannot express.
 */
bool record_take(struct span *bytes, enum record record, void *object);

/* Takes one record of any kind, understood or not, and returns its bytes. */
struct span record_skip(struct span *bytes);

/* Any bytes, behind their size as four big-endian bytes. The first returns `bytes`. */
GByteArray *sized_append(GByteArray *bytes, struct span content);
bool sized_take(struct span *bytes, struct span *content);

/* XXH3-128. */
struct digest digest_of(struct span bytes);

/* Appends 16 big-endian bytes, and returns `bytes`. */
GByteArray *digest_append(GByteArray *bytes, struct digest digest);
