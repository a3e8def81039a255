/* Workload files. A format is recognised by its content, never by the file's name. */
#pragma once

#include "src/readers/intake.h"

/*
 * `path` is borrowed for as long as the intake lives; "-" is standard input. Fails with
 * TT_BAD_INPUT, naming the file and the line. `error` must be given and clear, since readers keep
 * their first failure in it.
 */
bool intake_read_file(struct intake *intake, const char *path, struct tt_error *error);
