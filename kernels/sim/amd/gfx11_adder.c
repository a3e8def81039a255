#include "kernels/sim/amd/gfx11_adder.h"

#include <float.h>
#include <stdint.h>

enum { WIDTH = 4, EXPONENT = 0x7f800000, SIGN = INT32_MIN };

/* Four neighbouring sums at once. A cast keeps the bits, and a comparison gives masks. */
typedef float floats __attribute__((vector_size(WIDTH * sizeof(float))));
typedef int32_t ints __attribute__((vector_size(sizeof(floats))));
typedef uint32_t wrapping __attribute__((vector_size(sizeof(floats))));

static inline floats either(ints mask, floats yes, floats no)
{
    return (floats)((mask & (ints)yes) | (~mask & (ints)no));
}

static inline floats larger(floats a, floats b)
{
    return either(a > b, a, b);
}

/* The power of two at or below the magnitude. */
static inline floats binade(floats x)
{
    return (floats)((ints)x & EXPONENT);
}

static inline wrapping count_units(floats term, ints sign_of_sum, floats unit)
{
    const ints relative = (ints)term ^ sign_of_sum;
    return (wrapping) __builtin_convertvector((floats)relative / unit, ints) +
           (wrapping)(relative < 0);
}

static inline floats add_two(floats sum, const float a[2], const floats b[2])
{
    const floats products[] = {a[0] * b[0], a[1] * b[1]};
    floats unit = binade(sum) * 0x1p-26F;
    for (int i = 0; i < 2; i++)
        unit = larger(unit, binade(a[i] - (floats){}) * binade(b[i]) * 0x1p-24F);
    const floats divisor = larger(unit, FLT_MIN - (floats){});
    const ints sign = (ints)sum & SIGN;
    const wrapping total = count_units(sum, sign, divisor) +
                           count_units(products[0], sign, divisor) +
                           count_units(products[1], sign, divisor);
    const floats result =
        (floats)((ints)(__builtin_convertvector((ints)total, floats) * unit) ^ sign);
    const floats plain = sum + products[0] + products[1];
    return either(binade(plain) <= FLT_MAX, result + 0.0F /* never -0 */, plain);
}

static inline floats load(const double *values)
{
    return (floats){(float)values[0], (float)values[1], (float)values[2], (float)values[3]};
}

void gfx11_multiply(const double *a, const double *b, double *sums)
{
    enum { SIDE = GFX11_SIDE };
    for (int column = 0; column < SIDE; column += WIDTH) {
        floats strip[SIDE];
        for (int row = 0; row < SIDE; row++)
            strip[row] = load(&sums[row * SIDE + column]);
        for (int k = 0; k < SIDE * SIDE; k += 2 * SIDE) {
            const floats factors[] = {load(&b[k + column]), load(&b[k + SIDE + column])};
            for (int row = 0; row < SIDE; row++)
                strip[row] =
                    add_two(strip[row],
                            (const float[]){(float)a[k + row], (float)a[k + SIDE + row]}, factors);
        }
        for (int i = 0; i < SIDE * WIDTH; i++)
            sums[i / WIDTH * SIDE + column + i % WIDTH] = strip[i / WIDTH][i % WIDTH];
    }
}
