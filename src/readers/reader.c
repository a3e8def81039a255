#include "src/readers/reader.h"

#include "src/readers/csv.h"
#include "src/readers/logs/log.h"
#include "src/readers/model/model.h"

static bool read_content(struct intake *intake, struct text_file *file, struct tt_error *error)
{
    if (model_recognises(file))
        return model_read(intake, file, error);
    if (csv_recognises(file))
        return csv_read(intake, file, error);

    /* A log's first call may follow any amount of other output, so only reading it all tells. */
    const char *state = file->size ? "not a workload" : "empty";
    const int64_t calls = intake->calls;
    if (!log_read(intake, file, error))
        return false;
    return intake->calls > calls ||
           tt_fail(error, TT_BAD_INPUT,
                   "%s is %s; give a CSV file whose header names the columns m, n and k, a model's "
                   "config.json, or a log with calls of TunableOp, cuBLASLt, hipBLASLt or rocBLAS",
                   file->path, state);
}

bool intake_read_file(struct intake *intake, const char *path, struct tt_error *error)
{
    g_autofree char *config = g_build_filename(path, "config.json", nullptr);
    if (g_file_test(config, G_FILE_TEST_EXISTS))
        path = g_intern_string(config); /* a model's folder; remarks keep the name */
    struct text_file *file = text_file_open(path, error);
    if (!file)
        return false;
    intake->path = path;
    intake->line = 0;
    const int64_t calls = intake->calls;
    const bool done = read_content(intake, file, error);
    if (done && intake->calls == calls)
        intake_note(intake, "the file has no problem in it");
    text_file_close(file);
    return done;
}
