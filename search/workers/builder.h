/*
 * Builds binaries in compiler workers, on all cores. Code that was assembled before, for any
 * problem, is not assembled again.
 */
#pragma once

#include "kernels/config.h"
#include "kernels/spec/target.h"

struct builder;
struct build;

enum { BUILDER_MAX_JOBS = 256 };

/* Runs `jobs` builds at a time; for 0, one on each core that the process may use. */
struct builder *builder_new(int jobs);

/* Every build must have been waited for. */
void builder_free(struct builder *builder);

int builder_jobs(const struct builder *builder);

/* The time that all builds so far have taken, added up. */
double builder_seconds(struct builder *builder);

enum build_goal {
    BUILD_BINARY,
    BUILD_BINARY_OR_ASSEMBLY, /* stops at the assembly if there is no assembler */
    BUILD_IR,                 /* for the simulator */
};

/* Queues a build of the config, or of the problem's check kernels for null. From any thread. */
struct build *builder_start(struct builder *builder, const struct target *target,
                            const struct tt_problem *problem, const struct config *config,
                            enum build_goal goal);

/* Frees the build and returns its binary. Fails with TT_KERNEL if the kernel is to blame. */
GBytes *builder_wait(struct build *build, struct tt_error *error);
