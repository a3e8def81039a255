/*
 * Messages between tiletune and its workers, over a socket. Both ends run the same executable, so
 * a message is a struct as it lies in memory, followed by any number of blobs.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Both return false once the other end is gone. A NULL blob arrives as an empty one. */
bool channel_send(int channel, const void *message, size_t size, GBytes *const *blobs,
                  size_t count);

/* Returns the blobs, a GPtrArray of GBytes that the caller owns, or NULL. */
GPtrArray *channel_receive(int channel, void *message, size_t size);
