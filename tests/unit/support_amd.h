/* What the tests of AMD's kernels share. */
#pragma once

#include "kernels/spec/target.h"
#include "tests/unit/support.h"

#include <glib.h>

/* One target of each instruction set. */
enum { AMD_TARGET_COUNT = 7 };
const struct target *amd_target(int index);

/* The mnemonics of the innermost loop with matrix instructions, by llvm-objdump. */
GStrv disassemble_main_loop(GBytes *code_object);
