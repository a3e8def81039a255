#include "tests/unit/support_amd.h"

#include <gio/gio.h>
#include <stdlib.h>

const struct target *amd_target(int index)
{
    static const char *const names[AMD_TARGET_COUNT] = {"gfx908",  "gfx90a",  "gfx942", "gfx950",
                                                        "gfx1100", "gfx1200", "gfx1250"};
    return target_find(names[index], nullptr);
}

static GStrv disassemble(GBytes *code_object)
{
    g_autofree char *versioned = g_find_program_in_path("llvm-objdump-22");
    g_autoptr(GSubprocess) objdump =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, nullptr,
                         versioned ? versioned : "llvm-objdump", "--disassemble",
                         "--symbolize-operands", "-", nullptr);
    g_autoptr(GBytes) output = nullptr;
    assert_true(objdump &&
                g_subprocess_communicate(objdump, code_object, nullptr, &output, nullptr, nullptr));
    g_autofree char *text = g_strndup(g_bytes_get_data(output, nullptr), g_bytes_get_size(output));
    return g_strsplit(text, "\n", -1);
}

/* The loop is the stretch between two labels or branches around the first matrix instruction. */
GStrv disassemble_main_loop(GBytes *code_object)
{
    g_auto(GStrv) lines = disassemble(code_object);
    g_autoptr(GPtrArray) mnemonics = g_ptr_array_new_with_free_func(g_free);
    bool multiplies = false;
    for (char **line = lines; *line; line++) {
        const bool is_instruction = **line == '\t';
        if (is_instruction)
            g_ptr_array_add(mnemonics, g_strndup(*line + 1, strcspn(*line + 1, " ")));
        multiplies |= g_str_has_prefix(*line, "\tv_mfma") || g_str_has_prefix(*line, "\tv_wmma");
        if (is_instruction && !g_str_has_prefix(*line, "\ts_cbranch"))
            continue;
        if (multiplies)
            break;
        g_ptr_array_set_size(mnemonics, 0);
    }
    g_ptr_array_add(mnemonics, nullptr);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&mnemonics), false);
}
