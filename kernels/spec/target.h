/* GPU architectures, as table rows. */
#pragma once

#include "kernels/runtime/error.h"
#include "kernels/spec/gpu.h"

struct target {
    const char *name;                    /* "sm_90" */
    const char *triple, *cpu, *features; /* for LLVM; the assembler takes `cpu` too */
    int shared_bytes;                    /* the most that one CTA may use */
    int shared_bytes_reserved;           /* what each resident CTA takes besides */
    int registers;                       /* 32-bit registers of a multiprocessor */
    int max_threads;                     /* of a CTA */
    int max_cluster;                     /* CTAs in a cluster that every such GPU can run */
    struct gpu typical;                  /* stands in for a device where none is attached */
};

/* Fails with TT_BAD_INPUT, naming the known targets. */
const struct target *target_find(const char *name, struct tt_error *error);
