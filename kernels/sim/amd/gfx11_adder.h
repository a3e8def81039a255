/*
 * How gfx11's WMMA adds 16-bit floats, which is not exact even for small integers.
 *
 * It adds two products at a time. They and the sum are cut off at a common unit and added as
 * integers. A product whose sign is not the sum's is complemented instead of negated, and so counts
 * one unit too much: -1 + 3 * 8 + 8 * 4 gives 55.0000038. The rule is the one that AMD's emulator,
 * rocjitsu, has from measurements. Subnormal numbers may differ.
 */
#pragma once

enum { GFX11_SIDE = 16 };

/* Adds to sums[m][n] the product of a[k][m] and b[k][n], all square. */
void gfx11_multiply(const double *a, const double *b, double *sums);
