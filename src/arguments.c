#include "src/arguments.h"

#include <string.h>

static bool read_shape(struct invocation *call, const char *word, struct tt_error *error)
{
    struct problem_draft draft = call->problem_options;
    if (problem_draft_set_shape(&draft, word, error) &&
        workload_add(call->workload, &draft, NULL, error))
        return true;
    return tt_error_prefix(error, "'%.100s'", word);
}

static bool read_word(struct invocation *call, unsigned takes, const char *word,
                      struct tt_error *error)
{
    const bool is_pin = strchr(word, '=') != NULL;
    if (!(takes & (is_pin ? TAKES_PINS : TAKES_PROBLEMS))) {
        return tt_fail(error, TT_BAD_INPUT, "unexpected argument '%s'; see 'tiletune %s --help'",
                       word, call->argv[0]);
    }
    return is_pin ? pins_parse(&call->pins, word, error) : read_shape(call, word, error);
}

bool arguments_read(struct invocation *call, unsigned takes, char **words, struct tt_error *error)
{
    for (; *words; words++) {
        if (!read_word(call, takes, *words, error))
            return false;
    }
    if ((takes & NEEDS_PROBLEMS) == NEEDS_PROBLEMS && workload_count(call->workload) == 0) {
        return tt_fail(error, TT_BAD_INPUT,
                       "%s needs problems: give shapes such as 16x4096x4096, or a CSV file",
                       call->argv[0]);
    }
    return true;
}
