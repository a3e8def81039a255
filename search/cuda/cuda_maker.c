/* What is particular to NVIDIA's GPUs. */
#include "kernels/runtime/cuda.h"
#include "search/cuda/nvml.h"
#include "search/gpu/blaslt.h"
#include "search/gpu/maker.h"

/* As nvidia-smi and NVML spell it. */
static void format_uuid(const uint8_t bytes[16], struct device_info *info)
{
    g_autoptr(GString) text = g_string_new("GPU");
    for (int i = 0; i < 16; i++) {
        const bool starts_part = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        g_string_append_printf(text, "%s%02x", starts_part ? "-" : "", bytes[i]);
    }
    g_strlcpy(info->uuid, text->str, sizeof info->uuid);
}

static bool describe(const struct tt_driver *driver, int device, struct device_info *info,
                     struct tt_error *error)
{
    uint8_t uuid[16];
    int version = 0;
    if (!tt_driver_check(driver, driver->device_uuid(uuid, device), info->id, error) ||
        !tt_driver_check(driver, driver->get_version(&version), info->id, error))
        return false;
    format_uuid(uuid, info);
    g_snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", version / 1000, version / 10 % 100);
    struct nvml *nvml = nvml_open(info->uuid);
    nvml_describe(nvml, info);
    nvml_close(nvml);
    return true;
}

static bool start(const struct tt_driver *driver, int device, struct gpu *gpu,
                  struct tt_error *error)
{
    static const char action[] = "making a context";
    void *context = nullptr;
    if (!tt_driver_check(driver, driver->cuda.cuDevicePrimaryCtxRetain(&context, device), action,
                         error) ||
        !tt_driver_check(driver, driver->cuda.cuCtxSetCurrent(context), action, error))
        return false;
    int has_clusters = 0;
    driver->device_attribute(&has_clusters, TT_CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, device);
    return !has_clusters || tt_cuda_resident_clusters(
                                driver, tt_driver_attribute(driver, device, TT_DEVICE_SHARED_BYTES),
                                gpu->resident_clusters, error);
}

static void *open_monitor(const char *gpu_uuid)
{
    return nvml_open(gpu_uuid);
}

static int count_processes(const void *monitor)
{
    return nvml_count_processes(monitor);
}

static int load_percent(const void *monitor)
{
    return nvml_load_percent(monitor);
}

const struct maker cuda_maker = {
    .id = TT_NVIDIA,
    .prefix = "cuda:",
    .describe = describe,
    .start = start,
    .open_monitor = open_monitor,
    .count_processes = count_processes,
    .load_percent = load_percent,
    .libraries = {&cublaslt_library},
};
