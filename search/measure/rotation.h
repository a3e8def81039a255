/* The operands that timed launches rotate over, so that none finds its data in a cache. */
#pragma once

#include "search/measure/rig.h"

/* Start from {}. The memory is kept from one problem to the next. */
struct rotation {
    uint64_t workspace_bytes; /* for our kernels, in each set */
    struct buffer inputs, outputs, workspaces;
    bool filled; /* `inputs` holds random values of this type: */
    enum tt_dtype dtype;
    int sets;
};

/* Makes sets of the rig's operands: 2 GB in all, or one set, or as many as fit. */
bool rotation_prepare(struct rotation *rotation, const struct rig *rig, uint64_t workspace_bytes,
                      struct tt_error *error);

/* Whether a set has left L2 when its turn comes again. Padding takes memory, but evicts nothing. */
bool rotation_outlasts_cache(const struct rotation *rotation, const struct rig *rig);

/* Launches on set number `turn`, modulo the number of sets. */
void rotation_launch(const struct rotation *rotation, const struct rig *rig,
                     const struct runner *runner, int turn);

/* Reads enough other data to leave nothing of the sets in L2. */
void rotation_flush_cache(const struct rotation *rotation, const struct rig *rig);

void rotation_release(struct rotation *rotation, struct device *device);
