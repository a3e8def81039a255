/*
 * Builds binaries on all cores: compiler workers make the code, and the device's worker assembles
 * it. Code that was assembled before, for any problem, is not assembled again.
 */
#pragma once

#include "search/workers/remote.h"

struct builder;
struct build;

/* Runs `jobs` builds at a time; `remote` has as many assemblers, and outlives the builder. */
struct builder *builder_new(struct remote *remote, int jobs);

/* Every build must have been waited for. */
void builder_free(struct builder *builder);

/* Queues a build of the config, or of the problem's check kernels for NULL. From any thread. */
struct build *builder_start(struct builder *builder, const struct tt_problem *problem,
                            const struct config *config);

/* Frees the build and returns its binary. Fails with TT_KERNEL if the kernel is to blame. */
GBytes *builder_wait(struct build *build, struct tt_error *error);
