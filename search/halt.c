#include "search/halt.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>

static double halting_time = INFINITY;
static int bell = -1; /* readable from the halt on, since nobody reads it */
static atomic_bool halted;
static atomic_int caught;

double clock_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

void halt_now(void)
{
    halted = true;
    eventfd_write(bell, 1);
}

static void on_signal(int number)
{
    caught = number;
    halt_now();
}

bool halt_arm(double deadline, struct tt_error *error)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    halting_time = deadline;
    bell = eventfd(0, EFD_CLOEXEC);
    if (bell < 0)
        return tt_fail(error, TT_ENVIRONMENT, "cannot catch signals: %s", g_strerror(errno));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        /* SIGTERM often comes twice, to the process and to its group. */
        const int once = numbers[i] == SIGINT ? (int)SA_RESETHAND : 0;
        const struct sigaction catch = {.sa_handler = on_signal, .sa_flags = SA_RESTART | once};
        struct sigaction inherited;
        sigaction(numbers[i], nullptr, &inherited);
        if (inherited.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &catch, nullptr);
    }
    return true;
}

bool halt_check(struct tt_error *error)
{
    return (!halted && clock_seconds() < halting_time) ||
           tt_fail(error, TT_HALTED, halted ? "the run was stopped" : "the budget ran out");
}

bool halt_await(int file, short events, double deadline)
{
    struct pollfd files[] = {{.fd = file, .events = events}, {.fd = bell, .events = POLLIN}};
    while (halt_check(nullptr)) {
        const double left_ms = 1e3 * (fmin(deadline, halting_time) - clock_seconds());
        const int ready = poll(files, G_N_ELEMENTS(files), (int)CLAMP(ceil(left_ms), 0, INT_MAX));
        if (ready > 0 && files[0].revents)
            return true;
        if (ready == 0 && clock_seconds() >= deadline)
            break;
    }
    return false;
}

bool halt_sleep(double seconds, struct tt_error *error)
{
    halt_await(-1, 0, clock_seconds() + seconds);
    return halt_check(error);
}

int halt_signal(void)
{
    return caught;
}

void halt_pass_signal_on(void)
{
    if (!caught)
        return;
    fflush(stdout);
    signal(caught, SIG_DFL);
    raise(caught);
}
