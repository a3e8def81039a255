/*
 * A device, seen from the parent: requests go to its worker, which is replaced when it fails.
 *
 * A request during which the worker crashes, faults or times out is repeated in a fresh worker.
 * Only if that fails too is the request at fault. Signals from outside blame nobody.
 */
#pragma once

#include "search/workers/protocol.h"

struct remote;

/* Starts the worker. Fails as device_open() does. */
struct remote *remote_open(const char *device_id, struct tt_error *error);
void remote_close(struct remote *remote);

const struct device_info *remote_info(const struct remote *remote);

/* One request and its answer. */
struct exchange {
    struct device_request request;
    GBytes *blobs[1 + RACE_MAX_ENTRANTS];
    struct device_reply reply; /* a request at fault gets a verdict that says so */
};

/* From any thread; requests run one at a time. Fails with TT_NO_MEMORY or TT_ENVIRONMENT. */
bool remote_ask(struct remote *remote, struct exchange *exchange, struct tt_error *error);

/* The attached GPUs: a GArray of struct device_info. Fails with TT_ENVIRONMENT if there is none. */
GArray *remote_list_devices(struct tt_error *error);
