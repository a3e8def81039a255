/* mbarriers, and the operations on the cluster's shared memory that use them. */
#include "kernels/sim/ptx/mbarrier.h"

#include "kernels/sim/operation.h"

#include <string.h>

enum { MOST_COUNT = (1 << 20) - 1 }; /* of arrivals, and of bytes either way */

/* A phase ends when no arrivals and no bytes are outstanding. */
struct mbarrier {
    struct sim_queue queue;
    uint32_t address;
    uint32_t phase;
    int arrivals, outstanding_arrivals;
    int64_t outstanding_bytes; /* negative if they came before they were expected */
};

/* What a barrier's eight bytes hold here. Data that overwrites them is noticed. */
struct handle {
    uint32_t mark, index;
};

constexpr uint32_t handle_mark = 0x7fba441e;

static struct handle *handle_at(const struct sim_thread *thread, struct sim_place place)
{
    sim_require_alignment(thread, place.address, sizeof(struct handle));
    return sim_shared(thread, place, sizeof(struct handle), SIM_WRITE);
}

static struct mbarrier *barrier_at(const struct sim_thread *thread, struct sim_place place)
{
    const GPtrArray *barriers = thread->sim->mbarriers;
    const struct handle *handle = handle_at(thread, place);
    if (handle->mark != handle_mark || handle->index >= barriers->len)
        sim_fault(thread, "CTA %d has no initialised barrier at offset %u", place.cta->index,
                  place.address - SIM_SHARED_BASE);
    return barriers->pdata[handle->index];
}

static void describe(const struct sim_queue *queue, GString *text)
{
    const struct mbarrier *barrier = (const struct mbarrier *)queue;
    g_string_append_printf(
        text, " at offset %u, whose phase %u lacks %d of %d arrivals and %d bytes",
        barrier->address - SIM_SHARED_BASE, barrier->phase, barrier->outstanding_arrivals,
        barrier->arrivals, (int)barrier->outstanding_bytes);
}

static void initialise(struct sim_thread *thread, union sim_word *operands)
{
    struct sim *sim = thread->sim;
    const int arrivals = operands[1].s32;
    if (arrivals < 1 || arrivals > MOST_COUNT)
        sim_fault(thread, "a barrier cannot count %d arrivals", arrivals);
    *handle_at(thread, sim_own_place(thread, operands[0].u32)) =
        (struct handle){handle_mark, sim->mbarriers->len};
    struct mbarrier *barrier = sim_scratch(sim, sizeof *barrier);
    barrier->queue.describe = describe;
    barrier->address = operands[0].u32;
    barrier->arrivals = barrier->outstanding_arrivals = arrivals;
    g_ptr_array_add(sim->mbarriers, barrier);
}

static void update(const struct sim_thread *thread, struct sim_place place, int arrivals,
                   int64_t more_bytes)
{
    struct mbarrier *barrier = barrier_at(thread, place);
    barrier->outstanding_arrivals -= arrivals;
    barrier->outstanding_bytes += more_bytes;
    if (barrier->outstanding_arrivals < 0 || ABS(barrier->outstanding_bytes) > MOST_COUNT)
        sim_fault(thread, "the barrier at offset %u of CTA %d gets too many %s in one phase",
                  place.address - SIM_SHARED_BASE, place.cta->index,
                  barrier->outstanding_arrivals < 0 ? "arrivals" : "bytes");
    if (barrier->outstanding_arrivals == 0 && barrier->outstanding_bytes == 0) {
        barrier->phase++;
        barrier->outstanding_arrivals = barrier->arrivals;
        sim_wake(&barrier->queue);
    }
}

static void arrive(struct sim_thread *thread, union sim_word *operands)
{
    update(thread, sim_own_place(thread, operands[0].u32), 1, 0);
}

static void arrive_in_cluster(struct sim_thread *thread, union sim_word *operands)
{
    update(thread, sim_cluster_place(thread, operands[0].u32), 1, 0);
}

static void arrive_expecting(struct sim_thread *thread, union sim_word *operands)
{
    update(thread, sim_own_place(thread, operands[0].u32), 1, operands[1].u32);
}

/* try_wait may suspend a thread for as long as it likes, so here it never gives up. */
static void wait_for_parity(struct sim_thread *thread, union sim_word *operands)
{
    struct mbarrier *barrier = barrier_at(thread, sim_own_place(thread, operands[1].u32));
    if (operands[2].u32 > 1)
        sim_fault(thread, "the parity is %u", operands[2].u32);
    while (barrier->phase % 2 == operands[2].u32)
        sim_wait(thread->sim, &barrier->queue);
    operands[0].u64 = true;
}

/* Writes that complete on a barrier */

