/* Verification: whether an entrant computes the rig's problem, and nothing else. */
#pragma once

#include "db/records.h"
#include "search/measure/reference.h"

enum scrutiny {
    /* For every candidate: the exact result from exact inputs, and no write outside it. */
    SCRUTINY_EXACT,
    /* For finalists: accurate and repeatable on random inputs, also when those arrive late. */
    SCRUTINY_RANDOM,
};

/* Plain data. */
struct verdict {
    enum outcome outcome;
    char reason[160];
    uint64_t digest;     /* of the output's values and places */
    uint64_t row_digest; /* from SCRUTINY_EXACT, if the order is fixed; see struct check_tally */
};

/* Start from {}. */
struct verifier {
    struct buffer operands, tallies;
    struct references references;
};

/* A wrong kernel is a verdict. It fails with TT_KERNEL only if the entrant itself faults. */
bool verify(struct verifier *verifier, const struct rig *rig, const struct runner *runner,
            enum scrutiny scrutiny, struct verdict *verdict, struct tt_error *error);

/* Whether the device still computes the rig's reference rightly. Fails as verify() does. */
bool verify_device(struct verifier *verifier, const struct rig *rig, struct tt_error *error);

void verifier_release(struct verifier *verifier, struct device *device);
