/* One command line: the options and arguments that commands share, parsed in one place. */
#pragma once

#include "search/lab.h"
#include "src/option_values.h"
#include "src/readers/serving.h"
#include "src/workload.h"

#include <argp.h>

/* What a command accepts beside its own options. */
enum takes {
    TAKES_PROBLEMS = 1 << 0,                  /* MxNxK words, files, and --dtype and its like */
    NEEDS_PROBLEMS = 1 << 1 | TAKES_PROBLEMS, /* at least one */
    TAKES_PINS = 1 << 2,                      /* key=value words */
    TAKES_DB = 1 << 3,
    TAKES_DEVICE = 1 << 4,
    TAKES_TIMING = 1 << 5,
    TAKES_JSON = 1 << 6,
    TAKES_WORDS = 1 << 7, /* any arguments, which the command reads itself */
    PINS_BY_SET = 1 << 8, /* key=value is refused, with a pointer to --set */
    TAKES_OUTPUT = 1 << 9,
    NEEDS_TARGET = 1 << 10,
    TAKES_LAB = 1 << 11, /* --jobs and the other options for running kernels */
};

/* The keys of a command's own options count up from here. */
enum { OPTION_FIRST_OWN = 0x200 };

struct usage {
    const char *arguments; /* "PROBLEMS [key=value...]"; may be null */
    const char *doc;       /* what it does, then "\v" and the examples */
    unsigned takes;
    const struct argp_option *options; /* its own, ending with {}; may be null */
    /* Called for each use of one of `options`. `value` is null for a flag, and stays valid. */
    bool (*parse)(void *settings, int key, const char *value, struct tt_error *error);
};

struct invocation {
    int argc;
    char **argv; /* from the command's name on */

    /* invocation_parse() fills in the rest. */
    struct workload *workload;
    struct problem_draft problem_options;
    struct serving serving;
    struct pins pins;
    char **words;       /* the arguments that are not options, ending with null */
    char *db;           /* --db, else $TILETUNE_DB, else $XDG_DATA_HOME/tiletune */
    const char *device; /* Null if it was not given */
    const char *output; /* likewise */
    const struct target *target;
    struct lab_options lab; /* without the device and the timing */
    enum timing timing;
    bool timing_given;
    bool json;
};

/*
 * Parses the words and reads the workload files; `settings` is passed to usage->parse.
 * On --help it prints the help and exits.
 */
bool invocation_parse(struct invocation *call, const struct usage *usage, void *settings,
                      struct tt_error *error);

/* Frees what invocation_parse() made, whether or not it succeeded. main() calls it. */
void invocation_clear(struct invocation *call);
