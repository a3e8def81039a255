/*
 * The last step to a binary, which needs no GPU: NVIDIA's assembler for PTX, and lld for AMD.
 *
 * NVIDIA's driver ships its assembler as a library; without a driver, ptxas from PATH does the
 * same. The driver API's own routes will not do: cuModuleLoadData() holds a lock and keeps the
 * binary to itself, and cuLinkAddData() makes relocatable code, which ignores setmaxnreg.
 */
#pragma once

#include "kernels/spec/target.h"

#include <glib.h>

/*
 * Reads the assembler's verbose notes. Fails with TT_KERNEL on one of the C75xx series, which say
 * that wgmma was serialised or setmaxnreg ignored: such a kernel is not what its config says.
 */
bool assembler_check_notes(const char *notes, struct tt_error *error);

/* Takes a CODE_OBJECT. Fails with TT_ENVIRONMENT if there is no assembler or linker. */
GBytes *assembler_run(const struct target *target, GBytes *object, struct tt_error *error);
