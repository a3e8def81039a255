/* tiletune devices: lists the GPUs and the simulated targets. */
#include "reports/json.h"
#include "reports/table.h"
#include "search/sim_device.h"
#include "search/workers/remote.h"
#include "src/commands.h"

static const struct usage usage = {
    .doc = "List the GPUs and the simulated targets that --device can name. Results are stored "
           "under a device's label.\v"
           "Examples:\n"
           "  tiletune devices\n"
           "  CUDA_VISIBLE_DEVICES=2,3 tiletune devices --json",
    .takes = TAKES_JSON,
};

static void print_json(const GArray *devices)
{
    struct json_list list = {.out = stdout};
    for (guint i = 0; i < devices->len; i++) {
        const struct device_info *info = &g_array_index(devices, struct device_info, i);
        g_autofree char *label = gpu_label(&info->gpu);
        json_t *row = json_pack(
            "{s:s, s:s, s:s, s:i, s:I, s:I}", "device", info->id, "label", label, "target",
            info->gpu.target, "multiprocessors", info->gpu.multiprocessors, "l2_bytes",
            (json_int_t)info->gpu.l2_bytes, "memory_bytes", (json_int_t)info->gpu.memory_bytes);
        json_object_set_new(row, "simulated", json_boolean(info->gpu.simulated));
        json_set_text(row, "name", info->name);
        json_set_text(row, "uuid", info->uuid);
        json_set_text(row, "driver", info->driver);
        json_list_add(&list, row);
    }
    json_list_end(&list);
}

static void print_table(const GArray *devices)
{
    enum { DEVICE, NAME, LABEL, DRIVER };
    static const struct column columns[] = {
        [DEVICE] = {"device", ALIGN_LEFT},
        [NAME] = {"name", ALIGN_LEFT},
        [LABEL] = {"label", ALIGN_LEFT},
        [DRIVER] = {"driver", ALIGN_LEFT},
    };
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < devices->len; i++) {
        const struct device_info *info = &g_array_index(devices, struct device_info, i);
        g_autofree char *label = gpu_label(&info->gpu);
        table_add_row(table);
        table_set(table, DEVICE, "%s", info->id);
        table_set(table, NAME, "%s", info->name);
        table_set(table, LABEL, "%s", label);
        table_set(table, DRIVER, "%s", info->driver);
    }
    table_print(table, stdout);
    table_free(table);
}

bool cmd_devices(struct invocation *call, struct tt_error *error)
{
    if (!invocation_parse(call, &usage, nullptr, error))
        return false;
    struct tt_error absence = {};
    g_autoptr(GArray) devices = remote_list_devices(&absence);
    if (!devices) {
        fprintf(stderr, "%s\n", absence.message);
        devices = g_array_new(FALSE, FALSE, sizeof(struct device_info));
    }
    sim_device_list(devices);
    (call->json ? print_json : print_table)(devices);
    return true;
}
