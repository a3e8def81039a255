/* NVIDIA GPUs as devices. */
#pragma once

#include "search/device.h"

struct device *cuda_device_open(int ordinal, struct tt_error *error);
bool cuda_device_list(GArray *infos, struct tt_error *error);
