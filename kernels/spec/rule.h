/* The rules that a config can break, and how a broken one is reported. */
#pragma once

/* X(ID, name, where the rule comes from) */
#define RULES(X)                                                                            \
    X(INSTRUCTION, "instruction", "the matrix instructions' types")                         \
    X(INSTR_SHAPE, "instr-shape", "the matrix instructions' shapes")                        \
    X(WARPGROUP, "warpgroup", "PTX ISA, warpgroups")                                        \
    X(THREADS, "threads", "CUDA and HIP limits")                                            \
    X(BLOCK_TILING, "block-tiling", "Gluon warps_per_cta and tiles_per_warp")               \
    X(SWIZZLE_MODE, "swizzle-mode", "Mosaic GPU SwizzlingMode")                             \
    X(OPERAND_TILING, "operand-tiling", "Mosaic GPU wgmma operand tiling")                  \
    X(CLUSTER_SIZE, "cluster-size", "CUDA and HIP limits")                                  \
    X(MULTICAST_SLICE, "multicast-slice", "Mosaic GPU collective loads")                    \
    X(REGISTERS, "registers", "the target's register file")                                 \
    X(SHARED_MEMORY, "shared-memory", "CUDA and HIP limits")                                \
    X(PIPELINE, "pipeline", "tiletune's main loop")                                         \
    X(LOADER, "loader", "tiletune's loaders")                                               \
    X(SPLIT_K, "split-k", "tiletune's reduction")                                           \
    X(STORE, "store", "tiletune's epilogue")                                                \
    X(INDEX_RANGE, "index-range", "32-bit TMA coordinates and grid dimensions")             \
    X(INVARIANCE, "batch-invariance", "tiletune's fixed order of summation")                \
    X(CONSUMER, "consumer", "the program that tune --for names")                            \
    X(AVAILABILITY, "availability", "the PTX ISA's target notes and Gluon's layouts")       \
    X(POWER_OF_TWO, "power-of-two", "Triton's linear layouts")                              \
    X(OPERAND_MAJOR, "operand-major", "NVVM mma, wmma and wgmma transposes")                \
    X(MODIFIER, "modifier", "NVVM mma, wmma and wgmma modifiers")                           \
    X(CTA_GROUP, "cta-group", "PTX ISA, tcgen05.mma")                                       \
    X(LAYOUT_VERSION, "layout-version", "Gluon AMDMFMALayout and AMDWMMALayout")            \
    X(BITWIDTH, "bitwidth", "Gluon element_bitwidth")                                       \
    X(MFMA_TRANSPOSED, "mfma-transposed", "Gluon AMDMFMALayout")                            \
    X(TILE_BASES, "tile-bases", "Gluon AMDWMMALayout")                                      \
    X(CGA_LAYOUT, "cga-layout", "Gluon cga_layout")                                         \
    X(K_WIDTH, "k-width", "Gluon DotOperandLayout")                                         \
    X(SCANLINE, "scanline", "Triton scanline layouts (Gluon BlockedLayout)")                \
    X(SHARED_LAYOUT, "shared-layout", "Triton shared layouts (Gluon SwizzledSharedLayout)") \
    X(TILE_TRANSFORM, "tile-transform", "Mosaic GPU TileTransform")                         \
    X(TRANSPOSE_TRANSFORM, "transpose-transform", "Mosaic GPU TransposeTransform")          \
    X(MATRIX_COPY, "matrix-copy", "NVVM ldmatrix and stmatrix")                             \
    X(MAT_SHAPE, "mat-shape", "Triton's ldmatrix shapes")                                   \
    X(ASYNC_COPY, "async-copy", "NVVM cp.async; LLVM's loads to LDS")                       \
    X(TMA, "tma", "NVVM cp.async.bulk.tensor; CUDA tensor maps")                            \
    X(SETMAXNREG, "setmaxnreg", "NVVM setmaxnreg")                                          \
    X(TENSOR_MEMORY, "tensor-memory", "PTX ISA, tcgen05.alloc")                             \
    X(TMEM_COPY, "tmem-copy", "NVVM tcgen05.cp")                                            \
    X(TMEM_ACCESS, "tmem-access", "NVVM tcgen05.ld and tcgen05.st")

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
    int passed;   /* from plan_make(): how many of its steps came before the failure */
    enum rule rule;
    char message[320];
};

/* Records the broken rule and returns false: `return reject(why, ...)`. */
[[gnu::format(printf, 3, 4)]]
bool reject(struct rejection *why, enum rule rule, const char *format, ...);
