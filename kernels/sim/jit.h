/* From a kernel's IR to code that the host can call. sim.h declares sim_load() and sim_unload(). */
#pragma once

#include "kernels/sim/lower.h"

#include <llvm-c/LLJIT.h>

struct sim_kernel {
    sim_entry *entry;
    struct sim_signature signature;
    uint32_t launches;
    GPtrArray *sites;
    LLVMOrcLLJITRef jit; /* owns the code */
};
