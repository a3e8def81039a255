/* Stored results in the formats that other programs load. */
#pragma once

#include "db/db.h"
#include "kernels/check/consumer.h"

#include <jansson.h>

/* X(id, name): the format is the constant export_ID. */
#define EXPORT_FORMATS(X)                   \
    X(table, "table")                       \
    X(bundle, "bundle")                     \
    X(inductor, "inductor")                 \
    X(triton, "triton")                     \
    X(gluon, "gluon")                       \
    X(gluon_warp_bases, "gluon-warp-bases") \
    X(mosaic, "mosaic")                     \
    X(aiter, "aiter")                       \
    X(aiter_nested, "aiter-nested")         \
    X(t4, "t4")

struct export_request {
    const struct export_format *format;
    struct db *db; /* for a format that needs more than the winners: trials, binaries */
    const struct db_device *device;
    const GArray *entries; /* of struct db_entry; not all have a winner */
    bool needs_all;        /* the user named the problems, so none may be left out */
    GString *notes;        /* gets a line for each problem that is left out */
    /* Which of a GPtrArray of entries serves which M; see search/coverage.h. */
    GArray *(*cover)(const GPtrArray *entries);
};

struct export_format {
    /* Appends the whole file to `out`. The same request gives the same bytes. */
    bool (*write)(const struct export_request *request, GString *out, struct tt_error *error);
    const struct consumer *consumer; /* Null if the format takes every config */
    /* For shortlists_write(): a config that the consumer expresses, as a new reference. */
    json_t *(*spell)(struct instance instance);
    bool is_folder; /* it writes a JSON object whose members are files */
    bool is_binary;
};

#define X(id, name) extern const struct export_format export_##id;
EXPORT_FORMATS(X)
#undef X

/* Fails with TT_BAD_INPUT. */
const struct export_format *export_format_named(const char *name, struct tt_error *error);

/* What `--format` calls it. */
const char *export_format_name(const struct export_format *format);

/* "16x4096x4096 bf16 nt, separated". The caller frees it. */
char *export_key_text(const struct db_key *key);

void export_note_omission(const struct export_request *request, const struct db_key *key,
                          const char *reason);

/*
 * Leaves a problem out for the reason in `error`, and puts its name before that. Fails if the user
 * named the problem, or the status is not TT_NEGATIVE.
 */
bool export_leave_out(const struct export_request *request, const struct db_key *key,
                      struct tt_error *error);

/* Fails, once every problem has been left out. */
bool export_fail_empty(struct tt_error *error);
