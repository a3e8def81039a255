/*
 * The lab: builds, verifies and times kernels on one device, through its workers. Any number of
 * threads may use it. A bad kernel is a verdict; a failure is TT_NO_MEMORY, TT_HALTED or
 * TT_ENVIRONMENT.
 *
 * On a simulated device a kernel is built for the real target, but verified through a stand-in,
 * and its time is the cost model's.
 */
#pragma once

#include "search/workers/builder.h"
#include "search/workers/remote.h"

struct lab_options {
    struct remote_options gpu;
    struct builder *builder; /* one that several labs share; null for its own */
    int jobs;                /* builds at a time; 0 for all cores that the process may use */
    double timeout_s;        /* for one launch; 0 for the default */
    enum timing timing;
    bool whole_problems; /* a simulator does not cut problems down, however long they take */
};

enum { LAB_DEFAULT_TIMEOUT_S = 10 };

struct lab;

/*
 * Fails as remote_open() does, and with TT_ENVIRONMENT for a GPU of an unknown architecture or a
 * variable such as TILETUNE_CUBLASLT that names no file.
 */
struct lab *lab_open(const struct lab_options *options, struct tt_error *error);
void lab_close(struct lab *lab);

const struct device_info *lab_device(const struct lab *lab);
const struct target *lab_target(const struct lab *lab);

/* Whether the GPU has failed for good. */
bool lab_is_lost(const struct lab *lab);

/* The time that the GPU has spent on a kind of job. */
double lab_seconds(const struct lab *lab, enum device_job job);

/* The options, with the defaults filled in. */
const struct lab_options *lab_options(const struct lab *lab);

/* Whether kernels for the problem are verified on a smaller one; see cut_down.h. */
bool lab_cuts_down(const struct lab *lab, const struct tt_problem *problem);

/* One kernel for one problem, and what is known about it so far. */
struct contender {
    struct tt_problem problem;
    struct config config; /* unless it is the vendor's */
    struct entrant entrant;
    struct build *build; /* until it has been waited for */
    GBytes *binary;
    struct verdict verdict; /* once it is bad, the contender takes no further part */
    bool failure_stored;
    struct duration time;       /* from its last race */
    double heat_us;             /* the search's time for it; 0 if it has none */
    int place;                  /* as in struct trial */
    struct contender *stand_in; /* on a simulator: the same config as IR, perhaps cut down */
};

static inline bool contender_is_good(const struct contender *contender)
{
    return contender->verdict.outcome == OUTCOME_OK;
}

/* A GPtrArray of contenders, which frees them. */
GPtrArray *contenders_new(void);

/* Good ones first, by time. */
void contenders_sort(GPtrArray *contenders);

/* Adds a contender to the array, and starts to build it. */
struct contender *lab_enter(struct lab *lab, GPtrArray *contenders, const struct plan *plan);

/*
 * For a batch-invariant problem, SCRUTINY_EXACT also compares each row's bits with those that a
 * standard kernel gives for M = 1. That fails with TT_NEGATIVE if no such kernel works.
 */
bool lab_verify(struct lab *lab, struct contender *contender, enum scrutiny scrutiny,
                struct tt_error *error);

/* Both scrutinies: what a kernel must pass to win. The digest is that of the exact result. */
bool lab_certify(struct lab *lab, struct contender *contender, struct tt_error *error);

/*
 * Times the good ones among at most RACE_MAX_ENTRANTS verified contenders for one problem.
 * `rotation_bytes` may be null.
 */
bool lab_race(struct lab *lab, enum race_kind kind, struct contender *const *contenders,
              size_t count, int64_t *rotation_bytes, struct tt_error *error);

/* What the vendor's libraries have for the problem. A simulator has none. */
bool lab_ask_vendor(struct lab *lab, const struct tt_problem *problem, struct vendor_offer *offer,
                    struct tt_error *error);
