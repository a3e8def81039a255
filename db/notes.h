/*
 * What a replica remembers between commands. A note is a value in the tree of notes, under a word.
 * Most are lists of file names, each of which is followed by a newline.
 */
#pragma once

#include "db/store.h"

/* A copy of the note, which is empty if there is none; null on failure. */
GByteArray *note_read(struct store *store, const char *name, struct tt_error *error);

/* An empty value deletes the note. */
void note_put(struct txn *txn, const char *name, const GByteArray *value);

/* No name may be part of another, since this looks for it anywhere in the list. */
bool names_have(const GByteArray *names, struct span name);

void names_add(GByteArray *names, struct span name);

/* Adds those of the list `more` that are not in `except`, which may be `names` itself. */
void names_add_all(GByteArray *names, struct span more, const GByteArray *except);
