/*
 * Workers: copies of this program that do what may crash or hang. A worker answers requests on its
 * channel, and exits when that closes, so none outlives its parent.
 */
#pragma once

#include "kernels/runtime/error.h"

#include <glib.h>

enum worker_role {
    WORKER_COMPILER, /* runs LLVM and the assembler, and opens no GPU */
    WORKER_DEVICE,   /* owns one GPU's only context */
    WORKER_LISTER,   /* says which GPUs there are */
};

/* How a worker ended. */
enum fate {
    FATE_CRASHED,   /* by its own fault, or that of what it ran */
    FATE_TIMED_OUT, /* its watch ran out */
    FATE_KILLED,    /* from outside: by a user, or for lack of memory */
};

/* The worker's end of its channel is this file descriptor. */
enum { WORKER_CHANNEL = 3 };

/* A request is given up after its worker has been killed this often. */
enum { WORKER_MOST_ATTEMPTS = 8 };

/* Start from {0}. */
struct worker {
    GPid pid; /* 0 if it is not running */
    int channel;
};

/* `argument`, which may be NULL, goes to the role's main function. Fails with TT_ENVIRONMENT. */
bool worker_start(struct worker *worker, enum worker_role role, const char *argument,
                  struct tt_error *error);

/* Ends the worker if it still runs, and says how it ended. */
enum fate worker_stop(struct worker *worker);

/* For main(): if this process was started as a worker, serves and exits. */
void worker_serve_if_asked(int argc, char **argv);
