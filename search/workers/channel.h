/*
 * Messages between tiletune and its workers, over a socket. Both ends run the same executable, so
 * a message is a struct as it lies in memory, followed by any number of blobs.
 */
#pragma once

#include <glib.h>

struct channel {
    int socket;
    double deadline; /* see halt.h */
};

/* Both fail once the other end is gone, at the deadline, and on a halt. */

/* A null blob arrives as an empty one. */
bool channel_send(struct channel channel, const void *message, size_t size, GBytes *const *blobs,
                  size_t count);

/* Returns the blobs, a GPtrArray of GBytes that the caller owns, or null. */
GPtrArray *channel_receive(struct channel channel, void *message, size_t size);
