/* What differs between NVIDIA's GPUs and AMD's, for gpu_device.c. */
#pragma once

#include "kernels/runtime/driver.h"
#include "search/gpu/vendor.h"

struct maker {
    enum tt_maker id;
    const char *prefix; /* of a device's id: "cuda:" */
    unsigned event_flags;

    /* Completes `info` with what the makers tell in their own ways. It needs no context. */
    bool (*describe)(const struct tt_driver *driver, int device, struct device_info *info,
                     struct tt_error *error);
    /* Makes the device the current one, and adds to `gpu` what only then can be asked. */
    bool (*start)(const struct tt_driver *driver, int device, struct gpu *gpu,
                  struct tt_error *error);

    /* The other two are the operations of these names in device.h, on what the first returns. */
    void *(*open_monitor)(const char *gpu_uuid);
    int (*count_processes)(const void *monitor);
    int (*load_percent)(const void *monitor);

    const struct vendor_library *libraries[VENDOR_MAX_LIBRARIES + 1]; /* up to a null */
};

extern const struct maker cuda_maker, hip_maker;

/* The maker of the device with this id, or null. */
const struct maker *maker_of(const char *device_id);

/*
 * A library is loaded for the first final, which may be hours away, so this looks for the files
 * that the user has named at once. `maker` may be null. Fails with TT_ENVIRONMENT.
 */
bool maker_check_paths(const struct maker *maker, struct tt_error *error);

/* A library that the offer lacks is such an error if the user has named it, and else said once. */
bool maker_check_offer(const struct maker *maker, const struct vendor_offer *offer,
                       struct tt_error *error);
