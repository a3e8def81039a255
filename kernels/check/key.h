/*
 * The keys of `check` and `layout`: a config's knobs, and the traits below, which describe a layout
 * or one operation but choose no kernel.
 */
#pragma once

#include "kernels/config.h"

#define FAMILY_BIT(family) (1U << (family))
#define FAMILIES_ALL (FAMILY_BIT(FAMILY_COUNT) - 1)

/*
 * X(ID, key, form of the value, where it applies, help)
 *
 * key.c defines the forms and the scopes.
 */
#define TRAITS(X)                                                                                 \
    X(DTYPE, dtype, TYPES(2), ANYWHERE, "types of A and B")                                       \
    X(ACC, acc, TYPES(1), ANYWHERE, "type of the accumulator")                                    \
    X(LAYOUT, layout, WORD("nn", "nt", "tn", "tt"), ANYWHERE, "how A and B are stored")           \
    X(OPERAND, operand, WORD("a", "b", "c"), ANYWHERE, "the matrix that layouts describe")        \
    X(VERSION, version, NUMBERS(1), AMD_MATRIX, "version of the MFMA or WMMA layout")             \
    X(ELEMENT_BITWIDTH, element_bitwidth, NUMBERS(1), IN(MFMA, ISA_AMD), "bits of a sum")         \
    X(INPUT_BITWIDTH, input_bitwidth, NUMBERS(1), ANYWHERE, "bits of an input")                   \
    X(WARP_BASES, warp_bases, BASES, IN(WMMA, ISA_AMD), "tiles that a warp's bits move by")       \
    X(REG_BASES, reg_bases, BASES, IN(WMMA, ISA_AMD), "the same for a warp's own tiles")          \
    X(CGA_LAYOUT, cga_layout, BASES, ANYWHERE, "blocks that a CTA's bits move by")                \
    X(K_WIDTH, k_width, POWERS(1, 64), IN_REGISTERS, "neighbours along K that a thread holds")    \
    X(SIZE_PER_THREAD, size_per_thread, POWERS(2, 256), IN(SIMT, ANY_ISA), "a thread's tile")     \
    X(THREADS_PER_WARP, threads_per_warp, POWERS(2, 64), IN(SIMT, ANY_ISA), "a warp's lanes")     \
    X(ORDER, order, NUMBERS(2), ANYWHERE, "dimensions, the contiguous one first")                 \
    X(VEC, vec, POWERS(1, 1024), ANYWHERE, "elements that a swizzle keeps together")              \
    X(PER_PHASE, per_phase, POWERS(1, 1024), ANYWHERE, "rows that are permuted alike")            \
    X(MAX_PHASE, max_phase, POWERS(1, 1024), ANYWHERE, "different permutations")                  \
    X(SHAPE, shape, LIST(1), ANYWHERE, "a tile in shared memory, if not the block's")             \
    X(TILING, tiling, LIST(1), ANYWHERE, "Mosaic GPU's tile transform")                           \
    X(PERMUTATION, permutation, LIST(0), ANYWHERE, "its transpose transform, after the tiling")   \
    X(LAYOUT_A, layout_a, WORD("row", "col"), ON(ISA_NVIDIA), "the instruction's order of A")     \
    X(LAYOUT_B, layout_b, WORD("row", "col"), ON(ISA_NVIDIA), "its order of B")                   \
    X(A_SOURCE, a_source, WORD("shared", "registers", "tmem"), FROM_SHARED, "where A lies")       \
    X(SATFINITE, satfinite, FLAG, ANYWHERE, "integer sums saturate")                              \
    X(NEGATE, negate, FLAG, ON(ISA_NVIDIA), "an input is scaled by -1")                           \
    X(BIT_OP, bit_op, WORD("xor", "and"), ON(ISA_NVIDIA), "how 1-bit inputs combine")             \
    X(CTA_GROUP, cta_group, NUMBERS(1), IN(TCGEN05, ISA_TCGEN05), "CTAs that run tcgen05.mma")    \
    X(LDMATRIX, ldmatrix, NUMBERS(1), ON(ISA_NVIDIA), "matrices in one ldmatrix")                 \
    X(STMATRIX, stmatrix, NUMBERS(1), ON(ISA_SINCE_SM90), "matrices in one stmatrix")             \
    X(MATRIX, matrix, WORD("m8n8", "m16n16", "m8n16", "m16n8"), ON(ISA_NVIDIA), "their shape")    \
    X(TRANS, trans, FLAG, ON(ISA_NVIDIA), "they are transposed on the way")                       \
    X(MAT_SHAPE, mat_shape, NUMBERS(3), ON(ISA_NVIDIA), "their M,N,K in elements, as in Triton")  \
    X(CP_ASYNC, cp_async, NUMBERS(1), ANYWHERE, "bytes of a cp.async, or of a load to LDS")       \
    X(CACHE, cache, WORD("ca", "cg"), ON(ISA_SINCE_SM80), "the cache modifier of cp.async")       \
    X(TMA_RANK, tma_rank, NUMBERS(1), ON(ISA_SINCE_SM90), "dimensions of a TMA load")             \
    X(TMA_MODE, tma_mode, WORD("tile", "im2col"), ON(ISA_SINCE_SM90), "its mode")                 \
    X(IM2COL_OFFSETS, im2col_offsets, NUMBERS(1), ON(ISA_SINCE_SM90), "its number of offsets")    \
    X(TMA_BOX, tma_box, LIST(1), ON(ISA_SINCE_SM90), "its box, the contiguous dimension last")    \
    X(SETMAXNREG, setmaxnreg, NUMBERS(1), ON(ISA_SINCE_SM90), "registers that a thread asks for") \
    X(TMEM_COLUMNS, tmem_columns, NUMBERS(1), ON(ISA_TCGEN05), "columns of one tcgen05.alloc")    \
    X(TMEM_COPY, tmem_copy, WORD("128x256b", "128x128b", "4x256b", "64x128b", "32x128b"),         \
      ON(ISA_TCGEN05), "shape of a tcgen05.cp")                                                   \
    X(TMEM_MULTICAST, tmem_multicast, WORD("none", "warpx2_02_13", "warpx2_01_23", "warpx4"),     \
      ON(ISA_TCGEN05), "its multicast")                                                           \
    X(TMEM_ACCESS, tmem_access, WORD("32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2"),       \
      ON(ISA_TCGEN05), "shape of a tcgen05.ld or tcgen05.st")                                     \
    X(TMEM_REGISTERS, tmem_registers, NUMBERS(1), ON(ISA_TCGEN05), "its registers a thread")      \
    X(TMEM_OFFSET, tmem_offset, FLAG, ON(ISA_TCGEN05), "it has an offset for its second half")

/* The knobs keep their numbers. */
enum key {
#define X(id, ...) KEY_##id,
    KNOBS(X) TRAITS(X)
#undef X
        KEY_COUNT
};

/* How a value is written: as a knob is, or in a way that no knob needs. */
enum key_form {
    FORM_KNOB,
    FORM_TYPES, /* "e4m3,e5m2" */
    FORM_LIST,  /* any number of numbers */
    FORM_BASES, /* "[[0,1],[1,0]]" */
};

struct key_info {
    struct knob_info knob;
    enum key_form form;
    bool powers_of_two;
    unsigned families, isas; /* where it means something */
};

struct key_info key_info(enum key key);

/* The key with this name, or KEY_COUNT. */
enum key key_find(const char *name);

static inline bool key_is_knob(enum key key)
{
    return (int)key < KNOB_COUNT;
}

/* Whether users give it as an option, "--dtype f16", and not as key=value. */
static inline bool key_is_option(enum key key)
{
    return key == KEY_DTYPE || key == KEY_ACC || key == KEY_LAYOUT;
}

/* The values of KEY_A_SOURCE. */
enum { A_IN_SHARED, A_IN_REGISTERS, A_IN_TMEM };
