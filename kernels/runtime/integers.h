/* Integer arithmetic on sizes. Arguments are not negative, and divisors are positive. */
#pragma once

#include <stdint.h>

/* A register, and a line of the caches. */
enum { TT_REGISTER_BYTES = 4, TT_LINE_BYTES = 128 };

static inline int64_t tt_ceil_div(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t tt_round_up(int64_t value, int64_t multiple)
{
    return tt_ceil_div(value, multiple) * multiple;
}
