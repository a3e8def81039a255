#include "search/workers/channel.h"

#include "search/halt.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

/* After a call that moved nothing: whether to try again. */
static bool await(struct channel channel, short events)
{
    return errno == EAGAIN && halt_await(channel.socket, events, channel.deadline);
}

static bool send_all(struct channel channel, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t sent = send(channel.socket, (const char *)data + done, size - done,
                                  MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && !await(channel, POLLOUT))
            return false;
        done += MAX(sent, 0);
    }
    return true;
}

static bool receive_all(struct channel channel, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t received =
            recv(channel.socket, (char *)data + done, size - done, MSG_DONTWAIT);
        if (received == 0 || (received < 0 && !await(channel, POLLIN)))
            return false;
        done += MAX(received, 0);
    }
    return true;
}

bool channel_send(struct channel channel, const void *message, size_t size, GBytes *const *blobs,
                  size_t count)
{
    bool sent = send_all(channel, message, size) && send_all(channel, &count, sizeof count);
    for (size_t i = 0; sent && i < count; i++) {
        size_t bytes = 0;
        const void *data = blobs[i] ? g_bytes_get_data(blobs[i], &bytes) : nullptr;
        sent = send_all(channel, &bytes, sizeof bytes) && send_all(channel, data, bytes);
    }
    return sent;
}

GPtrArray *channel_receive(struct channel channel, void *message, size_t size)
{
    size_t count = 0;
    if (!receive_all(channel, message, size) || !receive_all(channel, &count, sizeof count))
        return nullptr;
    g_autoptr(GPtrArray) blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < count; i++) {
        size_t bytes = 0;
        if (!receive_all(channel, &bytes, sizeof bytes))
            return nullptr;
        void *data = g_malloc(bytes);
        g_ptr_array_add(blobs, g_bytes_new_take(data, bytes));
        if (!receive_all(channel, data, bytes))
            return nullptr;
    }
    return g_steal_pointer(&blobs);
}
