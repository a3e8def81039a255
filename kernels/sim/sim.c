#include "kernels/sim/sim.h"

#include "kernels/sim/jit.h"
#include "kernels/sim/memory.h"
#include "kernels/sim/ptx/tma.h"

struct sim *sim_new(const struct target *target, uint32_t seed)
{
    struct sim *sim = g_new(struct sim, 1);
    *sim = (struct sim){
        .target = target,
        .seed = seed,
        .random = g_rand_new_with_seed(seed),
        .ready = g_ptr_array_new(),
        .busy = g_ptr_array_new(),
        .mbarriers = g_ptr_array_new(),
        .scratch = g_ptr_array_new_with_free_func(g_free),
        .fibers = g_ptr_array_new_with_free_func((GDestroyNotify)fiber_free),
    };
    sim_memory_init(sim);
    return sim;
}

void sim_free(struct sim *sim)
{
    sim_memory_clear(sim);
    g_ptr_array_unref(sim->fibers);
    g_ptr_array_unref(sim->scratch);
    g_ptr_array_unref(sim->mbarriers);
    g_ptr_array_unref(sim->busy);
    g_ptr_array_unref(sim->ready);
    g_rand_free(sim->random);
    g_free(sim);
}

static bool check_grid(const struct target *target, const struct sim_signature *signature,
                       const struct tt_launch *launch, struct tt_error *error)
{
    const int most_threads = MIN(signature->most_threads, target->max_threads);
    const int most_cluster = CLAMP(target->max_cluster, 1, TT_MAX_CLUSTER);
    const int cluster = MAX(launch->cluster, 1);
    if (launch->threads < 1 || launch->threads > most_threads ||
        launch->threads % target->warp_threads)
        return tt_fail(error, TT_KERNEL, "a CTA has %d threads, not whole warps up to %d threads",
                       launch->threads, most_threads);
    if (cluster > most_cluster)
        return tt_fail(error, TT_KERNEL, "a cluster has %d CTAs; %s allows %d", cluster,
                       target->name, most_cluster);
    if (launch->ctas < 1 || launch->ctas % cluster)
        return tt_fail(error, TT_KERNEL, "%d CTAs do not make whole clusters of %d", launch->ctas,
                       cluster);
    if (launch->shared_bytes < 0 || launch->shared_bytes > target->shared_bytes)
        return tt_fail(error, TT_KERNEL, "a CTA has %d bytes of shared memory; %s allows %d",
                       launch->shared_bytes, target->name, target->shared_bytes);
    return true;
}

static bool bind_parameters(struct sim *sim, const struct sim_signature *signature,
                            const struct tt_launch *launch, struct tt_error *error)
{
    if (launch->map_count != signature->map_count || launch->word_count != signature->word_count)
        return tt_fail(
            error, TT_KERNEL, "the kernel takes %d tensor maps and %d words, not %d and %d",
            signature->map_count, signature->word_count, launch->map_count, launch->word_count);
    for (int i = 0; i < launch->map_count; i++) {
        if (!sim_tensor_map_check(&launch->maps[i], error))
            return tt_error_prefix(error, "tensor map %d", i);
        sim->parameters[i].pointer = &launch->maps[i];
    }
    for (int i = 0; i < launch->word_count; i++)
        sim->parameters[launch->map_count + i].u64 = launch->words[i];
    return true;
}

bool sim_launch(struct sim *sim, struct sim_kernel *kernel, const struct tt_launch *launch,
                struct tt_error *error)
{
    if (!check_grid(sim->target, &kernel->signature, launch, error) ||
        !bind_parameters(sim, &kernel->signature, launch, error))
        return tt_error_prefix(error, "cannot launch");
    sim->launch = launch;
    sim->entry = kernel->entry;
    sim->number++;
    g_rand_set_seed_array(sim->random, (const guint32[]){sim->seed, kernel->launches++}, 2);
    for (int cta = 0; cta < launch->ctas; cta += MAX(launch->cluster, 1)) {
        if (!sim_run_cluster(sim, cta))
            return tt_fail(error, TT_KERNEL, "%s", sim->failure.message);
    }
    return true;
}
