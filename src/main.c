/* Chooses the command, and turns its failure into one line and an exit status. */
#include "db/db.h"
#include "kernels/version.h"
#include "reports/text.h"
#include "search/halt.h"
#include "search/workers/worker.h"
#include "src/commands.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { EXIT_NEGATIVE = 1, EXIT_BAD_INPUT = 2, EXIT_ENVIRONMENT = 3 };

static const struct {
    const char *name, *summary;
    bool (*run)(struct invocation *call, struct tt_error *error);
} commands[] = {
#define X(name, summary) {#name, summary, cmd_##name},
    COMMANDS(X)
#undef X
};

static void print_help(void)
{
    puts("Usage: tiletune COMMAND [OPTION...] [ARGUMENT...]\n"
         "Find the fastest correct matrix-multiply kernel for each problem on this GPU.\n"
         "\n"
         "Commands:");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        printf("  %-10s%s\n", commands[i].name, commands[i].summary);
    puts("\n"
         "Examples:\n"
         "  tiletune tune 16x4096x4096 4096x4096x4096\n"
         "  tiletune query 16x4096x4096\n"
         "  tiletune export -o table.json\n"
         "\n"
         "'tiletune COMMAND --help' lists a command's options; --version shows the versions.\n"
         "Exit status: 0 done, 1 the answer is no, 2 bad usage or input, 3 the environment\n"
         "failed.");
}

static bool dispatch(struct invocation *call, struct tt_error *error)
{
    if (call->argc < 1)
        return tt_fail(error, TT_BAD_INPUT, "no command was given; see 'tiletune --help'");
    if (call->argc > 1 && strcmp(call->argv[0], "help") == 0) {
        call->argv[0] = call->argv[1];
        call->argv[1] = (char *)"--help";
    }
    const char *name = call->argv[0];
    if (g_strv_contains((const char *[]){"--help", "-h", "help", nullptr}, name)) {
        print_help();
        return true;
    }
    if (g_strv_contains((const char *[]){"--version", "-V", nullptr}, name)) {
        printf("tiletune %s (generator %s, LLVM %s)\n", TILETUNE_VERSION, version_generator(),
               version_llvm());
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(call, error);
    }
    return tt_fail(error, TT_BAD_INPUT, "'%s' is not a command; see 'tiletune --help'", name);
}

/* Prints the error, and returns the exit status that goes with it. */
static int report(struct tt_error error)
{
    g_autofree char *message = text_printable(error.message); /* it may quote any input */
    fflush(stdout);
    fprintf(stderr, "tiletune: %s\n", message);
    switch (error.status) {
    case TT_NEGATIVE:
    case TT_KERNEL:
    case TT_HALTED:
        return EXIT_NEGATIVE;
    case TT_BAD_INPUT:
        return EXIT_BAD_INPUT;
    default:
        return EXIT_ENVIRONMENT;
    }
}

/* Streams remember a failure, so one check at exit covers every write. */
static void check_output(void)
{
    const char *cause = fflush(stdout) != 0 ? g_strerror(errno) : "a write failed";
    if (!ferror(stdout))
        return;
    fprintf(stderr, "tiletune: standard output is incomplete: %s\n", cause);
    _exit(EXIT_ENVIRONMENT);
}

/* A crash inside the database is a damaged file. Any other is a bug, and takes its course. */
static void on_crash(int signal_number)
{
    const char *cause = db_crash_cause();
    if (cause) {
        const struct iovec line[] = {{(void *)"tiletune: ", strlen("tiletune: ")},
                                     {(void *)cause, strlen(cause)},
                                     {(void *)"\n", 1}};
        if (writev(STDERR_FILENO, line, G_N_ELEMENTS(line)) > 0)
            _exit(EXIT_ENVIRONMENT);
    }
    raise(signal_number);
}

static void catch_crashes(void)
{
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_RESETHAND};
    sigaction(SIGSEGV, &action, nullptr);
    sigaction(SIGBUS, &action, nullptr);
    sigaction(SIGABRT, &action, nullptr);
}

int main(int argc, char **argv)
{
    worker_serve_if_asked(argc, argv);
    atexit(check_output);
    catch_crashes();
    struct invocation call = {.argc = argc - 1, .argv = argv + 1};
    struct tt_error error = {};
    const bool done = dispatch(&call, &error);
    invocation_clear(&call);
    const int status = done ? EXIT_SUCCESS : report(error);
    halt_pass_signal_on();
    return status;
}
