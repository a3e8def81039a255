/* The right answers: computed on the device by a plain kernel, and spot-checked on the CPU. */
#pragma once

#include "search/measure/rig.h"

/* Several problems are tuned at a time, and each has two kinds of data. */
enum { REFERENCES_KEPT = 12 };

/* Start from {}. */
struct references {
    struct reference {
        struct tt_problem problem;
        enum check_data data;
        uint64_t last_use; /* 0 if it holds no answer */
        struct buffer buffer;
    } kept[REFERENCES_KEPT];
    uint64_t uses;
};

/*
 * The address of the rig's product as dense sums, or 0 with `error` set. `inputs` are A and B,
 * already filled with `data`.
 */
uint64_t references_get(struct references *references, const struct rig *rig, enum check_data data,
                        const uint64_t inputs[2], struct tt_error *error);

/* Overwrites A and B with the data of CHECK_PROBE. */
void reference_fill_probe(const struct rig *rig, const uint64_t inputs[2]);

/* Frees them all: for room, or because a kernel may have written over them. */
void references_release(struct references *references, struct device *device);
