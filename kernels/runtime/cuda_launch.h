/* Loading and launching kernels through the CUDA driver, in the caller's current context. */
#pragma once

#include "kernels/runtime/cuda_api.h"
#include "kernels/runtime/launch.h"

struct tt_cuda_kernel {
    void *module, *function;
};

/* The kernel may then be launched with up to `shared_bytes`. Free it with cuModuleUnload. */
bool tt_cuda_load(const struct tt_cuda *cuda, const void *binary, const char *name,
                  int shared_bytes, struct tt_cuda_kernel *kernel, struct tt_error *error);

/* Queues the launch on `stream`, which may be capturing a graph. */
bool tt_cuda_launch(const struct tt_cuda *cuda, const struct tt_cuda_kernel *kernel,
                    const struct tt_launch *launch, void *stream, struct tt_error *error);

/* By cluster size, the clusters that run at once if each CTA takes `shared_bytes`. */
bool tt_cuda_resident_clusters(const struct tt_cuda *cuda, int shared_bytes,
                               int clusters[TT_MAX_CLUSTER + 1], struct tt_error *error);
