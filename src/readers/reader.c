#include "src/readers/reader.h"

static const struct reader *const readers[] = {&csv_reader};

static bool read_recognised(struct text_file *file, const struct problem_draft *defaults,
                            struct workload *workload, struct tt_error *error)
{
    g_autoptr(GString) formats = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        if (readers[i]->recognises(file))
            return readers[i]->read(file, defaults, workload, error);
        g_string_append_printf(formats, "%s%s", i ? ", or " : "", readers[i]->description);
    }
    return tt_fail(error, TT_BAD_INPUT, "%s is %s; give %s", file->path,
                   file->size ? "not a workload" : "empty", formats->str);
}

bool workload_read_file(struct workload *workload, const char *path,
                        const struct problem_draft *defaults, struct tt_error *error)
{
    struct text_file *file = text_file_open(path, error);
    if (!file)
        return false;
    const bool done = read_recognised(file, defaults, workload, error);
    text_file_close(file);
    return done;
}
