/* cp.async: each thread's own copies from global to shared memory. */
#include "kernels/sim/copies.h"
#include "kernels/sim/operation.h"
#include "kernels/sim/shared.h"

#include <string.h>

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
    uint8_t *data = sim_copies_start(thread, destination, bytes);
    if (source_bytes)
        memcpy(data, sim_global(thread, operands[SOURCE].u64, source_bytes, SIM_READ),
               source_bytes);
}

static void commit(struct sim_thread *thread, union sim_word *)
{
    sim_copies_commit(thread);
}

static void wait_for_groups(struct sim_thread *thread, union sim_word *operands)
{
    sim_copies_wait(thread, operands[0].u32);
}

#define OPERANDS " [%], [%], %, %"

const struct sim_operation sim_ptx_cp_async_operations[] = {
    {"cp.async.ca.shared.global" OPERANDS, start, SIM_BY_THREAD, 4},
    {"cp.async.ca.shared.global.L2::#B" OPERANDS, start, SIM_BY_THREAD, 4},
    {"cp.async.cg.shared.global" OPERANDS, start, SIM_BY_THREAD, 16},
    {"cp.async.cg.shared.global.L2::#B" OPERANDS, start, SIM_BY_THREAD, 16},
    {"cp.async.commit_group", commit, SIM_BY_THREAD, 0},
    {"cp.async.wait_group %", wait_for_groups, SIM_BY_THREAD, 0},
    {},
};
