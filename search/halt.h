/*
 * Halting: a signal, the end of the budget or a fatal failure ends every wait in the process at
 * once. What was in flight then fails with TT_HALTED, and is neither stored nor blamed.
 *
 * The state is the process's, as signals are. Without halt_arm(), nothing ever halts.
 */
#pragma once

#include "kernels/runtime/error.h"

/* Seconds on a monotonic clock. All deadlines are on it; INFINITY is none. */
double clock_seconds(void);

/*
 * From now on SIGINT, SIGTERM and SIGHUP halt, unless they are ignored, and so does the deadline.
 * A second SIGINT kills. Call it before any thread starts.
 */
bool halt_arm(double deadline, struct tt_error *error);

void halt_now(void);

/* False, with TT_HALTED, once the process has halted. `error` may be null. */
bool halt_check(struct tt_error *error);

/* Whether `file` gets ready for poll()'s `events` before the deadline and any halt. */
bool halt_await(int file, short events, double deadline);

/* Sleeps, and fails as halt_check() does. */
bool halt_sleep(double seconds, struct tt_error *error);

/* The signal that halted the process, or 0. */
int halt_signal(void);

/* If there was a signal, dies of it, so that a calling shell stops too. */
void halt_pass_signal_on(void);
