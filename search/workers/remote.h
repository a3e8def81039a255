/*
 * A device, seen from the parent: requests go to its worker, which is replaced when it fails.
 *
 * A request during which the worker crashes, faults or hangs is repeated in a fresh worker. It is
 * at fault only if that fails too, and the GPU passes a health check after each failure. Signals
 * from outside blame nobody. A race that another job disturbed is repeated when the GPU is free.
 */
#pragma once

#include "search/workers/protocol.h"

struct remote;

struct remote_options {
    const char *device;   /* Null for the first GPU */
    int64_t memory_bytes; /* the most to allocate on it; 0 for no limit */
    bool allow_busy;      /* disregards other jobs, but not other runs of tiletune */
    bool impatient;       /* fails if another run has the GPU, instead of waiting for it */
};

/*
 * Claims the GPU and starts its worker. Fails as device_open() does, and with TT_ENVIRONMENT if
 * another job is using the GPU.
 */
struct remote *remote_open(const struct remote_options *options, struct tt_error *error);
void remote_close(struct remote *remote);

const struct device_info *remote_info(const struct remote *remote);

/* One request and its answer. */
struct exchange {
    struct device_request request;
    GBytes *blobs[1 + RACE_MAX_ENTRANTS];
    struct device_reply reply; /* a request at fault gets a verdict that says so */
};

/*
 * From any thread; requests run one at a time. Fails with TT_NO_MEMORY, TT_HALTED or
 * TT_ENVIRONMENT. The last means that the GPU is lost: all later requests fail in the same way.
 */
bool remote_ask(struct remote *remote, struct exchange *exchange, struct tt_error *error);

bool remote_is_lost(struct remote *remote);

/* The time that requests of one kind have taken so far. */
double remote_seconds(struct remote *remote, enum device_job job);

/* The attached GPUs: a GArray of struct device_info. Fails with TT_ENVIRONMENT if there is none. */
GArray *remote_list_devices(struct tt_error *error);
