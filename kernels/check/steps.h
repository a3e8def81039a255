/* The rules, as steps that a reading takes in order. A step may rely on those before it. */
#pragma once

#include "kernels/check/reading.h"

enum { STEP_MAX_SUSPECTS = 6, TMEM_LANES = 128, TMEM_COLUMNS = 512 };

/* The keys whose change could satisfy a rule, the likeliest first. */
struct suspects {
    int count;
    enum key keys[STEP_MAX_SUSPECTS];
};

#define SUSPECTS(...)                              \
    {                                              \
        G_N_ELEMENTS(((enum key[]){__VA_ARGS__})), \
        {                                          \
            __VA_ARGS__                            \
        }                                          \
    }

struct step {
    bool (*passes)(const struct reading *reading, struct rejection *why);
    struct suspects suspects;
};

/* Each list ends with {}. They are taken in this order. */
extern const struct step instruction_steps[]; /* the matrix instruction's modifiers */
extern const struct step layout_steps[];      /* Gluon's, Triton's and Mosaic GPU's layouts */
extern const struct step operation_steps[];   /* copies, and other operations around the product */
extern const struct step tile_steps[];        /* how the block fits warps, registers and memory */
