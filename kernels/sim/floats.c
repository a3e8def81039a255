#include "kernels/sim/floats.h"

#include <math.h>

enum {
    CANONICAL_NAN = 0x7fff,
    SIGN = 0x8000,
    F16_INFINITY = 0x7c00,
    F16_FRACTION_BITS = 10,
    F16_DROPPED_BITS = 23 - F16_FRACTION_BITS,
};

/* An f16's bits, moved into a float's places, are its value over this; subnormal ones too. */
constexpr float f16_scale = 0x1p112F;

union single {
    float value;
    uint32_t bits;
};

static uint32_t shift_to_nearest_even(uint32_t bits, int dropped)
{
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

float sim_from_bf16(uint16_t bits)
{
    return (union single){.bits = (uint32_t)bits << 16}.value;
}

float sim_from_f16(uint16_t bits)
{
    const uint32_t magnitude = bits & ~SIGN;
    const float value =
        magnitude > F16_INFINITY ? NAN
        : magnitude == F16_INFINITY
            ? INFINITY
            : (union single){.bits = magnitude << F16_DROPPED_BITS}.value * f16_scale;
    return bits & SIGN ? -value : value;
}

/* No infinities: only the last code of each sign is not a number. */
static float from_e4m3(uint32_t bits)
{
    const int exponent = (int)(bits >> 3 & 15), fraction = (int)(bits & 7);
    const float value = exponent == 15 && fraction == 7 ? NAN
                        : exponent                      ? (float)((8 + fraction) << exponent) / 1024
                                                        : (float)fraction / 512;
    return bits & 0x80 ? -value : value;
}

/* No infinities and no -0, whose code is the only NaN. The bias is one more than usual. */
static float from_fnuz(uint32_t bits, int fraction_bits)
{
    const int exponent = (int)(bits & 0x7f) >> fraction_bits, one = 1 << fraction_bits;
    const int significand = (exponent ? one : 0) + (int)bits % one, bias = 64 >> fraction_bits;
    const float value =
        (float)((uint64_t)significand << (exponent ? exponent : 1)) / (float)(one << bias);
    return bits == 0x80 ? NAN : bits & 0x80 ? -value : value;
}

float sim_from_input(uint32_t bits, enum tt_dtype dtype)
{
    switch (dtype) {
    case TT_F16:
        return sim_from_f16((uint16_t)bits);
    case TT_BF16:
        return sim_from_bf16((uint16_t)bits);
    case TT_E4M3:
        return from_e4m3(bits);
    case TT_E5M2:
        return sim_from_f16((uint16_t)(bits << 8));
    case TT_E4M3FNUZ:
        return from_fnuz(bits, 3);
    case TT_E5M2FNUZ:
        return from_fnuz(bits, 2);
    case TT_S8:
        return (int8_t)bits;
    case TT_U8:
        return (float)bits;
    default:
        return (union single){.bits = bits >> F16_DROPPED_BITS << F16_DROPPED_BITS}.value;
    }
}

uint16_t sim_to_bf16(float value)
{
    if (isnan(value))
        return CANONICAL_NAN;
    return (uint16_t)shift_to_nearest_even((union single){value}.bits, 16);
}

static uint32_t f16_magnitude(float magnitude)
{
    if (magnitude < 0x1p-14F)
        return (uint32_t)lrintf(magnitude * 0x1p24F); /* in steps of the least subnormal */
    if (magnitude >= 0x1p16F)
        return F16_INFINITY;
    return shift_to_nearest_even((union single){magnitude / f16_scale}.bits, F16_DROPPED_BITS);
}

uint16_t sim_to_f16(float value)
{
    if (isnan(value))
        return CANONICAL_NAN;
    return (uint16_t)((signbit(value) ? SIGN : 0) | f16_magnitude(fabsf(value)));
}
