/*
 * NVIDIA's assembler, which turns PTX into a binary. It needs no GPU.
 *
 * The driver ships it as a library with the PTX Compiler API; without a driver, ptxas from PATH
 * does the same. The driver API's own routes will not do: cuModuleLoadData() holds a lock and keeps
 * the binary to itself, and cuLinkAddData() makes relocatable code, which ignores setmaxnreg.
 */
#pragma once

#include "kernels/spec/target.h"

#include <glib.h>

/*
 * Reads the assembler's verbose notes. Fails with TT_KERNEL on one of the C75xx series, which say
 * that wgmma was serialised or setmaxnreg ignored: such a kernel is not what its config says.
 */
bool assembler_check_notes(const char *notes, struct tt_error *error);

/* Assembles, and checks the notes. Fails with TT_ENVIRONMENT if there is no assembler. */
GBytes *assembler_run(const struct target *target, GBytes *ptx, struct tt_error *error);
