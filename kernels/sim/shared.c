#include "kernels/sim/shared.h"

#include <string.h>

enum { RANK_SHIFT = 24 };

struct sim_shared_write {
    const struct sim_thread *thread;
    uint64_t clock;
};

void sim_shared_start(struct sim *sim, struct sim_cta *cta)
{
    const size_t bytes = sim->launch->shared_bytes;
    cta->shared = memset(sim_scratch(sim, MAX(bytes, 1)), SIM_POISON, bytes);
    cta->writes = sim_scratch(sim, (bytes / SIM_SHARED_UNIT + 1) * sizeof *cta->writes);
}

struct sim_place sim_own_place(const struct sim_thread *thread, uint32_t address)
{
    return (struct sim_place){thread->cta, address};
}

struct sim_place sim_peer_place(const struct sim_thread *thread, struct sim_place place,
                                uint32_t rank)
{
    struct sim_cluster *cluster = &thread->sim->cluster;
    if (rank >= (uint32_t)cluster->size)
        sim_fault(thread, "names rank %u in a cluster of %d", rank, cluster->size);
    return (struct sim_place){&cluster->ctas[rank], place.address};
}

struct sim_place sim_cluster_place(const struct sim_thread *thread, uint32_t address)
{
    const struct sim_place own = sim_own_place(thread, address % (1U << RANK_SHIFT));
    return address >> RANK_SHIFT ? sim_peer_place(thread, own, (address >> RANK_SHIFT) - 1) : own;
}

uint32_t sim_cluster_address(struct sim_place place)
{
    return (uint32_t)(place.cta->rank + 1) << RANK_SHIFT | place.address;
}

void *sim_shared(const struct sim_thread *thread, struct sim_place place, uint32_t bytes,
                 enum sim_access access)
{
    const int64_t offset = (int64_t)place.address - SIM_SHARED_BASE;
    const int size = thread->sim->launch->shared_bytes;
    if (offset < 0 || offset + bytes > size)
        sim_fault(thread,
                  "%s %u bytes at offset %" G_GINT64_FORMAT " of shared memory, which has %d",
                  sim_access_verb(access), bytes, offset, size);
    if (place.cta->live_warps == 0)
        sim_fault(thread, "%s the shared memory of CTA %d, which has exited",
                  sim_access_verb(access), place.cta->index);
    return place.cta->shared + offset;
}

static struct sim_shared_write *last_write(const struct sim_cta *cta, uint32_t address)
{
    return &cta->writes[(address - SIM_SHARED_BASE) / SIM_SHARED_UNIT];
}

void *sim_shared_direct(struct sim_thread *thread, uint32_t address, uint32_t bytes,
                        enum sim_access access)
{
    void *host = sim_shared(thread, sim_own_place(thread, address), bytes, access);
    for (uint32_t done = 0; access == SIM_WRITE && done < bytes; done += SIM_SHARED_UNIT)
        *last_write(thread->cta, address + done) =
            (struct sim_shared_write){thread, ++thread->sim->clock};
    return host;
}

void sim_shared_fence(struct sim_thread *thread)
{
    thread->fenced_at = thread->sim->clock;
}

bool sim_shared_read_unit(const struct sim_thread *thread, uint32_t address, void *unit)
{
    const void *host =
        sim_shared(thread, sim_own_place(thread, address), SIM_SHARED_UNIT, SIM_READ);
    const struct sim_shared_write *write = last_write(thread->cta, address);
    if (write->clock > thread->fenced_at && write->clock > write->thread->fenced_at) {
        memset(unit, SIM_POISON, SIM_SHARED_UNIT);
        return false;
    }
    memcpy(unit, host, SIM_SHARED_UNIT);
    return true;
}

void sim_shared_read_fenced(const struct sim_thread *thread, uint32_t address, void *unit)
{
    if (!sim_shared_read_unit(thread, address, unit))
        sim_fault(thread,
                  "reads shared offset %u, which was written with no fence.proxy.async since",
                  address - SIM_SHARED_BASE);
}
