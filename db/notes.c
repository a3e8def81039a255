#include "db/notes.h"

GByteArray *note_read(struct store *store, const char *name, struct tt_error *error)
{
    g_autoptr(GByteArray) copy = g_byte_array_new();
    struct txn txn = store_begin_read(store);
    struct span value;
    if (txn_get(&txn, TREE_NOTES, span_of_text(name), &value))
        span_append(copy, value);
    return store_end_read(&txn, error) ? g_steal_pointer(&copy) : nullptr;
}

void note_put(struct txn *txn, const char *name, const GByteArray *value)
{
    if (value->len)
        txn_put(txn, TREE_NOTES, span_of_text(name), span_of(value));
    else
        txn_delete(txn, TREE_NOTES, span_of_text(name));
}

bool names_have(const GByteArray *names, struct span name)
{
    return names->len && memmem(names->data, names->len, name.data, name.size);
}

void names_add(GByteArray *names, struct span name)
{
    span_append(span_append(names, name), span_of_text("\n"));
}

void names_add_all(GByteArray *names, struct span more, const GByteArray *except)
{
    for (const uint8_t *end; more.size && (end = memchr(more.data, '\n', more.size));) {
        const struct span name = {more.data, (size_t)(end - more.data)};
        if (!names_have(except, name))
            names_add(names, name);
        span_take(&more, name.size + 1);
    }
}
