#include "kernels/runtime/loaded_bundle.h"

#include "kernels/runtime/cuda.h"

#include <stdlib.h>
#include <string.h>

static bool attach(struct tt_loaded_bundle *loaded, const char *target, struct tt_error *error)
{
    struct tt_driver *driver = &loaded->driver;
    if (!tt_driver_open(driver, strncmp(target, "gfx", 3) == 0 ? TT_AMD : TT_NVIDIA, error))
        return false;
    if (driver->maker == TT_NVIDIA)
        driver->cuda.cuCtxGetCurrent(&loaded->context);
    return driver->device_current(&loaded->device) == TT_DRIVER_SUCCESS ||
           tt_fail(error, TT_NEGATIVE,
                   "this thread has no current GPU; call cudaSetDevice() first");
}

static bool check_model(const struct tt_loaded_bundle *loaded, const struct tt_gpu_model *tuned,
                        bool any_model, struct tt_error *error)
{
    const struct tt_driver *driver = &loaded->driver;
    struct tt_gpu_model present = {
        .multiprocessors = tt_driver_attribute(driver, loaded->device, TT_DEVICE_MULTIPROCESSORS),
        .l2_bytes = tt_driver_attribute(driver, loaded->device, TT_DEVICE_L2_BYTES),
    };
    if (!tt_driver_target(driver, loaded->device, present.target, error))
        return false;
    if (strcmp(tuned->target, present.target) != 0)
        return tt_fail(error, TT_NEGATIVE, "its kernels are for %s, not for %s; tune on this GPU",
                       tuned->target, present.target);
    if (any_model ||
        (tuned->multiprocessors == present.multiprocessors && tuned->l2_bytes == present.l2_bytes))
        return true;
    return tt_fail(error, TT_NEGATIVE,
                   "it was tuned for %d multiprocessors and %d MiB of L2, not for %d and %d; tune "
                   "on this GPU, or open it for any model",
                   tuned->multiprocessors, (int)(tuned->l2_bytes >> 20), present.multiprocessors,
                   (int)(present.l2_bytes >> 20));
}

static bool load_kernel(struct tt_loaded_bundle *loaded, const struct tt_bundle *bundle,
                        const struct tt_bundled_kernel *kernel, struct tt_error *error)
{
    const struct tt_driver *driver = &loaded->driver;
    const int shared_bytes = tt_driver_attribute(driver, loaded->device, TT_DEVICE_SHARED_BYTES);
    for (enum tt_pass pass = 0; pass < TT_PASS_COUNT; pass++) {
        struct tt_kernel *place = &loaded->kernels[kernel->binary][pass], fresh;
        if (place->module || !tt_recipe_runs(&kernel->recipe, pass))
            continue;
        if (!tt_driver_load(driver, bundle->binaries[kernel->binary].data, tt_pass_name(pass),
                            shared_bytes, &fresh, error))
            return false;
        *place = fresh;
    }
    /* GPUs of one model differ in this, so the bundle cannot say. */
    return loaded->resident_clusters[kernel->recipe.cluster] ||
           tt_cuda_resident_clusters(driver, shared_bytes, loaded->resident_clusters, error);
}

bool tt_bundle_load(struct tt_loaded_bundle *loaded, const struct tt_bundle *bundle, bool any_model,
                    struct tt_error *error)
{
    if (!attach(loaded, bundle->gpu.target, error) ||
        !check_model(loaded, &bundle->gpu, any_model, error))
        return false;
    loaded->resident_clusters[1] =
        tt_driver_attribute(&loaded->driver, loaded->device, TT_DEVICE_MULTIPROCESSORS);
    loaded->kernels = calloc(bundle->binary_count + 1, sizeof *loaded->kernels);
    if (!loaded->kernels)
        return tt_fail(error, TT_ENVIRONMENT, "out of memory");
    loaded->binary_count = bundle->binary_count;
    for (size_t i = 0; i < bundle->kernel_count; i++) {
        if (!load_kernel(loaded, bundle, &bundle->kernels[i], error))
            return false;
    }
    return true;
}

/* A thread without a context gets ours, as it would from its first call of the CUDA runtime. */
static bool is_current(const struct tt_loaded_bundle *loaded)
{
    const struct tt_driver *driver = &loaded->driver;
    if (driver->maker == TT_AMD) {
        int device = -1;
        driver->device_current(&device);
        return device == loaded->device;
    }
    void *context = nullptr;
    driver->cuda.cuCtxGetCurrent(&context);
    return context ? context == loaded->context
                   : driver->cuda.cuCtxSetCurrent(loaded->context) == TT_DRIVER_SUCCESS;
}

void tt_bundle_unload(struct tt_loaded_bundle *loaded)
{
    for (size_t i = 0; i < loaded->binary_count; i++) {
        for (enum tt_pass pass = 0; pass < TT_PASS_COUNT; pass++) {
            if (loaded->kernels[i][pass].module)
                loaded->driver.module_unload(loaded->kernels[i][pass].module);
        }
    }
    free(loaded->kernels);
    *loaded = (struct tt_loaded_bundle){};
}

bool tt_bundle_launch(const struct tt_loaded_bundle *loaded, const struct tt_bundled_kernel *kernel,
                      const struct tt_problem *problem, const struct tt_call *call, void *stream,
                      struct tt_error *error)
{
    const struct tt_recipe *recipe = &kernel->recipe;
    if (!is_current(loaded))
        return tt_fail(error, TT_NEGATIVE,
                       "the bundle was opened on another GPU or context than the current one");
    for (enum tt_pass pass = 0; pass < TT_PASS_COUNT; pass++) {
        if (!tt_recipe_runs(recipe, pass))
            continue;
        const struct tt_launch launch =
            tt_recipe_bind(recipe, pass, problem, call, loaded->resident_clusters[recipe->cluster]);
        if (!tt_driver_launch(&loaded->driver, &loaded->kernels[kernel->binary][pass], &launch,
                              stream, error))
            return false;
    }
    return true;
}
