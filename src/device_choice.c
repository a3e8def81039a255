#include "src/device_choice.h"

#include "search/gpu/maker.h"
#include "search/workers/remote.h"

#include <string.h>

/*
 * The label of the GPU that `name` ("cuda:0"; null for the default) denotes on this machine, or
 * null if there is none. The caller frees it.
 */
static char *attached_label(const char *name)
{
    g_autoptr(GArray) devices = remote_list_devices(nullptr);
    for (guint i = 0; devices && i < devices->len; i++) {
        const struct device_info *info = &g_array_index(devices, struct device_info, i);
        if (!name || strcmp(name, info->id) == 0)
            return gpu_label(&info->gpu);
    }
    return nullptr;
}

enum fit { FIT_NONE, FIT_PARTLY, FIT_EXACTLY };

static enum fit device_fit(const struct db_device *device, const char *name)
{
    g_autofree char *label = gpu_label(&device->gpu);
    if (name && g_ascii_strcasecmp(name, label) == 0)
        return FIT_EXACTLY;
    if (device->gpu.simulated)
        return FIT_NONE; /* estimates are shown only to those who ask for them */
    if (!name || g_ascii_strcasecmp(name, device->latest.gpu_name) == 0)
        return FIT_EXACTLY;
    const bool fits = g_ascii_strcasecmp(name, device->gpu.target) == 0 ||
                      strcasestr(device->latest.gpu_name, name);
    return fits ? FIT_PARTLY : FIT_NONE;
}

/* Counts the devices that fit best, and sets `chosen` to one of them. */
static int count_best_fits(const GArray *devices, const char *name, struct db_device *chosen)
{
    enum fit best = FIT_PARTLY;
    int count = 0;
    for (guint i = 0; i < devices->len; i++) {
        const struct db_device *device = &g_array_index(devices, struct db_device, i);
        const enum fit fit = device_fit(device, name);
        if (fit < best)
            continue;
        count = fit > best ? 1 : count + 1;
        best = fit;
        *chosen = *device;
    }
    return count;
}

static bool fail_choice(const GArray *devices, const char *name, int fits, struct tt_error *error)
{
    if (devices->len == 0)
        return tt_fail(error, TT_NEGATIVE, "the database has no results; run 'tiletune tune'");
    g_autoptr(GString) list = g_string_new("choose with --device:");
    for (guint i = 0; i < devices->len; i++) {
        const struct db_device *device = &g_array_index(devices, struct db_device, i);
        g_autofree char *label = gpu_label(&device->gpu);
        g_string_append_printf(list, "%s %s (%s)", i ? "," : "", label, device->latest.gpu_name);
    }
    const enum tt_status status = fits ? TT_BAD_INPUT : TT_NEGATIVE;
    const char *amount = fits ? "several GPUs" : "no GPU";
    if (!name)
        return tt_fail(error, status, "the database has results of %s; %s", amount, list->str);
    return tt_fail(error, status, "'%s' matches %s in the database; %s", name, amount, list->str);
}

bool device_choose(struct db *db, const char *name, struct db_device *device,
                   struct tt_error *error)
{
    g_autoptr(GArray) devices = db_devices(db, error);
    if (!devices)
        return false;
    const int fits = count_best_fits(devices, name, device);
    if (fits == 1)
        return true;

    /* Starting a driver takes far longer than a query, so the machine is asked last. */
    const bool means_attached = name ? maker_of(name) != nullptr : fits > 1;
    g_autofree char *attached = means_attached ? attached_label(name) : nullptr;
    if (attached && count_best_fits(devices, attached, device) == 1)
        return true;
    return fail_choice(devices, name, fits, error);
}
