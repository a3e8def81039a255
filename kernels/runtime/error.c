#include "kernels/runtime/error.h"

#include <stdarg.h>
#include <stdio.h>

bool tt_fail(struct tt_error *error, enum tt_status status, const char *format, ...)
{
    if (!error)
        return false;
    va_list args;
    va_start(args, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    return false;
}

bool tt_error_prefix(struct tt_error *error, const char *format, ...)
{
    if (!error)
        return false;
    const struct tt_error cause = *error;
    char context[sizeof cause.message];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    return tt_fail(error, cause.status, "%s: %s", context, cause.message);
}
