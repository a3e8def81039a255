/* What the database holds, as plain data. */
#pragma once

#include "kernels/config.h"
#include "kernels/spec/gpu.h"

/* Databases store the numbers of the enums in this file: append only. */

/* How launches follow each other while they are timed. */
enum timing { TIMING_CHAINED, TIMING_SEPARATED, TIMING_HOT, TIMING_COUNT };

/* In rising order. A search that was narrowed or interrupted has finished EFFORT_NONE. */
enum effort { EFFORT_NONE, EFFORT_QUICK, EFFORT_DEFAULT, EFFORT_EXHAUSTIVE, EFFORT_COUNT };

enum outcome {
    OUTCOME_OK,
    OUTCOME_NOT_BUILT,     /* the compiler or the assembler failed, or made hopeless code */
    OUTCOME_WRONG,         /* the result differs on exact inputs */
    OUTCOME_OUT_OF_BOUNDS, /* it wrote outside the output */
    OUTCOME_INACCURATE,    /* the error on random inputs is too large */
    OUTCOME_UNREPEATABLE,  /* two runs gave different bits */
    OUTCOME_EARLY_READ,    /* it did not wait for the kernel that writes its inputs */
    OUTCOME_FAULT,
    OUTCOME_TIMEOUT,
    OUTCOME_OTHER_ORDER, /* its bits are not those that batch invariance asks for */
    OUTCOME_COUNT
};

/* The words that users see and type: "chained", "quick", "out-of-bounds". */
const char *timing_name(enum timing timing);
const char *effort_name(enum effort effort);
const char *outcome_name(enum outcome outcome);

/* 0 for the regime that is most like an application's, and more for the others. */
int timing_rank(enum timing timing);

/* These two fail with TT_BAD_INPUT. "none" is not an effort that users can ask for. */
bool timing_parse(const char *text, enum timing *timing, struct tt_error *error);
bool effort_parse(const char *text, enum effort *effort, struct tt_error *error);

/*
 * The part of a GPU that tells devices apart; the other fields are zero. Memory is rounded up to
 * 8 GiB, because each driver keeps a different amount of the nominal size to itself.
 */
struct gpu gpu_identity(const struct gpu *gpu);

/* The identity as one word: "sm_90-132sm-50MiB-80GiB", or "sim:sm_90". The caller frees it. */
char *gpu_label(const struct gpu *gpu);

/* What trials and a winner are filed under. */
struct db_key {
    struct gpu gpu;
    struct tt_problem problem;
    enum timing timing;
};

/* One invocation of the tuner on one GPU. */
struct run {
    uint64_t id;  /* random and not zero, so that ids from different machines do not collide */
    int64_t date; /* seconds since the epoch */
    char gpu_name[96], gpu_uuid[48];
    int power_limit_w; /* 0 if unknown */
    char generator[16], llvm[16], driver[32];
};

/* Whether results of the two runs come from the same generator, LLVM and driver. */
bool run_versions_equal(const struct run *a, const struct run *b);

/* Whether the run had another generator or LLVM than this program, or another driver. */
bool run_is_stale(const struct run *run, const char *driver);

/* The time of one launch. */
struct duration {
    double us;     /* 0 if there is none */
    double spread; /* the samples' interquartile range, as a fraction of their median */
};

struct trial {
    struct config config;
    enum outcome outcome;
    uint64_t run;
    struct duration time; /* from its last race */
    double heat_us;       /* steers later searches, since a final runs on lower clocks; or 0 */
    int place;            /* among the problem's configs, in the order of trying, from 1; or 0 */
    char reason[160];     /* why it failed */
};

/* Finals run on lower clocks than heats, so the times of heats compare best across trials. */
static inline double comparable_us(double heat_us, struct duration last)
{
    return heat_us > 0 ? heat_us : last.us;
}

struct winner {
    struct config config;
    uint64_t run;
    enum effort finished;
    bool provisional;             /* it leads the heats, and has not won a final */
    struct duration time, vendor; /* from one race, unless that lacked the vendor */
    char vendor_library[32];      /* "cuBLASLt 13.0.2"; empty without a vendor time */
    int64_t rotation_bytes;       /* of the operands that the race rotated over */
    int64_t verified_m;           /* the binary serves M from 1 to this; 0 for only its own */
};

/* A GPU that has results. */
struct db_device {
    struct gpu gpu;    /* as its latest run saw it */
    struct run latest; /* has its name and its present driver */
};

/* The summary of all that is filed under a key. */
struct db_entry {
    struct db_key key;
    int trials; /* distinct configs that were tried */
    bool has_winner;
    struct winner winner;
    struct run run; /* the winner's */
};
