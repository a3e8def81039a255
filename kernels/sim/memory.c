/*
 * Each allocation starts a region of its own, far from the others and never used again. So a stray
 * address or a stale one cannot hit valid memory, and finding an allocation is one shift.
 */
#include "kernels/sim/memory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

enum { REGION_BITS = 40, RUBBISH = 0xa5 };

constexpr uint64_t capacity = UINT64_C(2) << 30;

/* The smallest range of offsets that holds all of one launch's reads, or writes. */
struct footprint {
    uint64_t launch, begin, end;
};

struct allocation {
    uint8_t *host;
    uint64_t bytes;
    bool sparse;
    struct footprint footprints[2][2]; /* by the parity of the launch's number, and by access */
};

static void free_allocation(void *element)
{
    struct allocation *allocation = element;
    if (allocation->sparse)
        munmap(allocation->host, allocation->bytes);
    else
        g_free(allocation->host);
    *allocation = (struct allocation){};
}

void sim_memory_init(struct sim *sim)
{
    sim->allocations = g_array_new(false, true, sizeof(struct allocation));
    g_array_set_clear_func(sim->allocations, free_allocation);
    g_array_set_size(sim->allocations, 1); /* the region of address 0 stays empty */
}

void sim_memory_clear(struct sim *sim)
{
    g_array_unref(sim->allocations);
}

static uint64_t offset_of(uint64_t address)
{
    return address & ((UINT64_C(1) << REGION_BITS) - 1);
}

static struct allocation *region_of(const struct sim *sim, uint64_t address)
{
    const uint64_t region = address >> REGION_BITS;
    return &g_array_index(sim->allocations, struct allocation,
                          region < sim->allocations->len ? region : 0);
}

static bool holds(const struct allocation *allocation, uint64_t address, uint64_t bytes)
{
    return bytes <= allocation->bytes && offset_of(address) <= allocation->bytes - bytes;
}

static uint64_t add_region(struct sim *sim, struct allocation allocation)
{
    g_array_append_val(sim->allocations, allocation);
    return (uint64_t)(sim->allocations->len - 1) << REGION_BITS;
}

uint64_t sim_allocate(struct sim *sim, uint64_t bytes)
{
    if (bytes > capacity - sim->allocated_bytes)
        return 0;
    const struct allocation allocation = {.host = g_try_malloc(MAX(bytes, 1)), .bytes = bytes};
    if (!allocation.host)
        return 0;
    memset(allocation.host, RUBBISH, bytes);
    sim->allocated_bytes += bytes;
    return add_region(sim, allocation);
}

uint64_t sim_allocate_sparse(struct sim *sim, uint64_t bytes)
{
    void *host = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return host == MAP_FAILED
               ? 0
               : add_region(sim, (struct allocation){.host = host, .bytes = bytes, .sparse = true});
}

void sim_release(struct sim *sim, uint64_t address)
{
    struct allocation *allocation = region_of(sim, address);
    sim->allocated_bytes -= allocation->sparse ? 0 : allocation->bytes;
    free_allocation(allocation);
}

void sim_synchronize(struct sim *sim)
{
    sim->number++; /* as if a kernel had run that touched nothing */
}

void *sim_map(struct sim *sim, uint64_t address, uint64_t bytes)
{
    const struct allocation *allocation = region_of(sim, address);
    g_assert(allocation->host && holds(allocation, address, bytes));
    sim_synchronize(sim);
    return allocation->host + offset_of(address);
}

void sim_require_alignment(const struct sim_thread *thread, uint64_t address, uint64_t alignment)
{
    if (address & (alignment - 1))
        sim_fault(thread, "address 0x%" PRIx64 " is not aligned to %" PRIu64 " bytes", address,
                  alignment);
}

static bool overlaps(const struct footprint *footprint, const struct footprint *range)
{
    return footprint->launch + 1 == range->launch && footprint->begin < range->end &&
           range->begin < footprint->end;
}

static void extend(struct footprint *footprint, const struct footprint *range)
{
    if (footprint->launch != range->launch)
        *footprint = *range;
    footprint->begin = MIN(footprint->begin, range->begin);
    footprint->end = MAX(footprint->end, range->end);
}

static void require_predecessor_done(const struct sim_thread *thread,
                                     const struct footprint previous[2],
                                     const struct footprint *range, enum sim_access access)
{
    if (overlaps(&previous[SIM_WRITE], range) ||
        (access == SIM_WRITE && overlaps(&previous[SIM_READ], range)))
        sim_fault(thread,
                  "%s global memory that the previous kernel may still be using; "
                  "griddepcontrol.wait must come first",
                  sim_access_verb(access));
}

void *sim_global(struct sim_thread *thread, uint64_t address, uint64_t bytes,
                 enum sim_access access)
{
    const struct sim *sim = thread->sim;
    struct allocation *allocation = region_of(sim, address);
    const char *verb = sim_access_verb(access);
    if (!allocation->host)
        sim_fault(thread, "%s global address 0x%" PRIx64 ", which is in no allocation", verb,
                  address);
    if (!holds(allocation, address, bytes))
        sim_fault(thread,
                  "%s %" PRIu64 " bytes at offset %" PRIu64 " of a global allocation of %" PRIu64,
                  verb, bytes, offset_of(address), allocation->bytes);

    const struct footprint range = {sim->number, offset_of(address), offset_of(address) + bytes};
    if (sim->cluster.overlapping)
        require_predecessor_done(thread, allocation->footprints[(sim->number - 1) % 2], &range,
                                 access);
    extend(&allocation->footprints[sim->number % 2][access], &range);
    return allocation->host + range.begin;
}
