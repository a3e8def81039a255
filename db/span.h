/* Borrowed bytes. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

struct span {
    const uint8_t *data;
    size_t size;
};

static inline struct span span_of(const GByteArray *bytes)
{
    return (struct span){bytes->data, bytes->len};
}

static inline struct span span_of_text(const char *text)
{
    return (struct span){(const uint8_t *)text, strlen(text)};
}

static inline bool span_starts_with(struct span span, struct span prefix)
{
    return span.size >= prefix.size &&
           (prefix.size == 0 || memcmp(span.data, prefix.data, prefix.size) == 0);
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && span_starts_with(a, b);
}

/* Returns `bytes`. */
static inline GByteArray *span_append(GByteArray *bytes, struct span span)
{
    return span.size ? g_byte_array_append(bytes, span.data, (guint)span.size) : bytes;
}

/* Removes `count` bytes from the front and returns them; null if there are fewer. */
static inline const uint8_t *span_take(struct span *span, size_t count)
{
    if (span->size < count)
        return nullptr;
    const uint8_t *front = span->data;
    *span = (struct span){front + count, span->size - count};
    return front;
}
