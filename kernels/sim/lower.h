/*
 * The pass that turns a GPU's kernel into a function for the host. Hardware operations become calls
 * of sim_perform(), and loads and stores get their addresses from memory.h and shared.h. All other
 * instructions stay as they are.
 */
#pragma once

#include "kernels/sim/machine.h"

#include <llvm-c/Core.h>

/* The sim_entry that the pass adds to the module. */
#define SIM_ENTRY "sim_entry"

/* What a launch must agree with. */
struct sim_signature {
    int map_count, word_count;
    int most_threads;
};

/*
 * Keeps only the kernel `name` of the module. The code refers to `sim`, and to the struct sim_sites
 * that are added to `sites`, which must free them. Fails with TT_KERNEL.
 */
bool sim_lower(struct sim *sim, LLVMModuleRef module, const char *name, GPtrArray *sites,
               struct sim_signature *signature, struct tt_error *error);
