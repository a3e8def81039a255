/*
 * The outline of most exports: a few members, and then one long array or object with an item on
 * each line. Two files can then be compared with diff, and a large one is never a tree in memory.
 */
#pragma once

#include "reports/json.h"

struct listing {
    GString *out;
    const char *indent, *ending;
    size_t count;
};

/* All functions take over the references that they are given. */

/* An object with the members of `head`, and then an array of that name. */
struct listing listing_begin(GString *out, json_t *head, const char *name);
void listing_add(struct listing *listing, json_t *element);

/* An object that has only the members that are added. */
struct listing listing_begin_object(GString *out);
void listing_set(struct listing *listing, const char *key, json_t *value);

void listing_end(const struct listing *listing);
