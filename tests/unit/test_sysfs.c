/* Reading an AMD GPU's state from a made-up sysfs. */
#include "search/hip/sysfs.h"
#include "tests/unit/support_db.h"

#define KFD "class/kfd/kfd/"
#define NODE(domain, location) "simd_count 1216\nlocation_id " #location "\ndomain " #domain "\n"

/*
 * Two partitions at 0001:c1:00, a GPU in another domain, and two partitions that share an address.
 */
static const char *const files[][2] = {
    {"bus/pci/devices/0001:c1:00.0/gpu_busy_percent", "37\n"},
    {"bus/pci/devices/0001:c1:00.0/hwmon/hwmon4/power1_cap", "750000000\n"},
    {KFD "topology/nodes/1/properties", NODE(0, 49408)},
    {KFD "topology/nodes/1/gpu_id", "100\n"},
    {KFD "topology/nodes/2/properties", NODE(1, 49408)},
    {KFD "topology/nodes/2/gpu_id", "200\n"},
    {KFD "topology/nodes/3/properties", NODE(1, 49409)},
    {KFD "topology/nodes/3/gpu_id", "300\n"},
    {KFD "topology/nodes/4/properties", NODE(0, 1280)},
    {KFD "topology/nodes/4/gpu_id", "400\n"},
    {KFD "topology/nodes/5/properties", NODE(0, 268436736)},
    {KFD "topology/nodes/5/gpu_id", "500\n"},
    {KFD "proc/71/queues/0/gpuid", "200\n"},
    {KFD "proc/71/queues/1/gpuid", "200\n"},
    {KFD "proc/72/queues/0/gpuid", "300\n"},
    {KFD "proc/72/queues/1/gpuid", "200\n"},
    {KFD "proc/73/queues/0/gpuid", "400\n"},
    {KFD "proc/73/queues/1/gpuid", "500\n"},
    {KFD "proc/74/vram_200", "0\n"},
};

static void expect(const char *root, const char *address, int processes, int load, int watts)
{
    struct sysfs_gpu *gpu = sysfs_gpu_open(root, address);
    assert_int_equal(sysfs_count_processes(gpu), processes);
    assert_int_equal(sysfs_load_percent(gpu), load);
    assert_int_equal(sysfs_power_limit_w(gpu), watts);
    sysfs_gpu_close(gpu);
}

static void test_each_gpu_has_its_own_state(void **state)
{
    const char *root = ((struct scratch *)*state)->folder;
    expect(root, "0001:c1:00.0", 0, 0, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(root, files[i][0], nullptr);
        g_autofree char *folder = g_path_get_dirname(path);
        assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
        assert_true(g_file_set_contents(path, files[i][1], -1, nullptr));
    }
    expect(root, "0001:c1:00.0", 2, 37, 750);
    expect(root, "0001:c1:00.1", 1, 0, 0);
    expect(root, "0000:c1:00.0", 0, 0, 0);
    expect(root, "0000:05:00.0", 0, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(test_each_gpu_has_its_own_state)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
