/* The baseline: the candidates of all of a maker's libraries, numbered one after the other. */
#pragma once

#include "kernels/runtime/driver.h"
#include "search/device.h"

enum { VENDOR_MAX_LIBRARIES = 2, VENDOR_VERSION_BYTES = 16 };

/* Where a library is to run. */
struct vendor_host {
    const struct tt_driver *driver;
    void *stream;
    const char *file; /* that the user has named, or null */
};

struct vendor_library {
    const char *name;     /* "cuBLASLt" */
    const char *variable; /* of the environment; it names the library's file, or is "none" */
    const char *wanted;   /* "cuBLASLt 12 or 13" */

    /* Returns its state, or null if it is not installed or does not start. */
    void *(*open)(const struct vendor_host *host, char version[VENDOR_VERSION_BYTES]);
    /* Returns the number of its candidates for the problem. */
    int (*offer)(void *state, const struct tt_problem *problem);
    /* Queues a candidate of the last offer. Fails with TT_KERNEL. */
    bool (*launch)(void *state, int candidate, const struct tt_call *call, struct tt_error *error);
};

/* What the user has set the library's variable to, or null. */
const char *vendor_named_file(const struct vendor_library *library);

/*
 * For a library's open(): loads `stem` ("librocblas") as tt_library_open() does. Its soname ends in
 * `number_in_6` in ROCm 6 and the next in ROCm 7, and only the one of the open HIP will do.
 */
bool vendor_load_from_rocm(const struct vendor_host *host, const char *stem, int number_in_6,
                           const struct tt_symbol *symbols, size_t count, void *functions);

/* Alpha and beta as the libraries take them: in the accumulator's type. */
struct vendor_factors {
    union {
        float f32;
        double f64;
        int32_t s32;
    } alpha, beta;
};

struct vendor_factors vendor_factors(const struct tt_problem *problem, const struct tt_call *call);

struct vendor;

/* Opens those of the libraries, which end with null, that it can. That takes seconds. */
struct vendor *vendor_open(const struct vendor_library *const *libraries,
                           const struct tt_driver *driver, void *stream);

/* As vendor_offer and vendor_launch in device.h. */
struct vendor_offer vendor_ask(struct vendor *vendor, const struct tt_problem *problem);
bool vendor_queue(struct vendor *vendor, int candidate, const struct tt_call *call,
                  struct tt_error *error);
