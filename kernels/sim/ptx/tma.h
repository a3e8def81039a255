/* The driver's part in TMA. */
#pragma once

#include "kernels/runtime/error.h"
#include "kernels/runtime/launch.h"

/* Fails with TT_KERNEL where cuTensorMapEncodeTiled() would. */
bool sim_tensor_map_check(const struct tt_tensor_map *map, struct tt_error *error);
