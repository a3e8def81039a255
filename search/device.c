#include "search/device.h"

#include "search/cuda/cuda_device.h"
#include "search/sim_device.h"

#include <string.h>

struct device *device_open(const char *id, struct tt_error *error)
{
    static const char cuda[] = "cuda:";
    if (id && g_str_has_prefix(id, SIM_DEVICE_PREFIX))
        return sim_device_open(id + strlen(SIM_DEVICE_PREFIX), error);
    guint64 ordinal = 0;
    if (id && !(g_str_has_prefix(id, cuda) &&
                g_ascii_string_to_unsigned(id + strlen(cuda), 10, 0, INT32_MAX, &ordinal, NULL))) {
        tt_fail(error, TT_BAD_INPUT,
                "--device %s: give a device that 'tiletune devices' lists, such as cuda:0", id);
        return NULL;
    }
    struct device *device = cuda_device_open((int)ordinal, error);
    if (!device && !id)
        g_strlcat(error->message, "; --device sim:sm_90 simulates one", sizeof error->message);
    return device;
}

bool device_list(GArray *infos, struct tt_error *error)
{
    return cuda_device_list(infos, error);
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
    *buffer = (struct buffer){0};
}
