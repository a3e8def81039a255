/* CSV workloads: a header that names the columns, and then one problem a row. */
#pragma once

#include "src/readers/intake.h"
#include "src/readers/text_file.h"

/* Whether the first piece has a header. */
bool csv_recognises(const struct text_file *file);

/* Reads to the end. Fails with TT_BAD_INPUT, naming the file and the line. */
bool csv_read(struct intake *intake, struct text_file *file, struct tt_error *error);
