/* A final: the interleaved race whose times are reported, between our kernels and the vendor's. */
#pragma once

#include "search/lab.h"

/*
 * Heavy finals draw full power, so the clocks must settle first. Up to a wave of them waits until
 * the light ones are done, and then runs back to back.
 */
enum { FINAL_WAVE = 64 };
bool final_is_heavy(const struct lab *lab, const struct tt_problem *problem);

struct final {
    GPtrArray *contenders; /* ours, which are certified, and then the vendor's */
    struct vendor_offer offer;

    /* final_run() fills these in. */
    const struct contender *best; /* of ours; null if none is good */
    struct duration vendor;       /* 0 without a vendor's library */
    int64_t rotation_bytes;
};

/*
 * Times all of the vendor's candidates, and adds the fastest few that are as accurate as ours must
 * be. Both functions fail as lab_race() does.
 */
bool final_enter_vendor(struct final *final, struct lab *lab, const struct tt_problem *problem,
                        struct tt_error *error);

bool final_run(struct final *final, struct lab *lab, struct tt_error *error);
