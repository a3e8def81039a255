/* Words for a launch that went wrong. Both functions set a TT_KERNEL error. */
#pragma once

#include "kernels/sim/machine.h"

void sim_report_fault(const struct sim_thread *thread, const char *cause, struct tt_error *error);

/* Says which threads of the cluster wait where, as far as the message has room. */
void sim_report_deadlock(const struct sim *sim, struct tt_error *error);
