#include "search/device.h"

#include "search/gpu/gpu_device.h"
#include "search/sim_device.h"

#include <string.h>

static const struct maker *const makers[] = {&cuda_maker, &hip_maker};

const struct maker *maker_of(const char *device_id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        if (g_str_has_prefix(device_id, makers[i]->prefix))
            return makers[i];
    }
    return nullptr;
}

/* Adds to the message of `all` why one maker's driver is of no use. */
static void note_absence(struct tt_error *all, const struct tt_error *one)
{
    const struct tt_error before = *all;
    if (before.status == TT_OK)
        tt_fail(all, TT_ENVIRONMENT, "no GPU: %s", one->message);
    else
        tt_fail(all, TT_ENVIRONMENT, "%s; %s", before.message, one->message);
}

/* Opens the GPU of the first of these makers that has any. */
static struct device *open_first(const struct maker *const *choices, size_t count, int ordinal,
                                 struct tt_error *error)
{
    struct tt_error absences = {};
    for (size_t i = 0; i < count; i++) {
        struct tt_error failure = {};
        struct device *device = gpu_device_open(choices[i], ordinal, &failure);
        *error = failure;
        if (failure.status != TT_NEGATIVE)
            return device;
        note_absence(&absences, &failure);
    }
    *error = absences;
    return nullptr;
}

struct device *device_open(const char *id, struct tt_error *error)
{
    if (!id) {
        struct device *device = open_first(makers, G_N_ELEMENTS(makers), GPU_DEFAULT, error);
        if (!device)
            g_strlcat(error->message, "; --device sim:sm_90 simulates one", sizeof error->message);
        return device;
    }
    if (g_str_has_prefix(id, SIM_DEVICE_PREFIX))
        return sim_device_open(id + strlen(SIM_DEVICE_PREFIX), error);
    const struct maker *maker = maker_of(id);
    guint64 ordinal = 0;
    if (maker &&
        g_ascii_string_to_unsigned(id + strlen(maker->prefix), 10, 0, INT32_MAX, &ordinal, nullptr))
        return open_first(&maker, 1, (int)ordinal, error);
    tt_fail(error, TT_BAD_INPUT,
            "--device %s: give a device that 'tiletune devices' lists, such as cuda:0 or hip:0",
            id);
    return nullptr;
}

bool device_list(GArray *infos, struct tt_error *error)
{
    struct tt_error absences = {};
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        struct tt_error failure = {};
        if (gpu_device_list(makers[i], infos, &failure))
            continue;
        if (failure.status != TT_NEGATIVE)
            return tt_fail(error, failure.status, "%s", failure.message);
        note_absence(&absences, &failure);
    }
    return infos->len || tt_fail(error, TT_ENVIRONMENT, "%s", absences.message);
}

bool device_finish(struct device *device, struct tt_error *error)
{
    device->ops->wait(device);
    if (device->failure.status == TT_OK)
        return true;
    *error = device->failure;
    return false;
}

bool buffer_reserve(struct device *device, struct buffer *buffer, uint64_t bytes,
                    struct tt_error *error)
{
    if (buffer->bytes >= bytes)
        return true;
    buffer_release(device, buffer);
    const bool allowed =
        !device->most_bytes || device->reserved_bytes + bytes <= device->most_bytes;
    buffer->address = allowed ? device->ops->allocate(device, bytes) : 0;
    if (!buffer->address) {
        g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
        return device_finish(device, error) &&
               tt_fail(error, TT_NO_MEMORY, "%s no room for another %s",
                       allowed ? "the GPU has" : "--memory leaves", size);
    }
    buffer->bytes = bytes;
    device->reserved_bytes += bytes;
    return true;
}

void buffer_release(struct device *device, struct buffer *buffer)
{
    if (buffer->address)
        device->ops->release(device, buffer->address);
    device->reserved_bytes -= buffer->bytes;
    *buffer = (struct buffer){};
}
