/* A bundle's kernels, loaded on a GPU in the application's process. */
#pragma once

#include "kernels/runtime/bundle.h"
#include "kernels/runtime/driver.h"

/* Start from {}. */
struct tt_loaded_bundle {
    struct tt_driver driver;
    int device;
    void *context; /* NVIDIA's */
    int resident_clusters[TT_MAX_CLUSTER + 1];
    size_t binary_count;
    struct tt_kernel (*kernels)[TT_PASS_COUNT]; /* by binary */
};

/*
 * Loads them all on the thread's current GPU, since loading may wait and cannot be captured. Fails
 * with TT_NEGATIVE if there is none, or it is not of the bundle's model; with `any_model`, only the
 * architecture counts. Unload it whether or not this succeeds, and before the binaries go.
 */
bool tt_bundle_load(struct tt_loaded_bundle *loaded, const struct tt_bundle *bundle, bool any_model,
                    struct tt_error *error);
void tt_bundle_unload(struct tt_loaded_bundle *loaded);

/* Queues all of a kernel's passes. Fails with TT_NEGATIVE if another GPU is the current one. */
bool tt_bundle_launch(const struct tt_loaded_bundle *loaded, const struct tt_bundled_kernel *kernel,
                      const struct tt_problem *problem, const struct tt_call *call, void *stream,
                      struct tt_error *error);
