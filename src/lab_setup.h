/* Opening the GPUs that a command line names, for the commands that run kernels. */
#pragma once

#include "search/fleet.h"
#include "src/invocation.h"

/*
 * As fleet_open() and lab_open(), with the call's options. Both give the workload the target's fp8
 * (see workload_settle_fp8()), and tell the user of problems that a simulator will cut down.
 */
bool fleet_open_for(const struct invocation *call, struct fleet *fleet, struct tt_error *error);
struct lab *lab_open_for(const struct invocation *call, struct tt_error *error);
