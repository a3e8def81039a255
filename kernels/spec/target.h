/* GPU architectures, as table rows. */
#pragma once

#include "kernels/layout/banks.h"
#include "kernels/runtime/error.h"
#include "kernels/spec/gpu.h"

/* Instruction sets, as bits, so that a table row can name all that have it. Relatives share one. */
enum isa {
    ISA_SM75 = 1 << 0,
    ISA_SM80 = 1 << 1,
    ISA_SM89 = 1 << 2,
    ISA_SM90 = 1 << 3,
    ISA_SM100 = 1 << 4,
    ISA_SM103 = 1 << 5,
    ISA_SM120 = 1 << 6,
    ISA_GFX908 = 1 << 7,
    ISA_GFX90A = 1 << 8,
    ISA_GFX942 = 1 << 9,
    ISA_GFX950 = 1 << 10,
    ISA_GFX1100 = 1 << 11,
    ISA_GFX1200 = 1 << 12,
    ISA_GFX1250 = 1 << 13,

    ISA_TCGEN05 = ISA_SM100 | ISA_SM103,
    ISA_SINCE_SM100 = ISA_TCGEN05 | ISA_SM120,
    ISA_SINCE_SM90 = ISA_SM90 | ISA_SINCE_SM100,
    ISA_SINCE_SM89 = ISA_SM89 | ISA_SINCE_SM90,
    ISA_SINCE_SM80 = ISA_SM80 | ISA_SINCE_SM89,
    ISA_NVIDIA = ISA_SM75 | ISA_SINCE_SM80,
    ISA_CDNA = ISA_GFX908 | ISA_GFX90A | ISA_GFX942 | ISA_GFX950,
    ISA_AMD = ISA_CDNA | ISA_GFX1100 | ISA_GFX1200 | ISA_GFX1250,
};

struct target {
    const char *name;                    /* "sm_90" */
    const char *triple, *cpu, *features; /* for LLVM; the assembler takes `cpu` too */
    enum isa isa;
    int gluon_version; /* of AMDMFMALayout or AMDWMMALayout; 0 on NVIDIA */
    int warp_threads;
    int max_threads;      /* of a CTA */
    int max_cluster;      /* CTAs in a cluster that every such GPU can run; 1 for none */
    int registers;        /* 32-bit registers of a multiprocessor */
    int thread_registers; /* the most that can hold one thread's sums */
    bool sums_apart;      /* those are a file of their own, which the two counts above describe */
    int shared_bytes;     /* the most that one CTA may use */
    int shared_bytes_reserved; /* what each resident CTA takes besides */
    int shared_memories; /* of a multiprocessor, each as large as that and with its own banks */
    int chiplet_multiprocessors; /* that share an L2, where a GPU has several; else 0 */
    struct banks banks;
    /* Operations a cycle of one multiprocessor; a multiply-add is two. */
    struct {
        int matrix; /* of warp-level instructions on 16 bits; other widths are in proportion */
        int matrix_f64, f32, f64;
    } rates;
    /* Bit N is set if a thread can copy N bytes to shared memory without using its registers. */
    uint32_t async_copy_sizes;
    /* Stands in for a device where none is attached. */
    struct gpu typical;
};

/*
 * Takes a target's name, its LLVM name ("sm_90a") or HIP's ("gfx942:xnack-").
 * Fails with TT_BAD_INPUT, naming the known targets.
 */
const struct target *target_find(const char *name, struct tt_error *error);

/* The row after `previous`, or the first after null. Null at the end. */
const struct target *target_next(const struct target *previous);

/* Whether the target's instruction set is among `isas`. */
static inline bool target_is(const struct target *target, unsigned isas)
{
    return (target->isa & isas) != 0;
}

/* Whether small integers of the type add up exactly; see kernels/sim/amd/gfx11_adder.h. */
static inline bool target_adds_exactly(const struct target *target, enum tt_dtype input)
{
    return !target_is(target, ISA_GFX1100) || tt_dtype_bits(input) != 16;
}

/* The encoding that "fp8" means on the target. */
static inline enum tt_dtype target_fp8(const struct target *target)
{
    return target_is(target, ISA_GFX942) ? TT_E4M3FNUZ : TT_E4M3;
}
