/* What Linux's amdgpu driver tells about a GPU in sysfs, which is also where rocm-smi looks. */
#pragma once

struct sysfs_gpu;

/* `root` is "/sys", and `address` like "0000:c1:00.0". What is not there reads as 0. */
struct sysfs_gpu *sysfs_gpu_open(const char *root, const char *address);
void sysfs_gpu_close(struct sysfs_gpu *gpu);

int sysfs_power_limit_w(const struct sysfs_gpu *gpu);
int sysfs_load_percent(const struct sysfs_gpu *gpu);

/* Those that have a compute queue on this GPU, or on this partition of one. */
int sysfs_count_processes(const struct sysfs_gpu *gpu);
