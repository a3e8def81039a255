/*
 * A device, as verification and timing see it. GPUs and the simulator implement this.
 *
 * Work is queued in order. The first failure sticks in `failure` and turns later operations into
 * nothing, so a caller checks once, with device_finish(). Only workers open devices.
 */
#pragma once

#include "kernels/runtime/error.h"
#include "kernels/spec/gpu.h"

#include <glib.h>

enum { DEVICE_MARKS = 64, VENDOR_WORKSPACE_BYTES = 32 << 20 };

/* Plain data. */
struct device_info {
    char id[32]; /* as --device takes it: "cuda:0" */
    struct gpu gpu;
    char name[96], uuid[48], driver[32];
    int power_limit_w;         /* 0 if unknown */
    int64_t outer_cache_bytes; /* of a cache between L2 and memory, at most */
};

/* What the vendor's library has for one problem. Plain data. */
struct vendor_offer {
    int candidates;   /* 0 if there is no library */
    char library[32]; /* all that are open: "hipBLASLt 1.0.0, rocBLAS 5.0.0" */
};

struct device;
struct device_kernel;
struct device_graph;

struct device_ops {
    /* Returns 0, without failing, if there is no room. */
    uint64_t (*allocate)(struct device *device, uint64_t bytes);
    void (*release)(struct device *device, uint64_t address);
    void (*set)(struct device *device, uint64_t address, uint8_t byte, uint64_t count);
    /* Waits for queued work, and gathers `count` items that start `stride` bytes apart. */
    void (*read)(struct device *device, void *host, uint64_t address, size_t item_bytes,
                 size_t stride, size_t count);
    void (*wait)(struct device *device);

    struct device_kernel *(*load)(struct device *device, GBytes *binary, const char *name);
    void (*unload)(struct device *device, struct device_kernel *kernel);
    void (*launch)(struct device *device, struct device_kernel *kernel,
                   const struct tt_launch *launch);

    /* Launches between these two are recorded instead of run. */
    void (*begin_graph)(struct device *device);
    struct device_graph *(*end_graph)(struct device *device);
    void (*replay)(struct device *device, struct device_graph *graph);
    void (*free_graph)(struct device *device, struct device_graph *graph);

    /* A simulator has no clock, vendor's library or other users, so it leaves out the rest. */

    /* Queues a reading of the device's clock; after a wait, gives the time between two. */
    void (*mark)(struct device *device, int mark);
    double (*elapsed_us)(struct device *device, int from, int to);

    /* An offer holds until the next. Candidates are numbered the same for the same problem. */
    struct vendor_offer (*vendor_offer)(struct device *device, const struct tt_problem *problem);
    void (*vendor_launch)(struct device *device, int candidate, const struct tt_call *call);

    /* The processes that compute on the GPU, and how busy it has lately been; 0 if unknown. */
    int (*count_processes)(struct device *device);
    int (*load_percent)(struct device *device);
};

struct device {
    const struct device_ops *ops;
    struct device_info info;
    double slowness; /* time limits that follow from a problem's size are this many times longer */
    uint64_t reserved_bytes, most_bytes; /* in all buffers; 0 for no limit */
    struct tt_error failure;
};

/*
 * Opens "cuda:N", "hip:N" or "sim:TARGET", or the first GPU for null. It stays open until the
 * process ends. Fails with TT_BAD_INPUT for a malformed id, and TT_ENVIRONMENT if there is no such
 * GPU.
 */
struct device *device_open(const char *id, struct tt_error *error);

/* Appends a struct device_info for each GPU. Fails with TT_ENVIRONMENT if there is none. */
bool device_list(GArray *infos, struct tt_error *error);

/* Waits for queued work, and reports the first failure. */
bool device_finish(struct device *device, struct tt_error *error);

/* Device memory that is kept for reuse. Start from {}. */
struct buffer {
    uint64_t address, bytes;
};

/* Grows the buffer if need be, which loses its content. Fails with TT_NO_MEMORY. */
bool buffer_reserve(struct device *device, struct buffer *buffer, uint64_t bytes,
                    struct tt_error *error);
void buffer_release(struct device *device, struct buffer *buffer);
