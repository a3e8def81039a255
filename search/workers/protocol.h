/* What tiletune asks of its workers, and what they answer. Blobs are listed beside each message. */
#pragma once

#include "kernels/compile.h"
#include "search/measure/race.h"
#include "search/measure/verify.h"
#include "search/workers/company.h"

/* The workers' main functions. They return when the parent has gone. */
void serve_compiler(const char *unused);
void serve_device(const char *device_id);
void serve_lister(const char *unused);

enum compile_job {
    COMPILE_PRODUCT,
    COMPILE_CHECKS,
    COMPILE_BINARY, /* with the CODE_OBJECT */
};

/* To a compiler. The answer is a struct tt_error, with the code or the binary. */
struct compile_request {
    enum compile_job job;
    char target[16];
    struct tt_problem problem;
    struct config config;
    enum code_form form;
};

/* A lister sends a struct tt_error, with an array of struct device_info, and exits. */

/* A device worker starts by sending this. */
struct greeting {
    struct tt_error error;
    struct device_info info;
    double slowness;
};

enum device_job {
    JOB_OFFER,
    JOB_VERIFY,
    JOB_RACE,
    JOB_CHECK_HEALTH,
    JOB_LOOK, /* for other jobs on the GPU; it needs no problem */
    JOB_COUNT
};

/* With the check kernels, and then each entrant's binary. */
struct device_request {
    enum device_job job;
    struct tt_problem problem;
    double limit_s;
    int64_t memory_bytes;
    bool allow_busy;
    enum scrutiny scrutiny;
    enum race_kind race_kind;
    enum timing timing;
    int entrant_count;
    struct entrant entrants[RACE_MAX_ENTRANTS];
};

struct device_reply {
    struct tt_error error;
    bool broken;          /* the device has failed, and only a new worker can use it */
    enum company company; /* during a race, or after a health check or a look */
    struct vendor_offer offer;
    struct verdict verdict;
    struct race_result race;
};
