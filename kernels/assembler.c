#include "kernels/assembler.h"

#include "kernels/code_object.h"
#include "kernels/runtime/library.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

bool assembler_check_notes(const char *notes, struct tt_error *error)
{
    const char *note = strstr(notes, "(C75");
    return !note ||
           tt_fail(error, TT_KERNEL, "the assembler reports: %.*s", (int)strcspn(note, "\n"), note);
}

/* X(symbol, result, parameters), from nvPTXCompiler.h. A result of 0 is success. */
#define LIBRARY_FUNCTIONS(X)                                         \
    X(nvPTXCompilerCreate, int, (void **, size_t, const char *))     \
    X(nvPTXCompilerCompile, int, (void *, int, const char *const *)) \
    X(nvPTXCompilerGetCompiledProgramSize, int, (void *, size_t *))  \
    X(nvPTXCompilerGetCompiledProgram, int, (void *, char *))        \
    X(nvPTXCompilerGetInfoLogSize, int, (void *, size_t *))          \
    X(nvPTXCompilerGetInfoLog, int, (void *, char *))                \
    X(nvPTXCompilerGetErrorLogSize, int, (void *, size_t *))         \
    X(nvPTXCompilerGetErrorLog, int, (void *, char *))               \
    X(nvPTXCompilerDestroy, int, (void **))

struct library {
    LIBRARY_FUNCTIONS(TT_FUNCTION_MEMBER)
};

static bool open_library(struct library *library)
{
    static const char *const files[] = {"libnvidia-ptxjitcompiler.so.1", nullptr};
    static const struct tt_symbol symbols[] = {
#define X(name, result, parameters) {#name, offsetof(struct library, name)},
        LIBRARY_FUNCTIONS(X)
#undef X
    };
    return tt_library_open(files, symbols, G_N_ELEMENTS(symbols), library, nullptr);
}

/* One of the compiler's outputs, followed by a NUL. */
static GString *fetch(void *compiler, int (*measure)(void *, size_t *), int (*copy)(void *, char *))
{
    size_t size = 0;
    measure(compiler, &size);
    GString *output = g_string_set_size(g_string_new(nullptr), size);
    if (size)
        copy(compiler, output->str);
    return output;
}

static GBytes *run_library(const struct library *library, const struct target *target,
                           const char *ptx, struct tt_error *error)
{
    void *compiler = nullptr;
    if (library->nvPTXCompilerCreate(&compiler, strlen(ptx), ptx)) {
        tt_fail(error, TT_ENVIRONMENT, "the driver's assembler did not start");
        return nullptr;
    }
    const char *const options[] = {"--verbose", "--gpu-name", target->cpu};
    const int result = library->nvPTXCompilerCompile(compiler, G_N_ELEMENTS(options), options);
    g_autoptr(GString) notes =
        fetch(compiler, library->nvPTXCompilerGetInfoLogSize, library->nvPTXCompilerGetInfoLog);
    g_autoptr(GString) errors =
        fetch(compiler, library->nvPTXCompilerGetErrorLogSize, library->nvPTXCompilerGetErrorLog);
    GBytes *binary = nullptr;
    if (result) /* without a complaint about the code, it was memory or the like */
        tt_fail(error, errors->len ? TT_KERNEL : TT_ENVIRONMENT,
                "the assembler failed with status %d: %s", result, errors->str);
    else if (assembler_check_notes(notes->str, error))
        binary =
            g_string_free_to_bytes(fetch(compiler, library->nvPTXCompilerGetCompiledProgramSize,
                                         library->nvPTXCompilerGetCompiledProgram));
    library->nvPTXCompilerDestroy(&compiler);
    return binary;
}

static bool is_from_outside(int signal_number)
{
    return signal_number == SIGKILL || signal_number == SIGTERM || signal_number == SIGINT;
}

static GBytes *run_ptxas_into(const struct target *target, const char *ptx, const char *output,
                              struct tt_error *error)
{
    g_autoptr(GError) failure = nullptr;
    g_autoptr(GSubprocess) ptxas = g_subprocess_new(
        G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &failure, "ptxas",
        "--verbose", "--gpu-name", target->cpu, "--output-file", output, "-", nullptr);

    g_autofree char *notes = nullptr;
    if (!ptxas || !g_subprocess_communicate_utf8(ptxas, ptx, nullptr, nullptr, &notes, &failure)) {
        tt_fail(error, TT_ENVIRONMENT, "assembling needs an NVIDIA driver, or ptxas on PATH: %s",
                failure->message);
        return nullptr;
    }
    char *binary = nullptr;
    gsize size = 0;
    if (g_subprocess_get_if_signaled(ptxas) && is_from_outside(g_subprocess_get_term_sig(ptxas)))
        tt_fail(error, TT_HALTED, "ptxas was killed");
    else if (!g_subprocess_get_successful(ptxas))
        tt_fail(error, TT_KERNEL, "%s", g_strchomp(notes));
    else if (assembler_check_notes(notes, error) &&
             !g_file_get_contents(output, &binary, &size, &failure))
        tt_fail(error, TT_ENVIRONMENT, "%s", failure->message);
    return binary ? g_bytes_new_take(binary, size) : nullptr;
}

static GBytes *run_ptxas(const struct target *target, const char *ptx, struct tt_error *error)
{
    g_autoptr(GError) failure = nullptr;
    g_autofree char *output = nullptr;
    const int file = g_file_open_tmp("tiletune-XXXXXX.cubin", &output, &failure);
    if (file < 0) {
        tt_fail(error, TT_ENVIRONMENT, "%s", failure->message);
        return nullptr;
    }
    g_close(file, nullptr);
    GBytes *binary = run_ptxas_into(target, ptx, output, error);
    g_unlink(output);
    return binary;
}

GBytes *assembler_run(const struct target *target, GBytes *object, struct tt_error *error)
{
    if (target_is(target, ISA_AMD))
        return code_object_link(object, error);
    g_autofree char *text = g_strndup(g_bytes_get_data(object, nullptr), g_bytes_get_size(object));
    struct library library;
    return open_library(&library) ? run_library(&library, target, text, error)
                                  : run_ptxas(target, text, error);
}
