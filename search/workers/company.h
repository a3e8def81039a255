/*
 * Whether another job uses the GPU, as seen from its worker.
 *
 * In a container the driver names processes by another namespace's ids, so they are only counted.
 * A second process may be harmless, like an idle notebook. It is busy if the GPU's load stays up
 * while ours does nothing.
 */
#pragma once

#include "search/device.h"

enum company { COMPANY_NONE, COMPANY_IDLE, COMPANY_BUSY };

/* Processes on the GPU, ours included; 0 if the driver does not tell. */
int company_count(struct device *device);

/* Right now. Unless ours is known to be the only process, this may take two seconds. */
enum company company_find(struct device *device);

/* During work that has just ended, and before which company_count() gave `count`. */
enum company company_since(struct device *device, int count);
