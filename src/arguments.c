#include "src/arguments.h"

#include "src/readers/reader.h"

#include <string.h>

static bool read_shape(struct intake *intake, const char *word, struct tt_error *error)
{
    struct problem_draft draft = *intake->options;
    if (problem_draft_set_shape(&draft, word, error) &&
        intake_add(intake, &draft, nullptr, 1, error))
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

static bool read_word(struct invocation *call, struct intake *intake, unsigned takes,
                      const char *word, struct tt_error *error)
{
    const enum word kind = classify(word);
    if (kind == WORD_PIN && (takes & PINS_BY_SET))
        return tt_fail(error, TT_BAD_INPUT, "to pin a knob, give '--set %s'", word);
    if (!(takes & (kind == WORD_PIN ? TAKES_PINS : TAKES_PROBLEMS))) {
        return tt_fail(error, TT_BAD_INPUT, "unexpected argument '%s'; see 'tiletune %s --help'",
                       word, call->argv[0]);
    }
    if (kind == WORD_FILE && (takes & TAKES_OUTPUT) && !call->output && strcmp(word, "-") != 0 &&
        !g_file_test(word, G_FILE_TEST_EXISTS))
        return tt_fail(error, TT_BAD_INPUT, "there is no workload %s; to write to it, give -o",
                       word);
    if (kind == WORD_FILE)
        return intake_read_file(intake, word, error);
    return kind == WORD_PIN ? pins_parse(&call->pins, word, error)
                            : read_shape(intake, word, error);
}

/* Files without problems must not pass for no files, with which query and export take all. */
static bool conclude(const struct intake *intake, struct tt_error *error)
{
    const struct serving *serving = intake->serving;
    if (!intake->has_model && (serving->tokens || serving->tp || serving->unfused)) {
        return tt_fail(error, TT_BAD_INPUT,
                       "--tokens, --tp and --unfused are for a model; give its config.json");
    }
    const bool is_empty = intake->path && workload_count(intake->workload) == 0;
    if (is_empty && intake->calls == 0)
        return tt_fail(error, TT_BAD_INPUT, "%s has no problem in it", intake->path);
    g_autofree char *remarks = intake_remarks(intake);
    fputs(remarks, stderr);
    return !is_empty ||
           tt_fail(error, TT_NEGATIVE, "every call was left out, so no problem remains");
}

bool arguments_read(struct invocation *call, unsigned takes, char **words, struct tt_error *error)
{
    [[gnu::cleanup(intake_end)]] struct intake intake =
        intake_begin(call->workload, &call->problem_options, &call->serving);
    for (; *words; words++) {
        if (!read_word(call, &intake, takes, *words, error))
            return false;
    }
    if (!conclude(&intake, error))
        return false;
    if ((takes & NEEDS_PROBLEMS) == NEEDS_PROBLEMS && workload_count(call->workload) == 0) {
        return tt_fail(error, TT_BAD_INPUT,
                       "%s needs problems: give shapes such as 16x4096x4096, or a workload file",
                       call->argv[0]);
    }
    return true;
}
