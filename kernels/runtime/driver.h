/*
 * A GPU's driver, opened at run time: NVIDIA's, or AMD's HIP runtime. Kernels are loaded and
 * launched on the calling thread's current device.
 */
#pragma once

#include "kernels/runtime/cuda_api.h"
#include "kernels/runtime/driver_api.h"
#include "kernels/runtime/hip_api.h"
#include "kernels/runtime/launch.h"

enum tt_maker { TT_NVIDIA, TT_AMD };

struct tt_driver {
    enum tt_maker maker;
#define X(name, cuda, hip, parameters) TT_FUNCTION_MEMBER(name, int, parameters)
    TT_DRIVER_FUNCTIONS(X)
#undef X
    union {
        struct tt_cuda cuda;
        struct tt_hip hip;
    };
};

/* Loads and initialises the driver. Fails with TT_ENVIRONMENT, also where it finds no GPU. */
bool tt_driver_open(struct tt_driver *driver, enum tt_maker maker, struct tt_error *error);

/*
 * Whether `result` is success. Otherwise the error names `action`, and is TT_KERNEL if a kernel is
 * at fault, TT_NO_MEMORY, or else TT_ENVIRONMENT.
 */
bool tt_driver_check(const struct tt_driver *driver, int result, const char *action,
                     struct tt_error *error);

/* 0 if the driver does not know it. */
int tt_driver_attribute(const struct tt_driver *driver, int device,
                        enum tt_device_attribute attribute);

/* The device's architecture: "sm_90", "gfx942". */
bool tt_driver_target(const struct tt_driver *driver, int device, char target[16],
                      struct tt_error *error);

struct tt_kernel {
    void *module, *function;
};

/*
 * The kernel may then be launched with up to `shared_bytes`. Free it with module_unload(). HIP
 * goes on referring to `binary` until then.
 */
bool tt_driver_load(const struct tt_driver *driver, const void *binary, const char *name,
                    int shared_bytes, struct tt_kernel *kernel, struct tt_error *error);

/* Queues the launch on `stream`, which may be capturing a graph. */
bool tt_driver_launch(const struct tt_driver *driver, const struct tt_kernel *kernel,
                      const struct tt_launch *launch, void *stream, struct tt_error *error);
