#include "kernels/sim/copies.h"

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
static void check_leftovers(struct sim_thread *issuer, struct sim_async *)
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

static struct copy *new_spares(struct sim *sim)
{
    enum { COUNT = 256 };
    struct copy *list = sim_scratch(sim, COUNT * sizeof *list);
    for (int i = 0; i < COUNT - 1; i++)
        list[i].next = &list[i + 1];
    return list;
}

uint8_t *sim_copies_start(struct sim_thread *thread, uint32_t destination, uint32_t bytes)
{
    memset(sim_shared_direct(thread, destination, bytes, SIM_WRITE), SIM_POISON, bytes);
    struct pending *pending = pending_of(thread);
    struct sim_copies *copies = thread->cta->copies;
    if (!copies->spare)
        copies->spare = new_spares(thread->sim);
    struct copy *copy = copies->spare;
    copies->spare = copy->next;
    *copy = (struct copy){.group = pending->commits, .destination = destination, .bytes = bytes};
    *(pending->first ? &pending->last->next : &pending->first) = copy;
    pending->last = copy;
    return copy->data;
}

void sim_copies_commit(struct sim_thread *thread)
{
    pending_of(thread)->commits++;
}

void sim_copies_wait(struct sim_thread *thread, uint32_t groups)
{
    struct pending *pending = pending_of(thread);
    struct sim_copies *copies = thread->cta->copies;
    while (pending->first && pending->commits - pending->first->group > groups) {
        struct copy *copy = pending->first;
        require_untouched(thread, copy);
        memcpy(sim_shared_direct(thread, copy->destination, copy->bytes, SIM_WRITE), copy->data,
               copy->bytes);
        pending->first = copy->next;
        copy->next = copies->spare;
        copies->spare = copy;
    }
}
