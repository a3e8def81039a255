/*
 * Logs of BLAS calls, one a line. Each line is recognised by itself, so a log may mix the formats
 * with each other and with a program's own output.
 */
#pragma once

#include "src/readers/intake.h"
#include "src/readers/text_file.h"

/* Reads to the end. Fails with TT_BAD_INPUT, naming the file and the line. */
bool log_read(struct intake *intake, struct text_file *file, struct tt_error *error);
