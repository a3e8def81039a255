/* The simulator as a device. Its binaries are modules in CODE_IR form. */
#pragma once

#include "search/device.h"

#define SIM_DEVICE_PREFIX "sim:"

/* Fails with TT_BAD_INPUT for an unknown target. */
struct device *sim_device_open(const char *target_name, struct tt_error *error);

/* Appends a struct device_info for each target that kernels are generated for. */
void sim_device_list(GArray *infos);
