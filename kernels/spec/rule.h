/* The rules that a config can break, and how a broken one is reported. */
#pragma once

#include <stdbool.h>

/* X(ID, name, where the rule comes from) */
#define RULES(X)                                                              \
    X(INSTRUCTION, "instruction", "NVVM wgmma.mma_async types")               \
    X(INSTR_SHAPE, "instr-shape", "NVVM wgmma.mma_async shapes")              \
    X(WARPGROUP, "warpgroup", "PTX ISA, warpgroups")                          \
    X(THREADS, "threads", "CUDA limits")                                      \
    X(BLOCK_TILING, "block-tiling", "Gluon warps_per_cta and tiles_per_warp") \
    X(SWIZZLE_MODE, "swizzle-mode", "Mosaic GPU SwizzlingMode")               \
    X(OPERAND_TILING, "operand-tiling", "Mosaic GPU wgmma operand tiling")    \
    X(CLUSTER_SIZE, "cluster-size", "CUDA limits")                            \
    X(MULTICAST_SLICE, "multicast-slice", "Mosaic GPU collective loads")      \
    X(REGISTERS, "registers", "CUDA limits and NVVM setmaxnreg")              \
    X(SHARED_MEMORY, "shared-memory", "CUDA limits")                          \
    X(PIPELINE, "pipeline", "tiletune's main loop")                           \
    X(SPLIT_K, "split-k", "tiletune's reduction")                             \
    X(STORE, "store", "tiletune's epilogue")                                  \
    X(INDEX_RANGE, "index-range", "32-bit TMA coordinates and grid dimensions")

enum rule {
#define X(id, name, source) RULE_##id,
    RULES(X)
#undef X
        RULE_COUNT
};

const char *rule_name(enum rule rule);
const char *rule_source(enum rule rule);

struct rejection {
    bool explain; /* set by the caller; enumeration leaves it off, as messages cost time */
    enum rule rule;
    char message[320];
};

/* Records the broken rule and returns false: `return reject(why, ...)`. */
bool reject(struct rejection *why, enum rule rule, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
