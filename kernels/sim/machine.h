/*
 * The running machine: one cluster of CTAs at a time, each thread on a fiber.
 *
 * Warps run in seeded order, each until all its lanes wait. Only when no thread can run does one
 * asynchronous operation complete, and then one that some thread is waiting for. So whatever a
 * kernel fails to wait for has not happened yet, and whatever it lets go of early is overtaken.
 */
#pragma once

#include "kernels/sim/fiber.h"
#include "kernels/sim/sim.h"

enum {
    SIM_WARP_LANES = 32, /* on NVIDIA */
    SIM_WARPGROUP_LANES = 4 * SIM_WARP_LANES,
    SIM_NAMED_BARRIERS = 16,
    SIM_POISON = 0xff, /* fills bytes that a kernel may not rely on: a NaN in every float type */
};

struct sim_site;
struct sim_thread;

/* One operand of an operation. Integers are zero-extended. */
union sim_word {
    uint64_t u64;
    uint32_t u32;
    int32_t s32;
    float f32;
    double f64;
    const void *pointer;
};

/* An operation in flight. It is the first member of a larger struct, from g_malloc(). */
struct sim_async {
    void (*complete)(struct sim_thread *issuer, struct sim_async *async);
    struct sim_thread *issuer;
    const struct sim_site *site;
    uint64_t group; /* how many commits came before it */
    struct sim_async *next;
};

/* Threads that wait for something, and the operations in flight that may bring it about. */
struct sim_queue {
    struct sim_thread *waiters;
    struct sim_async *first, *last; /* they complete in this order */
    uint64_t commits;
    void (*describe)(const struct sim_queue *queue, GString *text); /* optional, for deadlocks */
};

struct sim_barrier {
    int arrived; /* warps */
    uint64_t round;
};

/* Lanes that gather for an operation that they carry out together. */
struct sim_meeting {
    const struct sim_site *site;
    int arrived;
    struct sim_queue queue;
};

/* A CTA's threads lie in one array, so those of a warp or warpgroup follow its first. */
struct sim_thread {
    struct sim *sim;
    struct sim_cta *cta;
    struct sim_warp *warp;
    int index; /* in the CTA */
    struct fiber *fiber;

    const struct sim_site *site; /* the operation that it is in, if any */
    union sim_word *operands;
    struct sim_queue *waits_in;
    struct sim_thread *next_waiter;

    struct sim_queue *stores; /* its bulk stores, from the first on */
    uint64_t fenced_at;       /* sim->clock at its last proxy fence */
    bool unwaited_shared;     /* it has loaded or stored there since AMD's last wait for that */
};

struct sim_warp {
    struct sim_thread *lanes;
    uint64_t ready; /* lanes that can run */
    int live;       /* lanes that have not exited */
    struct sim_meeting meeting;
    uint64_t cluster_round; /* the round of the cluster's barrier that it last arrived in, plus 1 */

    /* In the first warp of a warpgroup, for all four. */
    struct sim_meeting group_meeting;
    int registers; /* a thread; 0 until setmaxnreg changes them */
    struct sim_wgmma *wgmma;
};

struct sim_cta {
    int index, rank; /* in the grid, and in the cluster */
    struct sim_thread *threads;
    int live_warps;

    uint8_t *shared;
    struct sim_shared_write *writes; /* the last ordinary write to each 16 bytes of it */
    struct sim_copies *copies;       /* see copies.c */
    struct sim_barrier barriers[SIM_NAMED_BARRIERS];
    int spare_registers; /* a thread, for one warpgroup */
    struct sim_queue register_queue;
};

/* What lasts for as long as one cluster runs. */
struct sim_cluster {
    struct sim_cta ctas[TT_MAX_CLUSTER];
    int size, live_warps;
    struct sim_barrier barrier;
    struct sim_queue barrier_queue; /* of all barriers; a warp that exits wakes it too */
    struct sim_queue predecessor_queue;
    bool overlapping; /* the previous kernel may still be running */

    /* The warp whose turn it is, and its lanes that have yet to run. */
    struct sim_warp *warp;
    uint64_t lanes;
    bool descending;
};

typedef void sim_entry(const union sim_word *parameters);

struct sim {
    const struct target *target;
    uint32_t seed;
    GRand *random;
    GArray *allocations; /* see memory.c */
    uint64_t allocated_bytes;
    uint64_t clock;  /* orders events; it is no measure of time */
    uint64_t number; /* of this launch */

    const struct tt_launch *launch;
    sim_entry *entry;
    union sim_word parameters[TT_OPERAND_COUNT + TT_MAX_LAUNCH_WORDS];
    struct tt_error failure;

    struct sim_cluster cluster;
    struct sim_thread *running;
    GPtrArray *ready;     /* warps */
    GPtrArray *busy;      /* queues with operations in flight */
    GPtrArray *mbarriers; /* see ptx/mbarrier.c */
    GPtrArray *scratch;
    GPtrArray *fibers; /* kept from launch to launch */
    struct fiber host;
};

/* Runs the cluster whose first CTA is `first_cta`. On failure, sim->failure says why. */
bool sim_run_cluster(struct sim *sim, int first_cta);

/* The rest is for operations, and runs on fibers. */

/* Ends the launch with a message, which it prefixes with the thread and its operation. */
[[gnu::format(printf, 2, 3)]]
FIBER_NORETURN void sim_fault(const struct sim_thread *thread, const char *format, ...);

/* Zeroed memory that lasts until the cluster ends. */
void *sim_scratch(struct sim *sim, size_t bytes);

/* Suspends the running thread until sim_wake(). Callers check again what they wait for. */
void sim_wait(struct sim *sim, struct sim_queue *queue);
void sim_wake(struct sim_queue *queue);

/* Puts an operation in flight. The machine owns it, and frees it after calling `complete`. */
void sim_issue(struct sim_thread *thread, struct sim_queue *queue, struct sim_async *async,
               void (*complete)(struct sim_thread *issuer, struct sim_async *async));

/*
 * `queue->commits++` closes a group of operations. This waits until only the last `pending` groups
 * are in flight; their `complete` must wake the queue.
 */
void sim_wait_for_groups(struct sim *sim, struct sim_queue *queue, uint64_t pending);
