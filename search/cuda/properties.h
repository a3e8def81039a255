/* What the NVIDIA driver can tell about a GPU without a context. */
#pragma once

#include "kernels/runtime/cuda_api.h"
#include "search/device.h"

/* One of the TT_CU_DEVICE_ATTRIBUTEs, or 0 if the driver does not know it. */
int cuda_attribute(const struct tt_cuda *cuda, int device, int attribute);

/* Fills all of `info` but the resident clusters of sizes above one. */
bool cuda_describe(const struct tt_cuda *cuda, int ordinal, int *device, struct device_info *info,
                   struct tt_error *error);
