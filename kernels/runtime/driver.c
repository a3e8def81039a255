#include "kernels/runtime/driver.h"

#include "kernels/runtime/cuda.h"
#include "kernels/runtime/hip.h"

bool tt_driver_open(struct tt_driver *driver, enum tt_maker maker, struct tt_error *error)
{
    driver->maker = maker;
    return maker == TT_AMD ? tt_hip_open(driver, error) : tt_cuda_open(driver, error);
}

static enum tt_status classify(int result)
{
    if (result == TT_DRIVER_OUT_OF_MEMORY)
        return TT_NO_MEMORY;
    const bool in_launch = result >= TT_DRIVER_ILLEGAL_ADDRESS && result <= TT_DRIVER_LAUNCH_FAILED;
    return in_launch ? TT_KERNEL : TT_ENVIRONMENT;
}

bool tt_driver_check(const struct tt_driver *driver, int result, const char *action,
                     struct tt_error *error)
{
    if (result == TT_DRIVER_SUCCESS)
        return true;
    const char *text = nullptr;
    if (driver->maker == TT_AMD)
        text = driver->hip.hipGetErrorString(result);
    else
        driver->cuda.cuGetErrorString(result, &text);
    return tt_fail(error, classify(result), "%s: %s (%s error %d)", action,
                   text ? text : "unknown error", driver->maker == TT_AMD ? "HIP" : "CUDA", result);
}

int tt_driver_attribute(const struct tt_driver *driver, int device,
                        enum tt_device_attribute attribute)
{
    static const int numbers[][2] = {
#define X(name, cuda, cuda_value, hip, hip_value) \
    {[TT_NVIDIA] = (cuda_value), [TT_AMD] = (hip_value)},
        TT_DEVICE_ATTRIBUTES(X)
#undef X
    };
    int value = 0;
    return driver->device_attribute(&value, numbers[attribute][driver->maker], device) ? 0 : value;
}

bool tt_driver_target(const struct tt_driver *driver, int device, char target[16],
                      struct tt_error *error)
{
    const int result =
        (driver->maker == TT_AMD ? tt_hip_target : tt_cuda_target)(driver, device, target);
    return tt_driver_check(driver, result, "asking for the GPU's architecture", error);
}

bool tt_driver_load(const struct tt_driver *driver, const void *binary, const char *name,
                    int shared_bytes, struct tt_kernel *kernel, struct tt_error *error)
{
    static const char action[] = "loading a kernel";
    if (!tt_driver_check(driver, driver->module_load(&kernel->module, binary), action, error))
        return false;
    int result = driver->module_function(&kernel->function, kernel->module, name);
    if (result == TT_DRIVER_SUCCESS && driver->maker == TT_NVIDIA)
        result = driver->cuda.cuFuncSetAttribute(
            kernel->function, TT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes);
    if (result != TT_DRIVER_SUCCESS)
        driver->module_unload(kernel->module);
    return tt_driver_check(driver, result, action, error);
}

bool tt_driver_launch(const struct tt_driver *driver, const struct tt_kernel *kernel,
                      const struct tt_launch *launch, void *stream, struct tt_error *error)
{
    return driver->maker == TT_AMD ? tt_hip_launch(driver, kernel, launch, stream, error)
                                   : tt_cuda_launch(driver, kernel, launch, stream, error);
}
