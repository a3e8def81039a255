/* The ways in which libraries log a call. */
#pragma once

#include "src/readers/logs/blas.h"

struct log_format {
    /* Where in the line a call begins, or null. */
    char *(*find)(char *line);
    /* Fills in a call from blas_call_new(), and may change the text. Fails with TT_BAD_INPUT. */
    bool (*parse)(char *text, struct blas_call *call, struct tt_error *error);
    bool repeats; /* equal calls have equal text: it has no addresses or times */
};

extern const struct log_format cublaslt_format, rocm_command_format, rocm_yaml_format,
    tunableop_format;
