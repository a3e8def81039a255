/* Speed-ups over the vendor's library, summed up by group. */
#pragma once

#include "reports/row.h"

struct group_mean {
    const char *group; /* borrowed from a row; null for all rows together */
    int problems;      /* rows that have a speed-up; the others are not counted */
    int losses;        /* those where the vendor is faster */
    double speedup;    /* the geometric mean */
    double least, most;
};

/*
 * From a GArray of struct row, a GArray of struct group_mean: the groups in order of first
 * appearance, and then all rows together unless one group holds them all. Empty without speed-ups.
 */
GArray *means_by_group(const GArray *rows);

/* Prints a blank line and means_by_group() as a table, or nothing if there are no means. */
void means_print(const GArray *rows, FILE *out);
