/* Special registers and functions, exchanges within a warp, barriers and dependent launches. */
#include "kernels/sim/common.h"
#include "kernels/sim/memory.h"
#include "kernels/sim/operation.h"

#include <math.h>

static void read_cta_count(struct sim_thread *thread, union sim_word *operands)
{
    operands[0].s32 = thread->sim->launch->ctas;
}

/* To nearest, with ties away from zero. */
static void round_to_tf32(struct sim_thread *, union sim_word *operands)
{
    const uint32_t last_bit = 1U << (tt_dtype_precision(TT_F32) - tt_dtype_precision(TT_TF32));
    operands[0].u32 =
        (isnan(operands[1].f32) ? INT32_MAX : operands[1].u32 + last_bit / 2) & -last_bit;
}

static void prefetch(struct sim_thread *thread, union sim_word *operands)
{
    sim_global(thread, operands[0].u64, 1, SIM_READ);
}

static void require_whole_warp(const struct sim_thread *thread, uint32_t mask)
{
    if (mask != UINT32_MAX)
        sim_fault(thread, "the member mask is 0x%08x; only whole warps are simulated", mask);
}

enum { BY_INDEX, BUTTERFLY };

static void shuffle(struct sim_thread *lanes, union sim_word *)
{
    enum { RESULT, MASK, VALUE, SOURCE, BOUNDS, LANE_BITS = SIM_WARP_LANES - 1 };
    for (uint32_t lane = 0; lane < SIM_WARP_LANES; lane++) {
        union sim_word *operands = lanes[lane].operands;
        require_whole_warp(&lanes[lane], operands[MASK].u32);
        const uint32_t segment = operands[BOUNDS].u32 >> 8 & LANE_BITS, free = LANE_BITS & ~segment;
        const uint32_t source = lanes->site->operation->variant == BUTTERFLY
                                    ? lane ^ (operands[SOURCE].u32 & LANE_BITS)
                                    : (lane & segment) | (operands[SOURCE].u32 & free);
        const uint32_t last = (lane & segment) | (operands[BOUNDS].u32 & free);
        operands[RESULT] = lanes[source <= last ? source : lane].operands[VALUE];
    }
}

static void sync_warp(struct sim_thread *lanes, union sim_word *operands)
{
    require_whole_warp(lanes, operands[0].u32);
}

/* The manual promises the same lane every time, but not the first. */
static void elect(struct sim_thread *lanes, union sim_word *operands)
{
    enum { ELECTED_LANE = 5 };
    require_whole_warp(lanes, operands[1].u32);
    for (int lane = 0; lane < SIM_WARP_LANES; lane++)
        lanes[lane].operands[0].u64 = lane == ELECTED_LANE;
}

/* Barriers count warps. Those that wait for all do not wait for any that have exited. */

static void sync_cta(struct sim_thread *thread, union sim_word *operands)
{
    sim_sync_warps(thread, operands[0].u32, &thread->cta->live_warps);
}

static void sync_threads(struct sim_thread *thread, union sim_word *operands)
{
    const int threads = operands[1].s32, warps = threads / SIM_WARP_LANES;
    if (warps <= 0 || threads % SIM_WARP_LANES)
        sim_fault(thread, "counts %d threads, which are not whole warps", threads);
    sim_sync_warps(thread, operands[0].u32, &warps);
}

static void arrive_in_cluster(struct sim_thread *thread, union sim_word *)
{
    struct sim_cluster *cluster = &thread->sim->cluster;
    if (thread->warp->cluster_round)
        sim_fault(thread, "arrives again without having waited");
    thread->warp->cluster_round = cluster->barrier.round + 1;
    if (++cluster->barrier.arrived >= cluster->live_warps)
        sim_wake(&cluster->barrier_queue);
}

static void wait_for_cluster(struct sim_thread *thread, union sim_word *)
{
    struct sim_cluster *cluster = &thread->sim->cluster;
    if (!thread->warp->cluster_round)
        sim_fault(thread, "waits without having arrived");
    sim_await_round(thread->sim, &cluster->barrier, thread->warp->cluster_round - 1,
                    &cluster->live_warps);
    thread->warp->cluster_round = 0;
}

/* setmaxnreg */

enum { REGISTER_STEP = 8, FEWEST_REGISTERS = 24, MOST_REGISTERS = 256 };
enum { RELEASE = -1, ACQUIRE = 1 };

