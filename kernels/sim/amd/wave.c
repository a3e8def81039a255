/* Special registers and functions, exchanges within a wave, waits and barriers. */
#include "kernels/sim/common.h"
#include "kernels/sim/copies.h"
#include "kernels/sim/operation.h"

/* The hidden arguments start with the number of workgroups along x; no other is simulated. */
static void point_at_hidden_arguments(struct sim_thread *thread, union sim_word *operands)
{
    operands[0].pointer = &thread->sim->launch->ctas;
}

static void send_message(struct sim_thread *thread, union sim_word *operands)
{
    enum { GET_REALTIME = 0x83 };
    if (operands[1].u32 != GET_REALTIME)
        sim_fault(thread, "message 0x%x is not simulated", operands[1].u32);
    sim_read_timer(thread, operands);
}

static void read_first_lane(struct sim_thread *lanes, union sim_word *operands)
{
    for (int lane = 0; lane < lanes->sim->target->warp_threads; lane++)
        lanes[lane].operands[0] = operands[1];
}

/* Each lane names another by a byte address, as if the wave's values lay in an array. */
static void permute_backward(struct sim_thread *lanes, union sim_word *)
{
    enum { RESULT, ADDRESS, VALUE };
    const uint32_t count = lanes->sim->target->warp_threads;
    for (uint32_t lane = 0; lane < count; lane++) {
        union sim_word *operands = lanes[lane].operands;
        operands[RESULT] = lanes[operands[ADDRESS].u32 / 4 % count].operands[VALUE];
    }
}

/*
 * Waits name how many of the wave's latest accesses of a kind may still be in flight. Only direct
 * loads are counted here, and LDS accesses end only at a count of 0, so a wait promises no more
 * than the hardware's does.
 */

static void wait_for_lds(struct sim_thread *thread, union sim_word *operands)
{
    if (operands[0].u32 == 0)
        thread->unwaited_shared = false;
}

static void wait_for_direct_loads(struct sim_thread *thread, union sim_word *operands)
{
    sim_copies_wait(thread, operands[0].u32);
}

/* Before gfx12 one instruction holds all the counts, in fields that gfx11 moved. */
static void wait_for_counts(struct sim_thread *thread, union sim_word *operands)
{
    const uint32_t fields = operands[0].u32;
    if (target_is(thread->sim->target, ISA_CDNA)) {
        wait_for_lds(thread, &(union sim_word){.u32 = fields >> 8 & 15});
        sim_copies_wait(thread, (fields & 15) | (fields >> 14 & 3) << 4);
    } else if (target_is(thread->sim->target, ISA_GFX1100)) {
        wait_for_lds(thread, &(union sim_word){.u32 = fields >> 4 & 63});
    } else {
        sim_fault(thread, "%s waits with an instruction for each count", thread->sim->target->name);
    }
}

/* s_barrier itself orders no memory. */
static void sync_workgroup(struct sim_thread *lanes, union sim_word *)
{
    for (int lane = 0; lane < lanes->sim->target->warp_threads; lane++) {
        if (lanes[lane].unwaited_shared)
            sim_fault(&lanes[lane], "arrives with an LDS access that it has not waited for");
    }
    sim_sync_warps(lanes, 0, &lanes->cta->live_warps);
}

const struct sim_operation sim_amd_wave_operations[] = {
    {"llvm.amdgcn.workitem.id.x", sim_read_thread_index, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.workgroup.id.x", sim_read_cta_index, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.implicitarg.ptr", point_at_hidden_arguments, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.s.memrealtime", sim_read_timer, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.s.sendmsg.rtn.i64", send_message, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.exp2.f32", sim_power_of_two, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.rcp.f32", sim_reciprocal, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.readfirstlane.i32", read_first_lane, SIM_BY_WARP, 0},
    {"llvm.amdgcn.ds.bpermute", permute_backward, SIM_BY_WARP, 0},
    {"llvm.amdgcn.s.waitcnt", wait_for_counts, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.s.wait.dscnt", wait_for_lds, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.s.wait.asynccnt", wait_for_direct_loads, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.s.barrier", sync_workgroup, SIM_BY_WARP, 0},
    {"s_barrier", sync_workgroup, SIM_BY_WARP, 0},
    {"llvm.amdgcn.wave.barrier", sim_ignore, SIM_BY_WARP, 0},
    {"llvm.amdgcn.sched.barrier", sim_ignore, SIM_BY_THREAD, 0},
    {"llvm.amdgcn.sched.group.barrier", sim_ignore, SIM_BY_THREAD, 0},
    {"; fence", sim_ignore, SIM_BY_THREAD, 0},
    {"; keep %", sim_ignore, SIM_BY_THREAD, 0},
    {},
};
