/*
 * The trees, in the records of encoding.h. IDENTITY PROBLEM is "the problem's key".
 *
 *     tree      key                                      value
 *     devices   IDENTITY                                 DEVICE
 *     runs      RUN_ID                                   RUN
 *     shares    IDENTITY PROBLEM RUN_ID                  SHARE [CONFIG WINNER]
 *     trials    digest(IDENTITY PROBLEM) CONFIG RUN_ID   TRIAL
 *     binaries  digest(binary)                           the binary
 *
 * Their keys depend on nothing but content, so they are the same in every database. The other trees
 * never leave their store. The first two of them are indexes, which follow from the above.
 *
 *     problems  IDENTITY PROBLEM                         TOTALS
 *     winners   IDENTITY PROBLEM                         CONFIG WINNER
 *     changes   IDENTITY PROBLEM                         CHANGE
 *     notes     a word                                   see replica.c
 *
 * Records that a later version wrote, and this one does not understand, are passed over when
 * reading, and carried along when merging.
 */
#pragma once

#include "db/encoding.h"
#include "db/store.h"

/* The caller frees each key. */
GByteArray *key_of_device(const struct gpu *gpu);
GByteArray *key_of_problem(const struct db_key *key);
GByteArray *key_of_run(uint64_t id);
GByteArray *key_of_binary(struct digest digest);
GByteArray *key_of_trials(struct span problem); /* what all their keys begin with */

/* The getters fill in a zeroed object, and are false if they find none. */
bool tree_get(struct txn *txn, enum tree tree, struct span key, enum record record, void *object);
void tree_put(struct txn *txn, enum tree tree, struct span key, enum record record,
              const void *object);
bool tree_get_run(struct txn *txn, uint64_t id, struct stored_run *stored);

/* A run that another record names, and that must therefore exist. */
struct stored_run tree_named_run(struct txn *txn, uint64_t id);

/* stored_run_compare() for the ids of named runs. */
int tree_compare_runs(struct txn *txn, uint64_t a, uint64_t b);

/* Stores a DEVICE record, unless a later run has described that device. */
void tree_update_device(struct txn *txn, struct span identity, struct span device);

/* How many distinct configs were tried. Set it after the winner, of which the record tells too. */
int tree_config_count(struct txn *txn, struct span problem);
void tree_set_totals(struct txn *txn, struct span problem, int configs);

/* Notes that this transaction gave the problem something that no snapshot has yet. */
void tree_note_change(struct txn *txn, struct span problem);
