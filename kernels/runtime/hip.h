/* The parts of driver.h that are AMD's own. */
#pragma once

#include "kernels/runtime/driver.h"

bool tt_hip_open(struct tt_driver *driver, struct tt_error *error);

/* Returns the driver's result. */
int tt_hip_target(const struct tt_driver *driver, int device, char target[16]);

bool tt_hip_launch(const struct tt_driver *driver, const struct tt_kernel *kernel,
                   const struct tt_launch *launch, void *stream, struct tt_error *error);

/* $ROCM_PATH, or the usual place. */
const char *tt_rocm_folder(void);

/* As tt_library_open(), for up to three names of one of ROCm's libraries. */
bool tt_rocm_library_open(const char *const *names, const struct tt_symbol *symbols, size_t count,
                          void *functions, struct tt_error *error);
