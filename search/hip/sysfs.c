#include "search/hip/sysfs.h"

#include <glib.h>
#include <glob.h>

struct sysfs_gpu {
    char *pci, *kfd; /* folders: the device's, and that of the compute driver */
    int64_t id;      /* by which that driver knows it */
};

/* The number after `key` in a file, or 0. */
static int64_t read_number(const char *folder, const char *name, const char *key)
{
    g_autofree char *path = g_build_filename(folder, name, nullptr), *text = nullptr;
    const char *found =
        g_file_get_contents(path, &text, nullptr, nullptr) ? strstr(text, key) : nullptr;
    return found ? g_ascii_strtoll(found + strlen(key), nullptr, 10) : 0;
}

/* Free it with globfree(). */
static glob_t list(const char *folder, const char *pattern)
{
    g_autofree char *whole = g_build_filename(folder, pattern, nullptr);
    glob_t found = {};
    glob(whole, GLOB_NOSORT, nullptr, &found);
    return found;
}

static bool is_at(const char *node, const char *address)
{
    const unsigned location = (unsigned)read_number(node, "properties", "\nlocation_id ");
    g_autofree char *own =
        g_strdup_printf("%04x:%02x:%02x.%x", (unsigned)read_number(node, "properties", "\ndomain "),
                        location >> 8 & 0xff, location >> 3 & 0x1f, location & 7);
    return g_str_equal(own, address);
}

/* Under some kernels the partitions of a GPU share one address, and then ours cannot be told. */
static int64_t find_id(const char *kfd, const char *address)
{
    glob_t nodes = list(kfd, "topology/nodes/*");
    int64_t id = 0;
    for (size_t i = 0, matches = 0; i < nodes.gl_pathc; i++) {
        if (is_at(nodes.gl_pathv[i], address))
            id = matches++ ? 0 : read_number(nodes.gl_pathv[i], "gpu_id", "");
    }
    globfree(&nodes);
    return id;
}

struct sysfs_gpu *sysfs_gpu_open(const char *root, const char *address)
{
    struct sysfs_gpu *gpu = g_new(struct sysfs_gpu, 1);
    gpu->pci = g_build_filename(root, "bus/pci/devices", address, nullptr);
    gpu->kfd = g_build_filename(root, "class/kfd/kfd", nullptr);
    gpu->id = find_id(gpu->kfd, address);
    return gpu;
}

void sysfs_gpu_close(struct sysfs_gpu *gpu)
{
    g_free(gpu->pci);
    g_free(gpu->kfd);
    g_free(gpu);
}

int sysfs_power_limit_w(const struct sysfs_gpu *gpu)
{
    glob_t sensors = list(gpu->pci, "hwmon/hwmon*");
    const int64_t microwatts =
        sensors.gl_pathc ? read_number(sensors.gl_pathv[0], "power1_cap", "") : 0;
    globfree(&sensors);
    return (int)(microwatts / 1000000);
}

int sysfs_load_percent(const struct sysfs_gpu *gpu)
{
    return (int)read_number(gpu->pci, "gpu_busy_percent", "");
}

static bool has_queue(const char *process, int64_t id)
{
    glob_t queues = list(process, "queues/*");
    bool found = false;
    for (size_t i = 0; i < queues.gl_pathc && !found; i++)
        found = read_number(queues.gl_pathv[i], "gpuid", "") == id;
    globfree(&queues);
    return found;
}

int sysfs_count_processes(const struct sysfs_gpu *gpu)
{
    glob_t processes = list(gpu->kfd, "proc/*");
    int count = 0;
    for (size_t i = 0; gpu->id && i < processes.gl_pathc; i++)
        count += has_queue(processes.gl_pathv[i], gpu->id);
    globfree(&processes);
    return count;
}
