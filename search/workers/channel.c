#include "search/workers/channel.h"

#include <errno.h>
#include <sys/socket.h>

static bool send_all(int channel, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t sent = send(channel, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += MAX(sent, 0);
    }
    return true;
}

static bool receive_all(int channel, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t received = recv(channel, (char *)data + done, size - done, MSG_WAITALL);
        if (received == 0 || (received < 0 && errno != EINTR))
            return false;
        done += MAX(received, 0);
    }
    return true;
}

bool channel_send(int channel, const void *message, size_t size, GBytes *const *blobs, size_t count)
{
    bool sent = send_all(channel, message, size) && send_all(channel, &count, sizeof count);
    for (size_t i = 0; sent && i < count; i++) {
        size_t bytes = 0;
        const void *data = blobs[i] ? g_bytes_get_data(blobs[i], &bytes) : NULL;
        sent = send_all(channel, &bytes, sizeof bytes) && send_all(channel, data, bytes);
    }
    return sent;
}

GPtrArray *channel_receive(int channel, void *message, size_t size)
{
    size_t count = 0;
    if (!receive_all(channel, message, size) || !receive_all(channel, &count, sizeof count))
        return NULL;
    g_autoptr(GPtrArray) blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < count; i++) {
        size_t bytes = 0;
        if (!receive_all(channel, &bytes, sizeof bytes))
            return NULL;
        void *data = g_malloc(bytes);
        g_ptr_array_add(blobs, g_bytes_new_take(data, bytes));
        if (!receive_all(channel, data, bytes))
            return NULL;
    }
    return g_steal_pointer(&blobs);
}
