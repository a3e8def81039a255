/*
 * HIPBLASLT_LOG_MASK=32 and ROCBLAS_LAYER=2: a command that repeats the call.
 *
 *     ./rocblas-bench -f gemm -r f32_r --transposeA T -m 768 -n 16 -k 768 --alpha -1 --lda 768
 */
#include "src/readers/logs/formats.h"
#include "src/readers/logs/rocm.h"

#include <string.h>

static const char blanks[] = " \t";

static bool is_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || g_ascii_isalpha(word[1]));
}

static char *find_program(char *line, const char *name)
{
    char *program = strstr(line, name);
    if (!program || line[strspn(line, blanks)] == '#')
        return nullptr;
    const char *after = program + strlen(name);
    after += strspn(after, blanks);
    return is_option(after) || strcmp(after, "\\") == 0 ? program : nullptr;
}

static char *find(char *line)
{
    char *program = find_program(line, "hipblaslt-bench");
    return program ? program : find_program(line, "rocblas-bench");
}

/* An option that no value follows is a flag, and gets an empty one. */
static void split_options(struct pairs *pairs, char *text)
{
    const char *option = nullptr;
    char *rest = nullptr;
    for (char *word = strtok_r(text, blanks, &rest); word;
         word = strtok_r(nullptr, blanks, &rest)) {
        if (is_option(word)) {
            char *value = word + strspn(word, "-");
            option = strsep(&value, "=");
            rocm_add(pairs, option, value ? value : "");
        } else if (option) {
            rocm_add(pairs, g_steal_pointer(&option), word);
        }
    }
}

static bool parse(char *text, struct blas_call *call, struct tt_error *error)
{
    const enum rocm_library library = g_str_has_prefix(text, "hip") ? ROCM_HIPBLASLT : ROCM_ROCBLAS;
    /* Read as it stands, such a line would pass for a call with other values. */
    if (g_str_has_suffix(g_strchomp(text), "\\"))
        return tt_fail(error, TT_BAD_INPUT, "the command goes on in the next line; join its lines");
    if (find(text + 1))
        blas_call_exclude(call,
                          "commands that ran into each other; log each process to its own file");
    struct pairs pairs;
    pairs_init(&pairs, error);
    split_options(&pairs, text);
    return rocm_read(&pairs, library, call);
}

const struct log_format rocm_command_format = {find, parse, .repeats = true};
