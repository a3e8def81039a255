/* Failures that travel up to the caller: a kind, and one line for the user. */
#pragma once

enum tt_status {
    TT_OK,
    TT_NEGATIVE,    /* the question was fine and the answer is no */
    TT_BAD_INPUT,   /* bad usage or input */
    TT_ENVIRONMENT, /* a driver, file system or library failed */
    TT_NO_MEMORY,   /* the device has no room for the job */
    TT_KERNEL,      /* a kernel did not compile, load, launch or finish */
    TT_HALTED,      /* the work was given up: for a signal, or for lack of time */
};

/* Plain data: it can be copied, and sent between processes. Start from {}. */
struct tt_error {
    enum tt_status status;
    char message[508]; /* names the cause and the way out; no final stop or newline */
};

/* Sets `error`, which may be null, and returns false: `return tt_fail(error, ...)`. */
[[gnu::format(printf, 3, 4)]]
bool tt_fail(struct tt_error *error, enum tt_status status, const char *format, ...);

/* Puts the context and ": " before the message of a set error, and returns false. */
[[gnu::format(printf, 2, 3)]]
bool tt_error_prefix(struct tt_error *error, const char *format, ...);
