#include "kernels/runtime/hip.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usual_folder[] = "/opt/rocm";

const char *tt_rocm_folder(void)
{
    const char *named = getenv("ROCM_PATH");
    return named && *named ? named : usual_folder;
}

/* A folder that the user has named goes before the loader's path, and the usual one after it. */
bool tt_rocm_library_open(const char *const *names, const struct tt_symbol *symbols, size_t count,
                          void *functions, struct tt_error *error)
{
    enum { MOST_NAMES = 3 };
    const char *folder = tt_rocm_folder(), *files[2 * MOST_NAMES + 1] = {};
    char paths[MOST_NAMES][PATH_MAX];
    int name_count = 0;
    while (names[name_count])
        name_count++;
    const int first_path = folder == usual_folder ? name_count : 0;
    for (int i = 0; i < name_count; i++) {
        snprintf(paths[i], sizeof paths[i], "%s/lib/%s", folder, names[i]);
        files[first_path + i] = paths[i];
        files[name_count - first_path + i] = names[i];
    }
    return tt_library_open(files, symbols, count, functions, error);
}

/* HIP gives one error for all of these. */
static const char *why_no_gpu(void)
{
    if (access("/dev/kfd", R_OK | W_OK) == 0)
        return "check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, access to /dev/dri, and that "
               "this ROCm supports the GPU";
    return errno == ENOENT ? "there is no /dev/kfd; load the amdgpu driver, or give the container "
                             "/dev/kfd and /dev/dri"
                           : "you may not use /dev/kfd; join the group that owns it";
}

bool tt_hip_open(struct tt_driver *driver, struct tt_error *error)
{
    /* PyTorch's wheels have only the last name. */
    static const char *const names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so",
                                        nullptr};
    static const struct tt_symbol symbols[] = {
#define X(name, cuda, hip, parameters) {#hip, offsetof(struct tt_driver, name)},
        TT_DRIVER_FUNCTIONS(X)
#undef X
#define X(name, result, parameters) {#name, offsetof(struct tt_driver, hip.name)},
            TT_HIP_FUNCTIONS(X)
#undef X
    };
    if (!tt_rocm_library_open(names, symbols, sizeof symbols / sizeof *symbols, driver, error))
        return tt_error_prefix(error, "AMD needs ROCm 6 or 7, in %s", tt_rocm_folder());
    const int result = driver->init(0);
    if (result == TT_DRIVER_NO_DEVICE)
        return tt_fail(error, TT_ENVIRONMENT, "HIP finds no AMD GPU: %s", why_no_gpu());
    return tt_driver_check(driver, result, "HIP did not start", error);
}

int tt_hip_target(const struct tt_driver *driver, int device, char target[16])
{
    struct tt_hip_properties properties = {};
    const int result = driver->hip.hipGetDevicePropertiesR0600(&properties, device);
    const size_t length = strcspn(properties.architecture, ":");
    snprintf(target, 16, "%.*s", length < 16 ? (int)length : 15, properties.architecture);
    return result;
}

/* The words are the kernel's argument buffer as they stand. HIP appends its hidden arguments. */
bool tt_hip_launch(const struct tt_driver *driver, const struct tt_kernel *kernel,
                   const struct tt_launch *launch, void *stream, struct tt_error *error)
{
    if (launch->map_count || launch->cluster > 1)
        return tt_fail(error, TT_KERNEL, "HIP launches have neither tensor maps nor clusters");
    /* Under capture, HIP would let this wrap round. */
    if ((uint64_t)launch->ctas * launch->threads > UINT32_MAX)
        return tt_fail(error, TT_KERNEL, "HIP cannot launch 2^32 threads or more");
    size_t bytes = launch->word_count * sizeof *launch->words;
    // NOLINTBEGIN(performance-no-int-to-ptr): as the API takes them
    void *extra[] = {(void *)TT_HIP_ARGUMENTS, (void *)launch->words, (void *)TT_HIP_ARGUMENT_BYTES,
                     &bytes, (void *)TT_HIP_ARGUMENTS_END};
    // NOLINTEND(performance-no-int-to-ptr)
    const int result =
        driver->hip.hipModuleLaunchKernel(kernel->function, launch->ctas, 1, 1, launch->threads, 1,
                                          1, launch->shared_bytes, stream, nullptr, extra);
    return tt_driver_check(driver, result, "launching a kernel", error);
}
