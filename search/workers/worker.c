#include "search/workers/worker.h"

#include "search/workers/protocol.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *word;
    void (*serve)(const char *argument);
} roles[] = {
    [WORKER_COMPILER] = {"--compiler-worker", serve_compiler},
    [WORKER_DEVICE] = {"--device-worker", serve_device},
    [WORKER_LISTER] = {"--lister-worker", serve_lister},
};

bool worker_start(struct worker *worker, enum worker_role role, const char *argument,
                  struct tt_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tt_fail(error, TT_ENVIRONMENT, "cannot connect a worker: %s", g_strerror(errno));
    /* /proc/self/exe stays this very program, even if an upgrade replaces its file overnight. */
    const char *const argv[] = {"/proc/self/exe", "tiletune", roles[role].word, argument, NULL};
    const GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL;
    g_autoptr(GError) failure = NULL;
    *worker = (struct worker){.channel = ends[0]};
    const bool started = g_spawn_async_with_pipes_and_fds(
        NULL, argv, NULL, flags, NULL, NULL, -1, -1, -1, &ends[1], (const int[]){WORKER_CHANNEL}, 1,
        &worker->pid, NULL, NULL, NULL, &failure);
    close(ends[1]);
    if (!started)
        close(ends[0]);
    return started || tt_fail(error, TT_ENVIRONMENT, "cannot start a worker: %s", failure->message);
}

static enum fate fate_of(int status)
{
    if (!WIFSIGNALED(status))
        return FATE_CRASHED;
    switch (WTERMSIG(status)) {
    case SIGALRM:
        return FATE_TIMED_OUT;
    case SIGABRT:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGSEGV:
    case SIGTRAP:
        return FATE_CRASHED;
    default:
        return FATE_KILLED;
    }
}

enum fate worker_stop(struct worker *worker)
{
    int status = SIGKILL;
    if (worker->pid) {
        kill(worker->pid, SIGKILL); /* one that is already dying keeps its own cause */
        while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
            continue;
        close(worker->channel);
    }
    *worker = (struct worker){0};
    return fate_of(status);
}

void worker_serve_if_asked(int argc, char **argv)
{
    for (size_t role = 0; argc >= 2 && role < G_N_ELEMENTS(roles); role++) {
        if (strcmp(argv[1], roles[role].word) != 0)
            continue;
        prctl(PR_SET_NAME, "tiletune-worker");
        /* Crashes are expected here, and a night of them must not fill the disk. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        roles[role].serve(argv[2]);
        _exit(EXIT_SUCCESS);
    }
}