/* The most that the assembler can give each thread at entry; the CTA never owns more in all. */
static int entry_registers(const struct sim *sim)
{
    const int groups = (sim->launch->threads + SIM_WARPGROUP_LANES - 1) / SIM_WARPGROUP_LANES;
    const int share = sim->target->registers / SIM_WARPGROUP_LANES / groups;
    return MIN(share / REGISTER_STEP * REGISTER_STEP, MOST_REGISTERS);
}

static void set_registers(struct sim_thread *thread, union sim_word *operands)
{
    struct sim_cta *cta = thread->cta;
    const int wanted = operands[0].s32;
    const int held =
        thread->warp->registers ? thread->warp->registers : entry_registers(thread->sim);
    if (wanted < FEWEST_REGISTERS || wanted > MOST_REGISTERS || wanted % REGISTER_STEP)
        sim_fault(thread, "asks for %d registers, not a multiple of %d from %d to %d", wanted,
                  REGISTER_STEP, FEWEST_REGISTERS, MOST_REGISTERS);
    if ((wanted - held) * thread->site->operation->variant < 0)
        sim_fault(thread, "cannot go from %d registers to %d", held, wanted);
    while (cta->spare_registers < wanted - held)
        sim_wait(thread->sim, &cta->register_queue);
    cta->spare_registers -= wanted - held;
    thread->warp->registers = wanted;
    sim_wake(&cta->register_queue);
}

/*
 * The previous kernel has really ended, but counts as running until a thread waits for it and
 * nothing else can happen; memory.c faults on what would race with it. When it let its dependents
 * start makes no difference: without the wait, not even a finished kernel's writes need be visible.
 */

static void end_predecessor(struct sim_thread *issuer, struct sim_async *)
{
    issuer->sim->cluster.overlapping = false;
    sim_wake(&issuer->sim->cluster.predecessor_queue);
}

static void wait_for_predecessor(struct sim_thread *thread, union sim_word *)
{
    struct sim_cluster *cluster = &thread->sim->cluster;
    if (!cluster->overlapping)
        return;
    if (!cluster->predecessor_queue.first)
        sim_issue(thread, &cluster->predecessor_queue, g_new(struct sim_async, 1), end_predecessor);
    sim_wait(thread->sim, &cluster->predecessor_queue);
}

const struct sim_operation sim_ptx_thread_operations[] = {
    {"llvm.nvvm.read.ptx.sreg.tid.x", sim_read_thread_index, SIM_BY_THREAD, 0},
    {"llvm.nvvm.read.ptx.sreg.ctaid.x", sim_read_cta_index, SIM_BY_THREAD, 0},
    {"llvm.nvvm.read.ptx.sreg.nctaid.x", read_cta_count, SIM_BY_THREAD, 0},
    {"llvm.nvvm.read.ptx.sreg.globaltimer", sim_read_timer, SIM_BY_THREAD, 0},
    {"llvm.nvvm.ex2.approx.ftz.f32", sim_power_of_two, SIM_BY_THREAD, 0},
    {"llvm.nvvm.rcp.approx.ftz.f", sim_reciprocal, SIM_BY_THREAD, 0},
    {"llvm.nvvm.f2tf32.rna", round_to_tf32, SIM_BY_THREAD, 0},
    {"prefetch.global.L1 [%]", prefetch, SIM_BY_THREAD, 0},
    {"llvm.nvvm.shfl.sync.idx.i32", shuffle, SIM_BY_WARP, BY_INDEX},
    {"llvm.nvvm.shfl.sync.bfly.i32", shuffle, SIM_BY_WARP, BUTTERFLY},
    {"llvm.nvvm.bar.warp.sync", sync_warp, SIM_BY_WARP, 0},
    {"elect.sync _|%, %", elect, SIM_BY_WARP, 0},
    {"bar.sync %", sync_cta, SIM_BY_WARP, 0},
    {"bar.sync %, %", sync_threads, SIM_BY_WARP, 0},
    {"barrier.cluster.arrive.aligned", arrive_in_cluster, SIM_BY_WARP, 0},
    {"barrier.cluster.arrive.relaxed.aligned", arrive_in_cluster, SIM_BY_WARP, 0},
    {"barrier.cluster.wait.aligned", wait_for_cluster, SIM_BY_WARP, 0},
    {"setmaxnreg.dec.sync.aligned.u32 %", set_registers, SIM_BY_WARPGROUP, RELEASE},
    {"setmaxnreg.inc.sync.aligned.u32 %", set_registers, SIM_BY_WARPGROUP, ACQUIRE},
    {"griddepcontrol.launch_dependents", sim_ignore, SIM_BY_THREAD, 0},
    {"griddepcontrol.wait", wait_for_predecessor, SIM_BY_THREAD, 0},
    {},
};
