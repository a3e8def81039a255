/* Real GPUs as devices. Both functions fail with TT_NEGATIVE if the machine has none of the
 * maker's. */
#pragma once

#include "search/gpu/maker.h"

/* The first GPU of a known architecture, or else the first. A processor's own is often neither. */
enum { GPU_DEFAULT = -1 };

struct device *gpu_device_open(const struct maker *maker, int ordinal, struct tt_error *error);
bool gpu_device_list(const struct maker *maker, GArray *infos, struct tt_error *error);
