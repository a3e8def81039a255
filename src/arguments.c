#include "src/arguments.h"

#include "src/readers/reader.h"

#include <string.h>

static bool read_shape(struct invocation *call, const char *word, struct tt_error *error)
{
    struct problem_draft draft = call->problem_options;
    if (problem_draft_set_shape(&draft, word, error) &&
        workload_add(call->workload, &draft, NULL, error))
        return true;
    return tt_error_prefix(error, "'%.100s'", word);
}

enum word { WORD_SHAPE, WORD_FILE, WORD_PIN };

/* A word that is none of them counts as the one it resembles, which gives the aptest message. */
static enum word classify(const char *word)
{
    if (strcmp(word, "-") == 0)
        return WORD_FILE;
    if (word[strspn(word, "0123456789xX")] == '\0')
        return WORD_SHAPE; /* even if a file has this name */
    if (g_file_test(word, G_FILE_TEST_EXISTS) || strchr(word, '/'))
        return WORD_FILE;
    if (strchr(word, '='))
        return WORD_PIN;
    const char *dot = strrchr(word, '.');
    return dot && g_ascii_isalpha(dot[1]) ? WORD_FILE : WORD_SHAPE;
}

static bool read_word(struct invocation *call, unsigned takes, const char *word,
                      struct tt_error *error)
{
    const enum word kind = classify(word);
    if (!(takes & (kind == WORD_PIN ? TAKES_PINS : TAKES_PROBLEMS))) {
        return tt_fail(error, TT_BAD_INPUT, "unexpected argument '%s'; see 'tiletune %s --help'",
                       word, call->argv[0]);
    }
    if (kind == WORD_FILE)
        return workload_read_file(call->workload, word, &call->problem_options, error);
    return kind == WORD_PIN ? pins_parse(&call->pins, word, error) : read_shape(call, word, error);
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
