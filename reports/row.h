/* The row of results that every command shows, as a line of a table or as JSON. */
#pragma once

#include "db/records.h"

#include <stdio.h>

enum source {
    SOURCE_NONE, /* the problem has no config; `reason` says why */
    SOURCE_MEASURED,
    SOURCE_NEAREST,
    SOURCE_ESTIMATED,
};

/* Plain data. What is zero does not apply, and is not shown. */
struct row {
    struct tt_problem problem;
    const char *group;  /* borrowed; may be null */
    const char *device; /* borrowed; set only where rows of several kinds of GPU are mixed */
    enum timing timing;
    enum source source;
    struct config config;
    struct duration time, vendor;
    double heat_us;              /* a trial's; see struct trial. It is not shown. */
    int trials;                  /* configs that were tried for the problem */
    int64_t verified_m;          /* the end of the range of M that a winner serves */
    const struct db_key *origin; /* borrowed; whose winner a SOURCE_NEAREST row has */
    bool refitted;               /* that winner has a block of another height */
    bool stale;                  /* timed with another generator, LLVM or driver */
    bool provisional;            /* it has not won a final */
    enum outcome outcome;
    char reason[256]; /* why the config failed, or why there is none */
};

/* The caller adds `group`, `trials` and `stale`. A simulated GPU gives SOURCE_ESTIMATED. */
struct row row_of_winner(const struct db_key *key, const struct winner *winner);
struct row row_of_trial(const struct db_key *key, const struct trial *trial);

/* The row of an entry that has a winner: all but `group`. */
struct row row_of_entry(const struct db_entry *entry, const struct db_device *device);

/* The same for an entry that has none. */
struct row row_of_absence(const struct db_entry *entry);

/* The vendor's time over ours; 0 unless both are known. */
double row_speedup(const struct row *row);
bool row_vendor_is_faster(const struct row *row);

/* The caller owns the reference. */
json_t *row_to_json(const struct row *row);

/* Prints a GArray of struct row as a table, or as a JSON array. */
void rows_print(const GArray *rows, bool as_json, FILE *out);
