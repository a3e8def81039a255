/* How every output spells JSON. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

/* Appends the value on one line, and takes over the reference to it. */
void json_append_text(GString *text, json_t *value);

/* Prints an array with one element a line, as the elements come. Start from {.out = ...}. */
struct json_list {
    FILE *out;
    size_t count;
};

/* Takes over the reference to `element`. */
void json_list_add(struct json_list *list, json_t *element);
void json_list_end(const struct json_list *list);

/* Sets a member to the text, in which bytes that are not UTF-8 are replaced, unless it is empty. */
void json_set_text(json_t *object, const char *key, const char *text);
