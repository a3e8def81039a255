/*
 * cp.async: each thread's own copies from global to shared memory.
 *
 * The destination turns to poison at once, and the data lands only when the same thread waits for
 * it. So other threads see it only after a barrier that follows that wait.
 */
#include "kernels/sim/operation.h"
#include "kernels/sim/shared.h"

#include <string.h>

struct copy {
    struct copy *next;
    uint64_t group; /* how many commits came before it */
    uint32_t destination, bytes;
    uint8_t data[SIM_SHARED_UNIT];
};

/* One thread's copies in flight, from the oldest on. */
struct pending {
    struct copy *first, *last;
    uint64_t commits;
};

/* There are too many copies to put each in flight in the machine. One operation stands for all. */
struct sim_copies {
    struct sim_queue queue;
    struct copy *spare;
    struct pending threads[];
};

/* Several threads may copy the same data to one place. */
static void require_untouched(const struct sim_thread *thread, const struct copy *copy)
{
    const uint32_t offset = copy->destination - SIM_SHARED_BASE;
    const uint8_t *found = thread->cta->shared + offset;
    for (uint32_t i = 0; i < copy->bytes; i++) {
        if (found[i] != SIM_POISON && found[i] != copy->data[i])
            sim_fault(thread, "shared offset %u was written while a copy to it was in flight",
                      offset);
    }
}

/* Nobody waits for this, so it comes when the CTA has ended. */
static void check_leftovers(struct sim_thread *issuer, struct sim_async *unused G_GNUC_UNUSED)
{
    for (int i = 0; i < issuer->sim->launch->threads; i++) {
        for (const struct copy *copy = issuer->cta->copies->threads[i].first; copy;
             copy = copy->next)
            require_untouched(&issuer->cta->threads[i], copy);
    }
}

static struct pending *pending_of(struct sim_thread *thread)
{
    struct sim_cta *cta = thread->cta;
    if (!cta->copies) {
        const size_t lists = thread->sim->launch->threads * sizeof(struct pending);
        cta->copies = sim_scratch(thread->sim, sizeof *cta->copies + lists);
        sim_issue(thread, &cta->copies->queue, g_new(struct sim_async, 1), check_leftovers);
    }
    return &cta->copies->threads[thread->index];
}

static struct copy *append_copy(struct sim_thread *thread, uint32_t destination, uint32_t bytes)
{
    struct pending *pending = pending_of(thread);
    struct sim_copies *copies = thread->cta->copies;
    struct copy *copy = copies->spare ? copies->spare : sim_scratch(thread->sim, sizeof *copy);
    copies->spare = copy->next;
    *copy = (struct copy){.group = pending->commits, .destination = destination, .bytes = bytes};
    *(pending->first ? &pending->last->next : &pending->first) = copy;
    pending->last = copy;
    return copy;
}

/* A row's variant is the smallest size that it can copy. Zeros follow what the source gives. */
static void start(struct sim_thread *thread, union sim_word *operands)
{
    enum { DESTINATION, SOURCE, BYTES, SOURCE_BYTES };
    const uint32_t destination = operands[DESTINATION].u32, bytes = operands[BYTES].u32;
    const uint32_t source_bytes = operands[SOURCE_BYTES].u32;
    if ((bytes != 4 && bytes != 8 && bytes != 16) || (int)bytes < thread->site->operation->variant)
        sim_fault(thread, "cannot copy %u bytes", bytes);
    if (source_bytes > bytes)
        sim_fault(thread, "takes %u bytes from its source for a copy of %u", source_bytes, bytes);
    sim_require_alignment(thread, destination, bytes);
    sim_require_alignment(thread, operands[SOURCE].u64, bytes);
    memset(sim_shared_direct(thread, destination, bytes, SIM_WRITE), SIM_POISON, bytes);
    struct copy *copy = append_copy(thread, destination, bytes);
    if (source_bytes)
        memcpy(copy->data, sim_global(thread, operands[SOURCE].u64, source_bytes, SIM_READ),
               source_bytes);
}

static void commit(struct sim_thread *thread, union sim_word *unused G_GNUC_UNUSED)
{
    pending_of(thread)->commits++;
}

static void wait_for_groups(struct sim_thread *thread, union sim_word *operands)
{
    struct pending *pending = pending_of(thread);
    struct sim_copies *copies = thread->cta->copies;
    while (pending->first && pending->commits - pending->first->group > operands[0].u32) {
        struct copy *copy = pending->first;
        require_untouched(thread, copy);
        memcpy(sim_shared_direct(thread, copy->destination, copy->bytes, SIM_WRITE), copy->data,
               copy->bytes);
        pending->first = copy->next;
        copy->next = copies->spare;
        copies->spare = copy;
    }
}

#define OPERANDS " [%], [%], %, %"

const struct sim_operation sim_ptx_cp_async_operations[] = {
    {"cp.async.ca.shared.global" OPERANDS, start, SIM_BY_THREAD, 4},
    {"cp.async.ca.shared.global.L2::#B" OPERANDS, start, SIM_BY_THREAD, 4},
    {"cp.async.cg.shared.global" OPERANDS, start, SIM_BY_THREAD, 16},
    {"cp.async.cg.shared.global.L2::#B" OPERANDS, start, SIM_BY_THREAD, 16},
    {"cp.async.commit_group", commit, SIM_BY_THREAD, 0},
    {"cp.async.wait_group %", wait_for_groups, SIM_BY_THREAD, 0},
    {0},
};
