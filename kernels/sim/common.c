#include "kernels/sim/common.h"

#include <math.h>

void sim_read_thread_index(struct sim_thread *thread, union sim_word *operands)
{
    operands[0].s32 = thread->index;
}

void sim_read_cta_index(struct sim_thread *thread, union sim_word *operands)
{
    operands[0].s32 = thread->cta->index;
}

void sim_read_timer(struct sim_thread *thread, union sim_word *operands)
{
    thread->sim->clock += 1000000;
    operands[0].u64 = thread->sim->clock;
}

void sim_power_of_two(struct sim_thread *, union sim_word *operands)
{
    operands[0].f32 = exp2f(operands[1].f32);
}

void sim_reciprocal(struct sim_thread *, union sim_word *operands)
{
    operands[0].f32 = 1 / operands[1].f32;
}

void sim_await_round(struct sim *sim, struct sim_barrier *barrier, uint64_t round, const int *warps)
{
    while (barrier->round == round && barrier->arrived < *warps)
        sim_wait(sim, &sim->cluster.barrier_queue);
    if (barrier->round == round) {
        *barrier = (struct sim_barrier){.round = round + 1};
        sim_wake(&sim->cluster.barrier_queue);
    }
}

void sim_sync_warps(struct sim_thread *thread, uint32_t id, const int *warps)
{
    if (id >= SIM_NAMED_BARRIERS)
        sim_fault(thread, "names barrier %u of %d", id, SIM_NAMED_BARRIERS);
    struct sim_barrier *barrier = &thread->cta->barriers[id];
    barrier->arrived++;
    sim_await_round(thread->sim, barrier, barrier->round, warps);
}
