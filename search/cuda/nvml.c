#include "search/cuda/nvml.h"

#include "kernels/runtime/library.h"

struct nvml_utilization {
    unsigned gpu, memory;
};

/* X(symbol, result, parameters), from nvml.h. A result of 0 is success. */
#define NVML_FUNCTIONS(X)                                                      \
    X(nvmlInit_v2, int, (void))                                                \
    X(nvmlShutdown, int, (void))                                               \
    X(nvmlSystemGetDriverVersion, int, (char *, unsigned))                     \
    X(nvmlDeviceGetHandleByUUID, int, (const char *, void **))                 \
    X(nvmlDeviceGetEnforcedPowerLimit, int, (void *, unsigned *))              \
    X(nvmlDeviceGetUtilizationRates, int, (void *, struct nvml_utilization *)) \
    X(nvmlDeviceGetComputeRunningProcesses_v3, int, (void *, unsigned *, void *))

struct nvml {
    NVML_FUNCTIONS(TT_FUNCTION_MEMBER)
    void *device; /* Null if NVML does not know the GPU */
};

struct nvml *nvml_open(const char *gpu_uuid)
{
    static const char *const files[] = {"libnvidia-ml.so.1", nullptr};
    static const struct tt_symbol symbols[] = {
#define X(name, result, parameters) {#name, offsetof(struct nvml, name)},
        NVML_FUNCTIONS(X)
#undef X
    };
    struct nvml nvml = {};
    if (!tt_library_open(files, symbols, G_N_ELEMENTS(symbols), &nvml, nullptr) ||
        nvml.nvmlInit_v2())
        return nullptr;
    if (nvml.nvmlDeviceGetHandleByUUID(gpu_uuid, &nvml.device))
        nvml.device = nullptr;
    return g_memdup2(&nvml, sizeof nvml);
}

void nvml_close(struct nvml *nvml)
{
    if (nvml)
        nvml->nvmlShutdown();
    g_free(nvml);
}

static bool knows_device(const struct nvml *nvml)
{
    return nvml && nvml->device;
}

void nvml_describe(const struct nvml *nvml, struct device_info *info)
{
    unsigned milliwatts = 0;
    if (nvml)
        nvml->nvmlSystemGetDriverVersion(info->driver, sizeof info->driver);
    if (knows_device(nvml) && !nvml->nvmlDeviceGetEnforcedPowerLimit(nvml->device, &milliwatts))
        info->power_limit_w = (int)(milliwatts / 1000);
}

int nvml_count_processes(const struct nvml *nvml)
{
    /* The records go unread, so they only need room: drivers differ on their size. */
    uint64_t records[256][4];
    unsigned count = G_N_ELEMENTS(records);
    const bool told = knows_device(nvml) &&
                      !nvml->nvmlDeviceGetComputeRunningProcesses_v3(nvml->device, &count, records);
    return told ? (int)count : 0;
}

int nvml_load_percent(const struct nvml *nvml)
{
    struct nvml_utilization load;
    const bool told =
        knows_device(nvml) && !nvml->nvmlDeviceGetUtilizationRates(nvml->device, &load);
    return told ? (int)load.gpu : 0;
}
