#include "search/workers/worker.h"

#include "search/halt.h"
#include "search/workers/protocol.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

const struct channel worker_parent = {.socket = 3, .deadline = INFINITY};

static const struct {
    const char *word;
    void (*serve)(const char *argument);
} roles[] = {
    [WORKER_COMPILER] = {"--compiler-worker", serve_compiler},
    [WORKER_DEVICE] = {"--device-worker", serve_device},
    [WORKER_LISTER] = {"--lister-worker", serve_lister},
};

/* Slurm and systemd signal all processes of a job at once; stopping is left to the parent. */
static void shelter(gpointer)
{
    setpgid(0, 0);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
}

bool worker_start(struct worker *worker, enum worker_role role, const char *argument,
                  struct tt_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tt_fail(error, TT_ENVIRONMENT, "cannot connect a worker: %s", g_strerror(errno));
    /* /proc/self/exe stays this very program, even if an upgrade replaces its file overnight. */
    const char *const argv[] = {"/proc/self/exe", "tiletune", roles[role].word, argument, nullptr};
    const GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL;
    g_autoptr(GError) failure = nullptr;
    *worker = (struct worker){.channel = {ends[0], INFINITY}};
    const bool started = g_spawn_async_with_pipes_and_fds(
        nullptr, argv, nullptr, flags, shelter, nullptr, -1, -1, -1, &ends[1],
        &worker_parent.socket, 1, &worker->pid, nullptr, nullptr, nullptr, &failure);
    close(ends[1]);
    if (!started)
        close(ends[0]);
    return started || tt_fail(error, TT_ENVIRONMENT, "cannot start a worker: %s", failure->message);
}

struct channel worker_channel(struct worker *worker, double patience_s)
{
    worker->requests++;
    worker->channel.deadline = clock_seconds() + patience_s;
    return worker->channel;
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

/* A process that is stuck inside a driver does not even die of SIGKILL, and is then left behind. */
static int reap(GPid pid)
{
    enum { PATIENCE_S = 30, HALTED_PATIENCE_S = 1, GLANCE_US = 500 };
    const double started = clock_seconds();
    int status = SIGKILL;
    while (waitpid(pid, &status, WNOHANG) == 0 &&
           clock_seconds() - started < (halt_check(nullptr) ? PATIENCE_S : HALTED_PATIENCE_S))
        g_usleep(GLANCE_US);
    return status;
}

enum fate worker_stop(struct worker *worker)
{
    enum fate fate = FATE_KILLED;
    if (worker->pid) {
        const bool overdue = clock_seconds() >= worker->channel.deadline;
        kill(-worker->pid, SIGKILL); /* one that is already dying keeps its own cause */
        const int status = reap(worker->pid);
        fate = overdue ? FATE_TIMED_OUT : fate_of(status);
        close(worker->channel.socket);
    }
    *worker = (struct worker){};
    return fate;
}

/*
 * The main thread may be stuck in a kernel. PR_SET_PDEATHSIG would follow only a parent's thread.
 */
static gpointer die_with_parent(gpointer)
{
    halt_await(worker_parent.socket, POLLRDHUP, INFINITY);
    kill(-getpid(), SIGKILL);
    return nullptr;
}

void worker_serve_if_asked(int argc, char **argv)
{
    for (size_t role = 0; argc >= 2 && role < G_N_ELEMENTS(roles); role++) {
        if (strcmp(argv[1], roles[role].word) != 0)
            continue;
        prctl(PR_SET_NAME, "tiletune-worker");
        /* Crashes are expected here, and a night of them must not fill the disk. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){});
        g_thread_unref(g_thread_new("lifeline", die_with_parent, nullptr));
        roles[role].serve(argv[2]);
        _exit(EXIT_SUCCESS);
    }
}
