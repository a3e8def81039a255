/* The parts of driver.h that are NVIDIA's own. */
#pragma once

#include "kernels/runtime/driver.h"

bool tt_cuda_open(struct tt_driver *driver, struct tt_error *error);

/* Returns the driver's result. */
int tt_cuda_target(const struct tt_driver *driver, int device, char target[16]);

bool tt_cuda_launch(const struct tt_driver *driver, const struct tt_kernel *kernel,
                    const struct tt_launch *launch, void *stream, struct tt_error *error);

/* By cluster size, the clusters that run at once if each CTA takes `shared_bytes`. */
bool tt_cuda_resident_clusters(const struct tt_driver *driver, int shared_bytes,
                               int clusters[TT_MAX_CLUSTER + 1], struct tt_error *error);
