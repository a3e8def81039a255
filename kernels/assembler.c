#include "kernels/assembler.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

bool assembler_check_notes(const char *notes, struct tt_error *error)
{
    const char *note = strstr(notes, "(C75");
    return !note ||
           tt_fail(error, TT_KERNEL, "the assembler reports: %.*s", (int)strcspn(note, "\n"), note);
}

static GBytes *run_ptxas(const struct target *target, GBytes *ptx, const char *output,
                         struct tt_error *error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GSubprocess) ptxas = g_subprocess_new(
        G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &failure, "ptxas",
        "--verbose", "--gpu-name", target->cpu, "--output-file", output, "-", NULL);
    g_autofree char *input = g_strndup(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    g_autofree char *notes = NULL;
    if (!ptxas || !g_subprocess_communicate_utf8(ptxas, input, NULL, NULL, &notes, &failure)) {
        tt_fail(error, TT_ENVIRONMENT, "ptxas from the CUDA toolkit must be on PATH: %s",
                failure->message);
        return NULL;
    }
    char *binary = NULL;
    gsize size = 0;
    if (!g_subprocess_get_successful(ptxas))
        tt_fail(error, TT_KERNEL, "%s", g_strchomp(notes));
    else if (assembler_check_notes(notes, error) &&
             !g_file_get_contents(output, &binary, &size, &failure))
        tt_fail(error, TT_ENVIRONMENT, "%s", failure->message);
    return binary ? g_bytes_new_take(binary, size) : NULL;
}

GBytes *assembler_run(const struct target *target, GBytes *ptx, struct tt_error *error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = NULL;
    const int file = g_file_open_tmp("tiletune-XXXXXX.cubin", &output, &failure);
    if (file < 0) {
        tt_fail(error, TT_ENVIRONMENT, "%s", failure->message);
        return NULL;
    }
    g_close(file, NULL);
    GBytes *binary = run_ptxas(target, ptx, output, error);
    g_unlink(output);
    return binary;
}
