#include "search/cuda/properties.h"

#include "search/cuda/nvml.h"

int cuda_attribute(const struct tt_cuda *cuda, int device, int attribute)
{
    int value = 0;
    return cuda->cuDeviceGetAttribute(&value, attribute, device) == TT_CUDA_SUCCESS ? value : 0;
}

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

static void describe_hardware(const struct tt_cuda *cuda, int device, struct gpu *gpu)
{
    g_snprintf(gpu->target, sizeof gpu->target, "sm_%d%d",
               cuda_attribute(cuda, device, TT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
               cuda_attribute(cuda, device, TT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    gpu->multiprocessors =
        cuda_attribute(cuda, device, TT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    gpu->resident_clusters[1] = gpu->multiprocessors;
    gpu->l2_bytes = cuda_attribute(cuda, device, TT_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    gpu->clock_hz = 1e3 * cuda_attribute(cuda, device, TT_CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    const double transfers =
        2e3 * cuda_attribute(cuda, device, TT_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
    gpu->bytes_per_second =
        transfers * cuda_attribute(cuda, device, TT_CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) /
        8;
}

bool cuda_describe(const struct tt_cuda *cuda, int ordinal, int *device, struct device_info *info,
                   struct tt_error *error)
{
    *info = (struct device_info){0};
    g_snprintf(info->id, sizeof info->id, "cuda:%d", ordinal);
    uint8_t uuid[16];
    size_t memory = 0;
    int version = 0;
    if (!tt_cuda_check(cuda, cuda->cuDeviceGet(device, ordinal), info->id, error) ||
        !tt_cuda_check(cuda, cuda->cuDeviceGetName(info->name, sizeof info->name, *device),
                       info->id, error) ||
        !tt_cuda_check(cuda, cuda->cuDeviceGetUuid_v2(uuid, *device), info->id, error) ||
        !tt_cuda_check(cuda, cuda->cuDeviceTotalMem_v2(&memory, *device), info->id, error) ||
        !tt_cuda_check(cuda, cuda->cuDriverGetVersion(&version), info->id, error))
        return false;
    format_uuid(uuid, info);
    describe_hardware(cuda, *device, &info->gpu);
    info->gpu.memory_bytes = (int64_t)memory;
    g_snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", version / 1000, version / 10 % 100);
    struct nvml *nvml = nvml_open(info->uuid);
    nvml_describe(nvml, info);
    nvml_close(nvml);
    return true;
}
