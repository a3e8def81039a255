/*
 * What to try next for one problem. It needs no GPU: the caller measures, and reports back.
 *
 * Candidates are the cost model's favourites and the neighbours of the best so far. Each batch
 * takes those that may plausibly be fastest, given all measurements (see surrogate.h).
 */
#pragma once

#include "db/records.h"
#include "search/space.h"

struct strategy;

/* Small batches steer best; this is the least that is worth a heat. */
enum { STRATEGY_BATCH = 8 };

/* `most` limits the configs tried in all, or is 0. `space` is borrowed. Fails as space_rank(). */
struct strategy *strategy_new(const struct space *space, enum effort effort, int most,
                              struct tt_error *error);
void strategy_free(struct strategy *strategy);

/* Reports a time, or 0 for a failure; a later report replaces it. Configs outside the space are
 * ignored. */
void strategy_observe(struct strategy *strategy, const struct config *config, double us);

/* The configs that were proposed or observed. */
int strategy_tried(const struct strategy *strategy);

/* The time that was last reported for a config, or 0. */
double strategy_time(const struct strategy *strategy, const struct config *config);

/* How many configs had been tried once this one was, or 0. */
int strategy_place(const struct strategy *strategy, const struct config *config);

/* Puts a config at the head of the queue, unless it has been tried or lies outside the space. */
void strategy_suggest(struct strategy *strategy, const struct config *config);

/* Up to `most` configs that were not proposed or observed before; none when the search is over. */
int strategy_propose(struct strategy *strategy, struct config *batch, int most);

/* The fastest so far, best first, with their times as reported: a GArray of struct ranked. */
GArray *strategy_leaders(const struct strategy *strategy);

/* Those that could win a final, at most 11 and the fastest first: a GArray of struct ranked. */
GArray *strategy_finalists(const struct strategy *strategy);
