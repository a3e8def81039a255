/* The commands. Each is the function cmd_NAME() in src/cmd_NAME.c. */
#pragma once

#include "src/invocation.h"

/* X(name, its line in --help) */
#define COMMANDS(X)                                                              \
    X(tune, "Search for the fastest correct kernels, and store them")            \
    X(bench, "Time winners afresh against the vendor's library")                 \
    X(query, "Show stored winners and trials")                                   \
    X(export, "Write the winners as a table for other programs")                 \
    X(report, "Write an HTML page about the stored results")                     \
    X(db, "Describe the database, merge others into it, or forget problems")     \
    X(check, "Say whether a config or layout is legal on a GPU, and why not")    \
    X(layout, "Draw a layout's lanes, swizzle and bank conflicts")               \
    X(shapes, "Print the distinct problems of a workload, as understood")        \
    X(devices, "List the GPUs")                                                  \
    X(space, "Show the valid configs of a problem, and what removed the others") \
    X(emit, "Print a kernel as LLVM IR, assembly or a binary")                   \
    X(selftest, "Verify a random sample of kernels on this GPU")

/*
 * A command starts with invocation_parse(), and prints its results on standard output. If it
 * returns false, main() prints the error and turns its status into the exit status.
 */
#define X(name, summary) bool cmd_##name(struct invocation *call, struct tt_error *error);
COMMANDS(X)
#undef X
