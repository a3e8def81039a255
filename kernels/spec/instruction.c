#include "kernels/spec/instruction.h"

#include <string.h>

/* PTX ISA, "Register fragment layout for accumulator matrix D" of wgmma. */
static const struct fragment wgmma_result = {
    .thread = {{LINEAR_AT(0, 2), LINEAR_AT(0, 4), LINEAR_AT(1, 0), LINEAR_AT(2, 0), LINEAR_AT(4, 0),
                LINEAR_AT(16, 0), LINEAR_AT(32, 0)}},
    .element = {{LINEAR_AT(0, 1), LINEAR_AT(8, 0), LINEAR_AT(0, 8), LINEAR_AT(0, 16),
                 LINEAR_AT(0, 32), LINEAR_AT(0, 64), LINEAR_AT(0, 128)}},
};

static const struct instruction instructions[] = {
    {"sm_90", FAMILY_WGMMA, TT_F16, TT_F16, TT_F32, 64, 16, 8, 256, 8, 4096, &wgmma_result},
    {"sm_90", FAMILY_WGMMA, TT_BF16, TT_BF16, TT_F32, 64, 16, 8, 256, 8, 4096, &wgmma_result},
};

const struct instruction *instruction_find(const struct target *target, enum family family,
                                           const struct tt_problem *problem)
{
    for (size_t i = 0; i < G_N_ELEMENTS(instructions); i++) {
        const struct instruction *row = &instructions[i];
        if (row->family == family && row->a == problem->dtype[TT_A] &&
            row->b == problem->dtype[TT_B] && row->accumulator == problem->accumulator &&
            strcmp(row->target, target->name) == 0)
            return row;
    }
    return NULL;
}
