#include "src/readers/logs/log.h"

#include "src/readers/logs/formats.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum {
    MAX_LINE_BYTES = 1 << 20, /* no call is as long; the rest of such a line is not looked at */
    MAX_MEANINGS = WORKLOAD_MAX_PROBLEMS * 5 / 4,
};

static const struct log_format *const formats[] = {&cublaslt_format, &tunableop_format,
                                                   &rocm_command_format, &rocm_yaml_format};

/* What the text of a call stands for. */
struct meaning {
    XXH128_hash_t digest; /* of the text */
    int64_t weight;
    struct tt_problem problem;
    char obstacle[]; /* empty if `problem` is the call */
};

struct log {
    struct intake *intake;
    GString *line;
    /* A long log is a few calls over and over, and a digest costs far less than parsing. */
    GHashTable *meanings;
};

static guint meaning_hash(gconstpointer meaning)
{
    return (guint)((const struct meaning *)meaning)->digest.low64;
}

static gboolean meaning_equal(gconstpointer a, gconstpointer b)
{
    return XXH128_isEqual(((const struct meaning *)a)->digest, ((const struct meaning *)b)->digest);
}

/* The caller frees it. */
static struct meaning *parse(const struct log_format *format, char *text, struct tt_error *error)
{
    struct blas_call call = blas_call_new();
    struct tt_problem problem = {};
    if (!format->parse(text, &call, error) || !blas_call_convert(&call, &problem, error))
        return nullptr;
    const size_t obstacle_bytes = strlen(call.obstacle) + 1;
    struct meaning *meaning = g_malloc0(sizeof *meaning + obstacle_bytes);
    meaning->weight = call.count;
    meaning->problem = problem;
    memcpy(meaning->obstacle, call.obstacle, obstacle_bytes);
    return meaning;
}

static const struct meaning *recall(struct log *log, const struct log_format *format, char *text,
                                    struct tt_error *error)
{
    const struct meaning wanted = {.digest = XXH3_128bits(text, strlen(text))};
    struct meaning *meaning = g_hash_table_lookup(log->meanings, &wanted);
    if (meaning)
        return meaning;
    meaning = parse(format, text, error);
    if (!meaning)
        return nullptr;
    if (g_hash_table_size(log->meanings) == MAX_MEANINGS)
        g_hash_table_remove_all(log->meanings);
    meaning->digest = wanted.digest;
    g_hash_table_add(log->meanings, meaning);
    return meaning;
}

static bool count(struct intake *intake, const struct meaning *meaning, struct tt_error *error)
{
    struct workload_item item = {meaning->problem, .weight = meaning->weight};
    item.problem.batch_invariant =
        intake->options->values.batch_invariant; /* no log records that */
    if (!*meaning->obstacle)
        return intake_add_item(intake, &item, error);
    intake_leave_out(intake, meaning->weight, meaning->obstacle);
    return true;
}

/* A program that is killed leaves its last line unfinished, which must not cost the whole log. */
static bool read_call(struct log *log, const struct log_format *format, char *text, bool is_ended,
                      struct tt_error *error)
{
    g_autofree struct meaning *fresh = format->repeats ? nullptr : parse(format, text, error);
    const struct meaning *meaning = format->repeats ? recall(log, format, text, error) : fresh;
    if (!meaning && !is_ended) {
        tt_error_prefix(error, "the last line is cut short");
        intake_leave_out(log->intake, 1, error->message);
        *error = (struct tt_error){};
        return true;
    }
    if (!is_ended)
        intake_note(log->intake, "the last line has no end; check that its call is whole");
    return meaning && count(log->intake, meaning, error);
}

static bool read_line(struct log *log, bool is_ended, struct tt_error *error)
{
    bool done = true;
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && log->line->len > 0; i++) {
        char *text = formats[i]->find(log->line->str);
        if (text) {
            done = read_call(log, formats[i], text, is_ended, error);
            break;
        }
    }
    g_string_truncate(log->line, 0);
    return done || tt_error_prefix(error, "%s:%" PRId64, log->intake->path, log->intake->line);
}

/* A carriage return or a zero ends a call too: progress bars and rotated logs have them. */
static bool read_piece(struct log *log, const struct text_file *file, struct tt_error *error)
{
    for (const char *at = file->piece;; at++) {
        const size_t length = strcspn(at, "\r\n");
        g_string_append_len(log->line, at, (gssize)MIN(length, MAX_LINE_BYTES - log->line->len));
        at += length;
        if (at == file->piece + file->size)
            return true;
        if (!read_line(log, true, error))
            return false;
        log->intake->line += *at == '\n';
    }
}

static bool read_pieces(struct log *log, struct text_file *file, struct tt_error *error)
{
    log->intake->line = 1;
    while (file->size > 0) {
        if (!read_piece(log, file, error) || !text_file_advance(file, error))
            return false;
    }
    return read_line(log, false, error);
}

bool log_read(struct intake *intake, struct text_file *file, struct tt_error *error)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    g_autoptr(GHashTable) meanings =
        g_hash_table_new_full(meaning_hash, meaning_equal, g_free, nullptr);
    if (intake->options->given & ~FIELD_BIT(FIELD_BATCH_INVARIANT))
        intake_note(intake, "a log's calls are read as they were made, whatever the options say");
    return read_pieces(&(struct log){intake, line, meanings}, file, error);
}
