/*
 * Workers: copies of this program that do what may crash or hang. A worker answers requests on its
 * channel, and dies the moment that closes, so none outlives its parent. Each has its own process
 * group, so the terminal's signals reach only the parent.
 */
#pragma once

#include "kernels/runtime/error.h"
#include "search/workers/channel.h"

enum worker_role {
    WORKER_COMPILER, /* runs LLVM and the assembler, and opens no GPU */
    WORKER_DEVICE,   /* owns one GPU's only context */
    WORKER_LISTER,   /* says which GPUs there are */
};

/* How a worker ended. */
enum fate {
    FATE_CRASHED,   /* by its own fault, or that of what it ran */
    FATE_TIMED_OUT, /* its watch ran out, or its parent's patience */
    FATE_KILLED,    /* from outside: by a user, or for lack of memory */
};

/* In a worker: its end of the channel. */
extern const struct channel worker_parent;

/* A request is given up after its worker has been killed this often. */
enum { WORKER_MOST_ATTEMPTS = 8 };

/* Start from {}. */
struct worker {
    GPid pid; /* 0 if it is not running */
    struct channel channel;
    int requests; /* so far */
};

/* `argument`, which may be null, goes to the role's main function. Fails with TT_ENVIRONMENT. */
bool worker_start(struct worker *worker, enum worker_role role, const char *argument,
                  struct tt_error *error);

/* The channel for one request and its answer, which may take this long. */
struct channel worker_channel(struct worker *worker, double patience_s);

/* Ends the worker and its children if they still run, and says how it ended. */
enum fate worker_stop(struct worker *worker);

/* For main(): if this process was started as a worker, serves and exits. */
void worker_serve_if_asked(int argc, char **argv);
