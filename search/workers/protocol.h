/* What tiletune asks of its workers, and what they answer. Blobs are listed beside each message. */
#pragma once

#include "search/measure/race.h"
#include "search/measure/verify.h"

/* The workers' main functions. They return when the parent has gone. */
void serve_compiler(const char *unused, int channel_count);
void serve_device(const char *device_id, int channel_count);
void serve_lister(const char *unused, int channel_count);

/* Compiling and assembling run at this niceness, so that timing never waits for a core. */
enum { BUILD_NICENESS = 10, BUILD_LIMIT_S = 120 };

/* To a compiler. The answer is a struct tt_error, with the code. */
struct compile_request {
    char target[16];
    struct tt_problem problem;
    bool checks; /* asks for the check kernels, and not for `config` */
    struct config config;
    enum code_form form;
};

/* A lister sends a struct tt_error, with an array of struct device_info, and exits. */

/* A device worker starts by sending this on channel 0. */
struct greeting {
    struct tt_error error;
    struct device_info info;
};

enum device_job {
    JOB_ASSEMBLE, /* on any channel but 0; with the code */
    JOB_OFFER,    /* these three on channel 0; with the check kernels and each entrant's binary */
    JOB_VERIFY,
    JOB_RACE,
};

struct device_request {
    enum device_job job;
    struct tt_problem problem;
    double limit_s;
    enum scrutiny scrutiny;
    enum race_kind race_kind;
    enum timing timing;
    int entrant_count;
    struct entrant entrants[RACE_MAX_ENTRANTS];
};

/* For JOB_ASSEMBLE, with the binary. */
struct device_reply {
    struct tt_error error;
    bool broken; /* the device has failed, and only a new worker can use it */
    struct vendor_offer offer;
    struct verdict verdict;
    struct race_result race;
};
