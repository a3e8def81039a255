/* Loads through buffer resources, which check a range, and loads that go straight to LDS. */
#include "kernels/sim/copies.h"
#include "kernels/sim/operation.h"
#include "kernels/sim/shared.h"

#include <string.h>

enum { DWORD = 4 };

/* call.h puts these, the operands that made a resource, in its place. */
enum { BASE, STRIDE, RECORDS, FLAGS, RESOURCE_OPERANDS };

/* Whether the resource's last word has a format, and checks plain byte offsets. */
static bool is_raw(const struct target *target, const union sim_word *resource)
{
    enum { RDNA_RAW_RANGE = 3 };
    const uint32_t flags = resource[FLAGS].u32;
    const bool adds_lane = flags >> 23 & 1;
    if (resource[STRIDE].u32 != 0 || adds_lane)
        return false;
    if (target_is(target, ISA_CDNA))
        return (flags >> 15 & 15) != 0;
    if (target_is(target, ISA_GFX1250))
        return (flags & 15) == 0;
    return (flags >> 12 & 63) != 0 && flags >> 28 == RDNA_RAW_RANGE;
}

/*
 * Each dword beyond the range reads as zero. The generations differ on one that lies across the
 * range's end, and on whether the scalar offset counts towards it, so what depends on either is
 * poison.
 */
static void read_buffer(struct sim_thread *thread, const union sim_word *resource, uint32_t offset,
                        uint32_t scalar_offset, uint8_t *data, uint32_t bytes)
{
    if (!is_raw(thread->sim->target, resource))
        sim_fault(thread, "the resource, with flags 0x%08x, is not a raw buffer of %s",
                  resource[FLAGS].u32, thread->sim->target->name);
    const uint64_t records = resource[RECORDS].u32, start = (uint64_t)offset + scalar_offset;
    const uint32_t unit = MIN(bytes, DWORD);
    uint32_t inside = 0;
    while (inside < bytes && start + inside + unit <= records)
        inside += unit;
    if (inside) {
        sim_require_alignment(thread, resource[BASE].u64 + start, unit);
        memcpy(data, sim_global(thread, resource[BASE].u64 + start, inside, SIM_READ), inside);
    }
    for (uint32_t done = inside; done < bytes; done += unit)
        memset(data + done, (uint64_t)offset + done < records ? SIM_POISON : 0, unit);
}

static void load(struct sim_thread *thread, union sim_word *operands)
{
    enum { RESULT, RESOURCE, OFFSET = RESOURCE + RESOURCE_OPERANDS, SCALAR_OFFSET };
    read_buffer(thread, &operands[RESOURCE], operands[OFFSET].u32, operands[SCALAR_OFFSET].u32,
                sim_operand(thread, RESULT), thread->site->bytes[RESULT]);
}

/* Each instruction is a group of its own, since waits count instructions. */
static uint8_t *start_direct_load(struct sim_thread *thread, uint32_t destination, uint32_t bytes)
{
    const struct target *target = thread->sim->target;
    if ((bytes != 4 && bytes != 8 && bytes != 16) || !(target->async_copy_sizes >> bytes & 1))
        sim_fault(thread, "%s cannot load %u bytes a lane into LDS without padding", target->name,
                  bytes);
    sim_require_alignment(thread, destination, bytes);
    uint8_t *data = sim_copies_start(thread, destination, bytes);
    sim_copies_commit(thread);
    return data;
}

/* The wave has one LDS address, from which the lanes' data lands in a row. */
static void load_buffer_to_lds(struct sim_thread *lanes, union sim_word *first)
{
    enum { RESOURCE, ADDRESS = RESOURCE_OPERANDS, BYTES, OFFSET, SCALAR_OFFSET, IMMEDIATE };
    const uint32_t bytes = first[BYTES].u32, immediate = first[IMMEDIATE].u32;
    for (int lane = 0; lane < lanes->sim->target->warp_threads; lane++) {
        const union sim_word *own = lanes[lane].operands;
        if (own[ADDRESS].u32 != first[ADDRESS].u32)
            sim_fault(&lanes[lane], "the LDS address must be the same in the whole wave");
        uint8_t *data =
            start_direct_load(&lanes[lane], own[ADDRESS].u32 + immediate + lane * bytes, bytes);
        read_buffer(&lanes[lane], &own[RESOURCE], own[OFFSET].u32 + immediate,
                    own[SCALAR_OFFSET].u32, data, bytes);
    }
}

/* gfx1250: each lane has its own two addresses, and nothing checks a range. */
static void load_global_to_lds(struct sim_thread *thread, union sim_word *operands)
{
    enum { SOURCE, DESTINATION, IMMEDIATE };
    const uint32_t bytes = thread->site->numbers[0] / 8;
    const uint64_t source = operands[SOURCE].u64 + operands[IMMEDIATE].s32;
    sim_require_alignment(thread, source, bytes);
    memcpy(start_direct_load(thread, operands[DESTINATION].u32 + operands[IMMEDIATE].s32, bytes),
           sim_global(thread, source, bytes, SIM_READ), bytes);
}

const struct sim_operation sim_amd_buffer_operations[] = {
    {"llvm.amdgcn.raw.ptr.buffer.load.lds", load_buffer_to_lds, SIM_BY_WARP, 0},
    {"llvm.amdgcn.raw.ptr.buffer.load.i#", load, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.raw.ptr.buffer.load.v#i32", load, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.global.load.async.to.lds.b#", load_global_to_lds, SIM_BY_THREAD, 0},
    {},
};
