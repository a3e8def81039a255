/* How every output spells JSON. */
#pragma once

#include "db/records.h"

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

/* Prints a whole list of one element, and takes over the reference to it. */
void json_list_print_one(json_t *element, FILE *out);

/* Sets a member to the text, in which bytes that are not UTF-8 are replaced, unless it is empty. */
void json_set_text(json_t *object, const char *key, const char *text);

/* An array of the numbers. The caller owns the reference. */
json_t *json_integers(const int *numbers, int count);

/* How exports and the report describe the GPU. The caller owns the reference. */
json_t *device_to_json(const struct db_device *device);

/* "2026-01-31T12:00:00Z", or null if the run's date is out of range. The caller frees it. */
char *run_date_text(const struct run *run);
