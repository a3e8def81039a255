/*
 * Runs many `check` and `layout` commands in one process. Each line of standard input is a command
 * line that has --json, without the program's name. Bad usage ends the run.
 */
#include "src/commands.h"

#include <stdlib.h>
#include <string.h>

static bool run(const char *line)
{
    struct invocation call = {};
    g_auto(GStrv) words = nullptr;
    if (!g_shell_parse_argv(line, &call.argc, &words, nullptr))
        return false;
    call.argv = words;
    struct tt_error error = {};
    const bool legal = (strcmp(words[0], "layout") == 0 ? cmd_layout : cmd_check)(&call, &error);
    invocation_clear(&call);
    if (legal || error.status == TT_NEGATIVE)
        return true;
    fprintf(stderr, "%s%s\n", line, error.message);
    return false;
}

int main(void)
{
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        if (!run(line))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
