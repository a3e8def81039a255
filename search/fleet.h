/* The GPUs of one run: a lab on each, sorted by kind, and one builder that shares out the cores. */
#pragma once

#include "search/lab.h"

struct fleet {
    struct builder *builder;
    GPtrArray *labs;
    GPtrArray *kinds;    /* each a GPtrArray of the labs whose results are filed together */
    struct tt_error gap; /* set if a kind of GPU had to be left out altogether */
};

/*
 * Opens the one device, or for "all" each that the driver shows; of these, it names and leaves out
 * those that are busy or broken. Fails as lab_open() does if none is left. Close it either way.
 */
bool fleet_open(struct fleet *fleet, struct lab_options options, struct tt_error *error);
void fleet_close(struct fleet *fleet);

/* The time that all its GPUs have spent on a kind of job. */
double fleet_seconds(const struct fleet *fleet, enum device_job job);
