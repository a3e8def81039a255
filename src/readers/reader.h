/* Workload files. A format is recognised by its content, never by the file's name. */
#pragma once

#include "src/readers/text_file.h"
#include "src/workload.h"

/* `defaults` has the fields for problems to which the file gives no value of its own. */
bool workload_read_file(struct workload *workload, const char *path,
                        const struct problem_draft *defaults, struct tt_error *error);

/* One format. reader.c lists them. */
struct reader {
    const char *description;                          /* completes "give ..." */
    bool (*recognises)(const struct text_file *file); /* from the first piece */
    /* Reads to the end. Fails with TT_BAD_INPUT, naming the file and the line. */
    bool (*read)(struct text_file *file, const struct problem_draft *defaults,
                 struct workload *workload, struct tt_error *error);
};

extern const struct reader csv_reader;
