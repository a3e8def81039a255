#include "kernels/sim/machine.h"

#include "kernels/sim/report.h"
#include "kernels/sim/shared.h"

#include <stdarg.h>
#include <stdio.h>

void *sim_scratch(struct sim *sim, size_t bytes)
{
    void *memory = g_malloc0(bytes);
    g_ptr_array_add(sim->scratch, memory);
    return memory;
}

void sim_fault(const struct sim_thread *thread, const char *format, ...)
{
    struct sim *sim = thread->sim;
    char cause[sizeof sim->failure.message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    sim_report_fault(thread, cause, &sim->failure);
    fiber_switch(sim->running->fiber, &sim->host);
    g_assert_not_reached();
}

/* Asynchronous operations */

void sim_issue(struct sim_thread *thread, struct sim_queue *queue, struct sim_async *async,
               void (*complete)(struct sim_thread *issuer, struct sim_async *async))
{
    *async = (struct sim_async){complete, thread, thread->site, queue->commits, nullptr};
    if (queue->first) {
        queue->last->next = async;
    } else {
        queue->first = async;
        g_ptr_array_add(thread->sim->busy, queue);
    }
    queue->last = async;
}

static void drop_first(struct sim *sim, struct sim_queue *queue)
{
    struct sim_async *async = queue->first;
    queue->first = async->next;
    g_free(async);
    if (!queue->first)
        g_ptr_array_remove_fast(sim->busy, queue);
}

static guint random_below(struct sim *sim, guint end)
{
    return (guint)g_rand_int_range(sim->random, 0, (gint32)end);
}

/* A busy queue, and one with waiters if there is any. */
static struct sim_queue *choose_queue(struct sim *sim)
{
    const guint count = sim->busy->len;
    guint awaited = 0;
    for (guint i = 0; i < count; i++) {
        struct sim_queue *queue = sim->busy->pdata[i];
        if (queue->waiters) {
            sim->busy->pdata[i] = sim->busy->pdata[awaited];
            sim->busy->pdata[awaited++] = queue;
        }
    }
    return sim->busy->pdata[random_below(sim, awaited ? awaited : count)];
}

static void complete_one(struct sim *sim)
{
    struct sim_queue *queue = choose_queue(sim);
    struct sim_async *async = queue->first;
    /* A fault is blamed on the instruction that issued the operation. */
    const struct sim_site *current = async->issuer->site;
    async->issuer->site = async->site;
    async->complete(async->issuer, async);
    async->issuer->site = current;
    drop_first(sim, queue);
}

/* Scheduling */

static void make_ready(struct sim_thread *thread)
{
    if (!thread->warp->ready)
        g_ptr_array_add(thread->sim->ready, thread->warp);
    thread->warp->ready |= UINT64_C(1) << (thread - thread->warp->lanes);
}

/* Gives the turn to some warp. Fails if no thread will ever run again. */
static bool choose_warp(struct sim *sim)
{
    while (sim->ready->len == 0) {
        if (sim->busy->len == 0)
            return false;
        complete_one(sim);
    }
    struct sim_cluster *cluster = &sim->cluster;
    cluster->warp = g_ptr_array_remove_index_fast(sim->ready, random_below(sim, sim->ready->len));
    cluster->lanes = cluster->warp->ready;
    cluster->descending = g_rand_boolean(sim->random);
    cluster->warp->ready = 0;
    return true;
}

static struct fiber *next_fiber(struct sim *sim)
{
    struct sim_cluster *cluster = &sim->cluster;
    if (!cluster->lanes && !choose_warp(sim))
        return &sim->host;
    const int lane = cluster->descending ? 63 - __builtin_clzll(cluster->lanes)
                                         : __builtin_ctzll(cluster->lanes);
    cluster->lanes ^= UINT64_C(1) << lane;
    sim->running = &cluster->warp->lanes[lane];
    return sim->running->fiber;
}

void sim_wait(struct sim *sim, struct sim_queue *queue)
{
    struct sim_thread *thread = sim->running;
    thread->waits_in = queue;
    thread->next_waiter = queue->waiters;
    queue->waiters = thread;
    fiber_switch(thread->fiber, next_fiber(sim));
}

void sim_wake(struct sim_queue *queue)
{
    for (struct sim_thread *thread = queue->waiters; thread; thread = thread->next_waiter) {
        thread->waits_in = nullptr;
        make_ready(thread);
    }
    queue->waiters = nullptr;
}

void sim_wait_for_groups(struct sim *sim, struct sim_queue *queue, uint64_t pending)
{
    while (queue->first && queue->commits - queue->first->group > pending)
        sim_wait(sim, queue);
}

/* A cluster's life */

static struct fiber *run_thread(void *argument)
{
    struct sim_thread *thread = argument;
    struct sim *sim = thread->sim;
    sim->entry(sim->parameters);
    if (--thread->warp->live == 0) {
        thread->cta->live_warps--;
        sim->cluster.live_warps--;
        sim_wake(&sim->cluster.barrier_queue);
    }
    return next_fiber(sim);
}

static void start_cta(struct sim *sim, struct sim_cta *cta)
{
    const int count = sim->launch->threads, lanes = sim->target->warp_threads;
    cta->live_warps = count / lanes;
    sim->cluster.live_warps += cta->live_warps;
    cta->threads = sim_scratch(sim, count * sizeof *cta->threads);
    sim_shared_start(sim, cta);
    struct sim_warp *warps = sim_scratch(sim, cta->live_warps * sizeof *warps);
    for (int i = 0; i < count; i++) {
        struct sim_thread *thread = &cta->threads[i];
        thread->sim = sim;
        thread->cta = cta;
        thread->index = i;
        thread->warp = &warps[i / lanes];
        if (thread->warp->live++ == 0)
            thread->warp->lanes = thread;
        thread->fiber = sim->fibers->pdata[cta->rank * count + i];
        fiber_prepare(thread->fiber, run_thread, thread);
        make_ready(thread);
    }
}

static void start_cluster(struct sim *sim, int first_cta)
{
    struct sim_cluster *cluster = &sim->cluster;
    *cluster = (struct sim_cluster){.size = MAX(sim->launch->cluster, 1),
                                    .overlapping = sim->launch->overlaps};
    while ((int)sim->fibers->len < cluster->size * sim->launch->threads)
        g_ptr_array_add(sim->fibers, fiber_new());
    for (int rank = 0; rank < cluster->size; rank++) {
        cluster->ctas[rank] = (struct sim_cta){.index = first_cta + rank, .rank = rank};
        start_cta(sim, &cluster->ctas[rank]);
    }
}

static void clear_cluster(struct sim *sim)
{
    while (sim->busy->len > 0)
        drop_first(sim, sim->busy->pdata[0]);
    g_ptr_array_set_size(sim->ready, 0);
    g_ptr_array_set_size(sim->mbarriers, 0);
    g_ptr_array_set_size(sim->scratch, 0);
}

bool sim_run_cluster(struct sim *sim, int first_cta)
{
    sim->failure.status = TT_OK;
    start_cluster(sim, first_cta);
    fiber_switch(&sim->host, next_fiber(sim));
    if (sim->failure.status == TT_OK && sim->cluster.live_warps > 0)
        sim_report_deadlock(sim, &sim->failure);
    clear_cluster(sim);
    return sim->failure.status == TT_OK;
}
