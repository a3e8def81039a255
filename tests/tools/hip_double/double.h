/*
 * A stand-in for libamdhip64, libhipblaslt and librocblas, in one shared library. It logs each
 * call, and aborts on one that ROCm would refuse or get wrong.
 *
 *     $DOUBLE_GPUS     each GPU's architecture, between spaces; HIP_VISIBLE_DEVICES selects
 *     $DOUBLE_VERSION  HIP's: 70125424
 *     $DOUBLE_FAIL     "NAME CODE": that function returns the code. For "NAME abort", a kernel of
 *                      that name ends the process, as a memory fault does.
 *     $DOUBLE_FOLDER   gets `log`, with a line "PID FUNCTION DETAILS" for each call, and each code
 *                      object as DIGEST.co
 */
#pragma once

#include "kernels/runtime/error.h"
#include "kernels/runtime/launch.h"

#include <elf.h>
#include <glib.h>

/*
 * Kernels compute something only in a program that exports one of these, and only if they touch
 * none of the large buffers, which are for timing and have no memory behind them.
 */
struct hip_engine {
    void (*start)(const char *architecture);
    uint64_t (*allocate)(uint64_t bytes);
    void (*release)(uint64_t address);
    void *(*map)(uint64_t address, uint64_t bytes);
    void *(*load)(const void *image, const char *name);
    void (*unload)(void *kernel);
    bool (*run)(void *kernel, const struct tt_launch *launch, struct tt_error *error);
};

[[gnu::weak]] extern const struct hip_engine hip_engine;

/* As HIP finds it: the section headers come last. */
static inline size_t elf_bytes(const void *image)
{
    const Elf64_Ehdr *header = image;
    return header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
}

/* ---- Between the double's own files */

/* Logs the call, and returns from it if $DOUBLE_FAIL says so. */
#define ENTER()                                  \
    do {                                         \
        const int code = double_enter(__func__); \
        if (code)                                \
            return code;                         \
    } while (0)

int double_enter(const char *function);

#define REQUIRE(condition) ((condition) ? (void)0 : double_abort(__func__, #condition))

[[noreturn]] void double_abort(const char *function, const char *condition);

int double_version(void);

/* The host's view of device memory, or null if nothing is behind it. */
void *double_map(uint64_t address, uint64_t bytes);

bool double_is_capturing(void);

/* Runs work on the stream, or records it. `run` gets a copy of `work`, and returns microseconds. */
void double_queue(void *stream, double (*run)(const void *work), const void *work, size_t bytes);
