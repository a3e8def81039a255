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
    void (*serve)(const char *argument, int channel_count);
} roles[] = {
    [WORKER_COMPILER] = {"--compiler-worker", serve_compiler},
    [WORKER_DEVICE] = {"--device-worker", serve_device},
    [WORKER_LISTER] = {"--lister-worker", serve_lister},
};

static void close_all(const int *descriptors, int count)
{
    for (int i = 0; i < count; i++)
        close(descriptors[i]);
}

/* /proc/self/exe stays this very program, even if an upgrade replaces its file overnight. */
static bool spawn(struct worker *worker, enum worker_role role, const char *argument,
                  const int *far_ends, struct tt_error *error)
{
    int numbers[WORKER_MAX_CHANNELS];
    for (int i = 0; i < worker->channel_count; i++)
        numbers[i] = WORKER_FIRST_CHANNEL + i;
    g_autofree char *count = g_strdup_printf("%d", worker->channel_count);
    const char *const argv[] = {"/proc/self/exe", "tiletune", roles[role].word, count,
                                argument,         NULL};
    const GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL;
    g_autoptr(GError) failure = NULL;
    return g_spawn_async_with_pipes_and_fds(NULL, argv, NULL, flags, NULL, NULL, -1, -1, -1,
                                            far_ends, numbers, worker->channel_count, &worker->pid,
                                            NULL, NULL, NULL, &failure) ||
           tt_fail(error, TT_ENVIRONMENT, "cannot start a worker: %s", failure->message);
}

bool worker_start(struct worker *worker, enum worker_role role, const char *argument,
                  int channel_count, struct tt_error *error)
{
    int far_ends[WORKER_MAX_CHANNELS], ends[2];
    *worker = (struct worker){0};
    while (worker->channel_count < channel_count &&
           socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        worker->channels[worker->channel_count] = ends[0];
        far_ends[worker->channel_count++] = ends[1];
    }
    const bool started =
        worker->channel_count == channel_count
            ? spawn(worker, role, argument, far_ends, error)
            : tt_fail(error, TT_ENVIRONMENT, "cannot connect a worker: %s; try a lower --jobs",
                      g_strerror(errno));
    close_all(far_ends, worker->channel_count);
    if (!started)
        worker_stop(worker);
    return started;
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
    }
    close_all(worker->channels, worker->channel_count);
    *worker = (struct worker){0};
    return fate_of(status);
}

void worker_serve_if_asked(int argc, char **argv)
{
    for (size_t role = 0; argc >= 3 && role < G_N_ELEMENTS(roles); role++) {
        guint64 count = 0;
        if (strcmp(argv[1], roles[role].word) != 0 ||
            !g_ascii_string_to_unsigned(argv[2], 10, 1, WORKER_MAX_CHANNELS, &count, NULL))
            continue;
        prctl(PR_SET_NAME, "tiletune-worker");
        /* Crashes are expected here, and a night of them must not fill the disk. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        roles[role].serve(argv[3], (int)count);
        _exit(EXIT_SUCCESS);
    }
}
