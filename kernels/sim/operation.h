/* Hardware operations: the tables that name them, and how a thread carries one out. */
#pragma once

#include "kernels/sim/machine.h"

enum { SIM_MAX_NUMBERS = 3, SIM_SIZED_OPERANDS = 12 };

/* How many neighbouring threads must reach an operation before it happens, once for them all. */
enum {
    SIM_BY_THREAD = 1,
    SIM_BY_WARP = SIM_WARP_LANES, /* stands for the 64 lanes of a wide wave too */
    SIM_BY_WARPGROUP = SIM_WARPGROUP_LANES,
};

struct sim_operation {
    /*
     * An intrinsic's name, or assembly without the semicolon. There % stands for a register or a
     * constant, {...} for a list of any length, # for a number in the mnemonic, and * for the rest.
     */
    const char *pattern;
    /*
     * `thread` is the first of the lanes and `operands` are its own, in the order of the text; an
     * intrinsic has its result and then its arguments. Results are written in place.
     */
    void (*run)(struct sim_thread *thread, union sim_word *operands);
    int lanes;   /* SIM_BY_... */
    int variant; /* tells apart rows that share a function */
};

/* One use of an operation in a kernel. */
struct sim_site {
    const struct sim_operation *operation;
    char name[40]; /* the start of the mnemonic, for messages */
    int numbers[SIM_MAX_NUMBERS];
    int operand_count;
    /* Of the first operands: each one's size, and the word at which its data starts. */
    uint16_t bytes[SIM_SIZED_OPERANDS], places[SIM_SIZED_OPERANDS];
};

/* Tables end with an empty row. */
extern const struct sim_operation sim_ptx_thread_operations[], sim_ptx_mbarrier_operations[],
    sim_ptx_tma_operations[], sim_ptx_matrix_operations[], sim_ptx_wgmma_operations[],
    sim_ptx_mma_operations[], sim_ptx_cp_async_operations[], sim_amd_wave_operations[],
    sim_amd_buffer_operations[], sim_amd_matrix_operations[];

/* Fills all of a site but its operands' count and sizes, from a text with % for each operand. Fails
 * if no row fits. */
bool sim_site_find(struct sim_site *site, const char *text);

/* The data of an operand of any size. One that is wider than a word lies behind all the words. */
static inline void *sim_operand(const struct sim_thread *thread, int index)
{
    return &thread->operands[thread->site->places[index]];
}

/* What compiled kernels call in place of an operation. */
void sim_perform(struct sim *sim, const struct sim_site *site, union sim_word *operands);

/* For operations with no effect that a kernel can see here: hints, and most fences. */
void sim_ignore(struct sim_thread *thread, union sim_word *operands);

/* For operations with a {...}: faults unless there are `count` operands in all. */
void sim_require_operands(const struct sim_thread *thread, int count);
