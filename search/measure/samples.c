#include "search/measure/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_doubles(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Sorts the values. */
static double quantile(double *values, int count, double fraction)
{
    qsort(values, count, sizeof *values, compare_doubles);
    const double place = fraction * (count - 1);
    double between = 0; /* the two values around the place, each by how near it is */
    for (int i = 0; i < count; i++)
        between += values[i] * fmax(1 - fabs(place - i), 0);
    return between;
}

static double lane_quantile(const struct samples *samples, int lane, const double *paces,
                            double fraction)
{
    double values[SAMPLES_MAX_ROUNDS] = {};
    for (int round = 0; round < samples->counts[lane]; round++)
        values[round] = samples->us[lane][round] / (paces ? paces[round] : 1);
    return quantile(values, samples->counts[lane], fraction);
}

/* Given the first lanes' times, each round's pace. Their geometric mean is 1. */
static void estimate_paces(const struct samples *samples, int lanes, const struct duration *times,
                           double *paces)
{
    double log_sum = 0;
    int rounds = 0;
    for (; rounds < SAMPLES_MAX_ROUNDS; rounds++) {
        double ratios[SAMPLES_MAX_LANES];
        int count = 0;
        for (int lane = 0; lane < lanes; lane++) {
            if (rounds < samples->counts[lane])
                ratios[count++] = samples->us[lane][rounds] / times[lane].us;
        }
        if (count == 0)
            break;
        paces[rounds] = quantile(ratios, count, 0.5);
        log_sum += log(paces[rounds]);
    }
    for (int round = 0; round < rounds; round++)
        paces[round] /= exp(log_sum / rounds);
}

/*
 * A stall, such as a host that queues the launches late, says nothing about a kernel or a round's
 * pace. Its sample gives way to the median of the lane's others.
 */
static void replace_stalls(double *us, int count)
{
    const double beyond_clocks = 1.5;
    double sorted[SAMPLES_MAX_ROUNDS];
    memcpy(sorted, us, count * sizeof *us);
    const double limit = beyond_clocks * quantile(sorted, count, 0);
    int sound = 1;
    while (sound < count && sorted[sound] <= limit)
        sound++;
    for (int round = 0; round < count; round++) {
        if (us[round] > limit)
            us[round] = quantile(sorted, sound, 0.5);
    }
}

/* Tukey's median polish, in products. */
void samples_summarise(const struct samples *samples, struct duration *times)
{
    enum { PASSES = 3 };
    struct samples sound = *samples;
    for (int lane = 0; lane < sound.lanes; lane++) {
        replace_stalls(sound.us[lane], sound.counts[lane]);
        times[lane].us = lane_quantile(&sound, lane, nullptr, 0.5);
        times[lane].spread = (lane_quantile(samples, lane, nullptr, 0.75) -
                              lane_quantile(samples, lane, nullptr, 0.25)) /
                             lane_quantile(samples, lane, nullptr, 0.5);
    }
    /* A lane that is alone cannot tell its pace from its time. */
    for (int pass = 0; sound.lanes > 1 && pass < PASSES; pass++) {
        /* The medians of lanes that stopped early are off, so the first pace is lane 0's. */
        double paces[SAMPLES_MAX_ROUNDS] = {};
        estimate_paces(&sound, pass ? sound.lanes : 1, times, paces);
        for (int lane = 0; lane < sound.lanes; lane++)
            times[lane].us = lane_quantile(&sound, lane, paces, 0.5);
    }
}
