/*
 * AMD's code objects: ELF files that LLVM makes relocatable, and that HIP loads only once linked.
 */
#pragma once

#include "kernels/runtime/error.h"

#include <glib.h>

/* LLVM's default, 6, would need ROCm 6.3. */
enum { CODE_OBJECT_VERSION = 500 };

#define CODE_OBJECT_SPILLS "it spills "

/* Fails with TT_KERNEL, and a message that starts so, if a kernel in the object keeps registers in
 * scratch memory. */
bool code_object_check_spills(GBytes *object, struct tt_error *error);

/* Runs lld, which has no C API. Fails with TT_ENVIRONMENT if that is missing or fails. */
GBytes *code_object_link(GBytes *object, struct tt_error *error);
