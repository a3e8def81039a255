/* One of several machines' part of a workload. */
#pragma once

#include "src/workload.h"

struct shard {
    int index, count; /* a count of 0 stands for the whole workload */
};

/* Reads "I/N". Fails with TT_BAD_INPUT. */
bool shard_parse(const char *text, struct shard *shard, struct tt_error *error);

/*
 * Removes the other shards' problems, and says so on standard error. False if none is left.
 *
 * Problems with the same N, K and types share their binaries, so such a family stays together.
 * Families are dealt out largest first, each to the shard that has the fewest problems. The result
 * depends only on which problems there are, not on their order or weights.
 */
bool shard_select(struct shard shard, struct workload *workload);