struct transfer {
    struct sim_async async;
    struct sim_place barrier, destination;
    struct sim_place source; /* if it is in shared memory, which must then last */
    uint32_t bytes, span;
    uint8_t data[];
};

static void *unit_of(const struct sim_thread *thread, struct sim_place start, uint32_t offset,
                     uint32_t span)
{
    const struct sim_place place = {start.cta, sim_swizzle(start.address + offset, span)};
    return sim_shared(thread, place, SIM_SHARED_UNIT, SIM_WRITE);
}

static void land(struct sim_thread *issuer, struct sim_async *async)
{
    const struct transfer *transfer = (const struct transfer *)async;
    if (transfer->source.cta)
        sim_shared(issuer, transfer->source, transfer->bytes, SIM_READ);
    for (uint32_t offset = 0; offset < transfer->bytes; offset += SIM_SHARED_UNIT)
        memcpy(unit_of(issuer, transfer->destination, offset, transfer->span),
               transfer->data + offset, SIM_SHARED_UNIT);
    update(issuer, transfer->barrier, 0, -(int64_t)transfer->bytes);
}

static struct transfer *start_transfer(struct sim_thread *thread, struct sim_place barrier,
                                       struct sim_place destination, const void *data,
                                       uint32_t bytes, uint32_t span)
{
    if (barrier.cta != destination.cta)
        sim_fault(thread, "writes to CTA %d but signals a barrier of CTA %d",
                  destination.cta->index, barrier.cta->index);
    for (uint32_t offset = 0; offset < bytes; offset += SIM_SHARED_UNIT)
        memset(unit_of(thread, destination, offset, span), SIM_POISON, SIM_SHARED_UNIT);
    struct sim_queue *queue = &barrier_at(thread, barrier)->queue;
    struct transfer *transfer = g_malloc(sizeof *transfer + bytes);
    *transfer = (struct transfer){
        .barrier = barrier, .destination = destination, .bytes = bytes, .span = span};
    memcpy(transfer->data, data, bytes);
    sim_issue(thread, queue, &transfer->async, land);
    return transfer;
}

void sim_mbarrier_send(struct sim_thread *thread, struct sim_place barrier,
                       struct sim_place destination, const void *data, uint32_t bytes,
                       uint32_t span)
{
    start_transfer(thread, barrier, destination, data, bytes, span);
}

static void copy_to_peer(struct sim_thread *thread, union sim_word *operands)
{
    const struct sim_place to = sim_cluster_place(thread, operands[0].u32);
    const struct sim_place from = sim_own_place(thread, operands[1].u32);
    const uint32_t bytes = operands[2].u32;
    sim_require_alignment(thread, to.address | from.address | bytes, SIM_SHARED_UNIT);
    sim_shared(thread, from, bytes, SIM_READ); /* which also keeps the image within the stack */
    if (to.cta == from.cta)
        sim_fault(thread, "a bulk copy must go to another CTA");
    uint8_t *image = g_alloca(bytes);
    for (uint32_t offset = 0; offset < bytes; offset += SIM_SHARED_UNIT)
        sim_shared_read_fenced(thread, from.address + offset, image + offset);
    start_transfer(thread, sim_cluster_place(thread, operands[3].u32), to, image, bytes,
                   SIM_SHARED_UNIT)
        ->source = from;
}

static void map_to_peer(struct sim_thread *thread, union sim_word *operands)
{
    const struct sim_place place = sim_cluster_place(thread, operands[1].u32);
    operands[0].u32 = sim_cluster_address(sim_peer_place(thread, place, operands[2].u32));
}

const struct sim_operation sim_ptx_mbarrier_operations[] = {
    {"mbarrier.init.shared::cta.b64 [%], %", initialise, SIM_BY_THREAD, 0},
    {"fence.mbarrier_init.release.cluster", sim_ignore, SIM_BY_THREAD, 0},
    {"mbarrier.arrive.shared::cta.b64 _, [%]", arrive, SIM_BY_THREAD, 0},
    {"mbarrier.arrive.shared::cluster.b64 _, [%]", arrive_in_cluster, SIM_BY_THREAD, 0},
    {"mbarrier.arrive.expect_tx.shared::cta.b64 _, [%], %", arrive_expecting, SIM_BY_THREAD, 0},
    {"mbarrier.try_wait.parity.shared::cta.b64 %, [%], %", wait_for_parity, SIM_BY_THREAD, 0},
    {"cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%], [%], %, [%]",
     copy_to_peer, SIM_BY_THREAD, 0},
    {"mapa.shared::cluster.u32 %, %, %", map_to_peer, SIM_BY_THREAD, 0},
    {},
};
