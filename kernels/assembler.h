/* NVIDIA's assembler, which turns PTX into a binary. The driver has it built in; ptxas is the same.
 */
#pragma once

#include "kernels/spec/target.h"

#include <glib.h>

/*
 * Reads the assembler's verbose notes. Fails with TT_KERNEL on one of the C75xx series, which say
 * that wgmma was serialised or setmaxnreg ignored: such a kernel is not what its config says.
 */
bool assembler_check_notes(const char *notes, struct tt_error *error);

/* Runs ptxas from PATH, and checks its notes. Fails with TT_ENVIRONMENT if there is none. */
GBytes *assembler_run(const struct target *target, GBytes *ptx, struct tt_error *error);
