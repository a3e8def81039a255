#include "kernels/code_object.h"

#include "kernels/runtime/hip.h"

#include <gio/gio.h>
#include <llvm-c/Core.h>
#include <llvm-c/Object.h>

/* The start of the symbol NAME.kd; see "Kernel Descriptor" in LLVM's AMDGPU guide. */
struct kernel_descriptor {
    uint32_t lds_bytes, scratch_bytes;
};

static uint32_t scratch_bytes(LLVMBinaryRef file, LLVMSymbolIteratorRef symbol)
{
    if (!g_str_has_suffix(LLVMGetSymbolName(symbol), ".kd"))
        return 0;
    LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(file);
    LLVMMoveToContainingSection(section, symbol);
    const uint64_t offset = LLVMGetSymbolAddress(symbol) - LLVMGetSectionAddress(section);
    struct kernel_descriptor descriptor;
    memcpy(&descriptor, LLVMGetSectionContents(section) + offset, sizeof descriptor);
    LLVMDisposeSectionIterator(section);
    return GUINT32_FROM_LE(descriptor.scratch_bytes);
}

bool code_object_check_spills(GBytes *object, struct tt_error *error)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        g_bytes_get_data(object, nullptr), g_bytes_get_size(object), "object", false);
    char *message = nullptr;
    LLVMBinaryRef file = LLVMCreateBinary(buffer, nullptr, &message);
    if (!file)
        g_error("%s", message);
    uint32_t most = 0;
    LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(file);
    for (; !LLVMObjectFileIsSymbolIteratorAtEnd(file, symbol); LLVMMoveToNextSymbol(symbol)) {
        const uint32_t bytes = scratch_bytes(file, symbol);
        most = MAX(most, bytes);
    }
    LLVMDisposeSymbolIterator(symbol);
    LLVMDisposeBinary(file);
    LLVMDisposeMemoryBuffer(buffer);
    return most == 0 ||
           tt_fail(error, TT_KERNEL, CODE_OBJECT_SPILLS "%u bytes of registers a thread to memory",
                   most);
}

/* The plain name comes last, since some systems' lld is too old. */
static char *find_lld(void)
{
    const char *named = g_getenv("TILETUNE_LLD");
    if (named && *named)
        return g_strdup(named);
    g_autofree char *rocms_own = g_build_filename(tt_rocm_folder(), "llvm/bin/ld.lld", nullptr);
    char *found = g_find_program_in_path(rocms_own);
    if (!found)
        found = g_find_program_in_path("ld.lld-22");
    return found ? found : g_strdup("ld.lld");
}

static GBytes *fail_linking(const char *cause, struct tt_error *error)
{
    tt_fail(error, TT_ENVIRONMENT,
            "AMD kernels need lld 15 or later: install ROCm's rocm-llvm or your system's lld, or "
            "name an ld.lld in TILETUNE_LLD (%.*s)",
            (int)strcspn(cause, "\n"), cause);
    return nullptr;
}

GBytes *code_object_link(GBytes *object, struct tt_error *error)
{
    const GSubprocessFlags pipes = G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                   G_SUBPROCESS_FLAGS_STDERR_PIPE;
    g_autofree char *program = find_lld();
    g_autoptr(GError) failure = nullptr;
    g_autoptr(GSubprocess) lld =
        g_subprocess_new(pipes, &failure, program, "--shared", "--no-undefined", "--threads=1",
                         "/dev/stdin", "-o", "/dev/stdout", nullptr);
    g_autoptr(GBytes) linked = nullptr, notes = nullptr;
    if (!lld || !g_subprocess_communicate(lld, object, nullptr, &linked, &notes, &failure))
        return fail_linking(failure->message, error);
    if (g_subprocess_get_successful(lld))
        return g_steal_pointer(&linked);
    if (g_subprocess_get_if_signaled(lld) && g_subprocess_get_term_sig(lld) == SIGKILL) {
        tt_fail(error, TT_HALTED, "%s was killed", program);
        return nullptr;
    }
    g_autofree char *cause = g_strdup_printf(
        "%s failed: %.*s", program, (int)g_bytes_get_size(notes),
        g_bytes_get_size(notes) ? (const char *)g_bytes_get_data(notes, nullptr) : "");
    return fail_linking(cause, error);
}
