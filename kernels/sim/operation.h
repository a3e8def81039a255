/* Hardware operations: the tables that name them, and how a thread carries one out. */
#pragma once

#include "kernels/sim/machine.h"

enum { SIM_MAX_NUMBERS = 3 };

/* How many neighbouring threads must reach an operation before it happens, once for them all. */
enum {
    SIM_BY_THREAD = 1,
    SIM_BY_WARP = SIM_WARP_LANES,
    SIM_BY_WARPGROUP = SIM_WARPGROUP_LANES,
};

struct sim_operation {
    /*
     * An intrinsic's name, or assembly without the semicolon. There % stands for a register or a
     * constant, {...} for a list of any length, and # for a number in the mnemonic.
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
};

/* Tables end with an empty row. */
extern const struct sim_operation sim_ptx_thread_operations[], sim_ptx_mbarrier_operations[],
    sim_ptx_tma_operations[], sim_ptx_matrix_operations[], sim_ptx_wgmma_operations[],
    sim_ptx_mma_operations[], sim_ptx_cp_async_operations[];

/* Fills all of a site but its count, from a text with % for each operand. Fails if no row fits. */
bool sim_site_find(struct sim_site *site, const char *text);

/* What compiled kernels call in place of an operation. */
void sim_perform(struct sim *sim, const struct sim_site *site, union sim_word *operands);

/* For operations with no effect that a kernel can see here: hints, and most fences. */
void sim_ignore(struct sim_thread *thread, union sim_word *operands);

/* For operations with a {...}: faults unless there are `count` operands in all. */
void sim_require_operands(const struct sim_thread *thread, int count);
