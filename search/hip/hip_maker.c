/* What is particular to AMD's GPUs. */
#include "search/gpu/blaslt.h"
#include "search/gpu/maker.h"
#include "search/hip/rocblas.h"
#include "search/hip/sysfs.h"

/* What HIP does not tell about memory, by how a target's name starts. The first match counts. */
static const struct memory {
    const char *targets;
    int transfers_a_clock; /* HIP gives the clock of the controller */
    int cache_mib;         /* the largest Infinity Cache among these */
} memories[] = {
    {"gfx90", 2, 0},    /* HBM2 */
    {"gfx9", 4, 256},   /* HBM3 */
    {"gfx125", 4, 256}, /* assumed to be the same */
    {"gfx115", 8, 32},  /* LPDDR5X */
    {"", 16, 96},       /* GDDR6 */
};

static void describe_memory(struct device_info *info)
{
    const struct memory *memory = memories;
    while (!g_str_has_prefix(info->gpu.target, memory->targets))
        memory++;
    info->gpu.bytes_per_second *= memory->transfers_a_clock / 2.0; /* it was taken to be 2 */
    info->outer_cache_bytes = (int64_t)memory->cache_mib << 20;
}

static void *open_monitor(const char *gpu_uuid)
{
    return sysfs_gpu_open("/sys", strrchr(gpu_uuid, '@') + 1);
}

/*
 * HIP's UUID is text, and "XX" on every GPU without a serial number, so the PCI address is added.
 */
static bool describe(const struct tt_driver *driver, int device, struct device_info *info,
                     struct tt_error *error)
{
    char serial[16] = "", address[16] = "";
    int version = 0;
    if (!tt_driver_check(driver, driver->device_uuid(serial, device), info->id, error) ||
        !tt_driver_check(driver, driver->hip.hipDeviceGetPCIBusId(address, sizeof address, device),
                         info->id, error) ||
        !tt_driver_check(driver, driver->get_version(&version), info->id, error))
        return false;
    g_snprintf(info->uuid, sizeof info->uuid, "GPU-%.16s@%s", serial, address);
    g_snprintf(info->driver, sizeof info->driver, "HIP %d.%d.%d", version / TT_HIP_MAJOR,
               version / TT_HIP_MINOR % (TT_HIP_MAJOR / TT_HIP_MINOR), version % TT_HIP_MINOR);
    if (!*info->name) /* as without libdrm's list of names */
        g_snprintf(info->name, sizeof info->name, "AMD %s", info->gpu.target);
    describe_memory(info);
    struct sysfs_gpu *sysfs = open_monitor(info->uuid);
    info->power_limit_w = sysfs_power_limit_w(sysfs);
    sysfs_gpu_close(sysfs);
    return true;
}

static bool start(const struct tt_driver *driver, int device, struct gpu *, struct tt_error *error)
{
    return tt_driver_check(driver, driver->hip.hipSetDevice(device), "hipSetDevice", error);
}

static int count_processes(const void *monitor)
{
    return sysfs_count_processes(monitor);
}

static int load_percent(const void *monitor)
{
    return sysfs_load_percent(monitor);
}

const struct maker hip_maker = {
    .id = TT_AMD,
    .prefix = "hip:",
    .event_flags = TT_HIP_EVENT_WITHOUT_FENCE, /* which would write the caches back, on the clock */
    .describe = describe,
    .start = start,
    .open_monitor = open_monitor,
    .count_processes = count_processes,
    .load_percent = load_percent,
    .libraries = {&hipblaslt_library, &rocblas_library},
};
