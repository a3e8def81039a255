/* NVML, which comes with the driver: what it alone knows about a GPU. */
#pragma once

#include "search/device.h"

struct nvml;

/* Null if NVML is absent, as in some containers. The other functions accept that. */
struct nvml *nvml_open(const char *gpu_uuid);
void nvml_close(struct nvml *nvml);

/* Sets the driver's full version and the power limit, as far as they are known. */
void nvml_describe(const struct nvml *nvml, struct device_info *info);

/* As the operations of these names in device.h. */
int nvml_count_processes(const struct nvml *nvml);
int nvml_load_percent(const struct nvml *nvml);
