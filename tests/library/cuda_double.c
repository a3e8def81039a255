/*
 * A libcuda.so.1 with two H100s that run nothing. Binaries are text, which names them in the log.
 *
 *     $DOUBLE_LOG               gets a line of JSON for each load, unload and launch
 *     $DOUBLE_MAJOR             the compute capability
 *     $DOUBLE_MULTIPROCESSORS
 *     $DOUBLE_FAIL              the name of a function that fails
 */
#include "kernels/runtime/driver.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-identifier-naming): they are NVIDIA's
#define X(name, cuda, hip, parameters) int cuda parameters;
TT_DRIVER_FUNCTIONS(X)
#undef X
#define X(name, result, parameters) result name parameters;
TT_CUDA_FUNCTIONS(X)
#undef X

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201 };

struct module {
    char binary[32], kernel[32];
    int shared_bytes;
};

static int contexts[] = {0, 1}; /* each holds its device */
static thread_local int *current;
static thread_local int maps; /* that were encoded for the next launch */

[[gnu::format(printf, 1, 2)]]
static void record(const char *format, ...)
{
    const char *path = getenv("DOUBLE_LOG");
    FILE *log = path ? fopen(path, "ae") : nullptr;
    if (!log)
        abort();
    va_list args;
    va_start(args, format);
    vfprintf(log, format, args);
    va_end(args);
    fclose(log);
}

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, nullptr, 10) : otherwise;
}

static int outcome(const char *function)
{
    const char *failing = getenv("DOUBLE_FAIL");
    if (failing && strcmp(failing, function) == 0)
        return INVALID_VALUE;
    return current ? 0 : INVALID_CONTEXT;
}

int cuInit(unsigned flags)
{
    return flags ? INVALID_VALUE : 0;
}

int cuGetErrorString(int result, const char **text)
{
    *text = result == INVALID_VALUE ? "invalid argument" : "invalid device context";
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = &contexts[device];
    return 0;
}

int cuCtxSetCurrent(void *context)
{
    current = context;
    return 0;
}

int cuCtxGetCurrent(void **context)
{
    *context = current;
    return 0;
}

int cuCtxGetDevice(int *device)
{
    *device = current ? *current : -1;
    return outcome(__func__);
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const int values[] = {[16] = setting("DOUBLE_MULTIPROCESSORS", 132),
                          [38] = 50 << 20,
                          [75] = setting("DOUBLE_MAJOR", 9),
                          [97] = 227 << 10};
    if (device < 0 || attribute >= (int)(sizeof values / sizeof *values))
        return INVALID_VALUE;
    *value = values[attribute];
    return 0;
}

int cuModuleLoadData(void **handle, const void *binary)
{
    struct module *module = *handle = calloc(1, sizeof *module);
    sscanf(binary, "%31s", module->binary);
    record("{\"call\": \"load\", \"binary\": \"%s\"}\n", module->binary);
    return outcome(__func__);
}

int cuModuleUnload(void *module)
{
    record("{\"call\": \"unload\", \"binary\": \"%s\"}\n", ((struct module *)module)->binary);
    free(module);
    return 0;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    sscanf(name, "%31s", ((struct module *)module)->kernel);
    *function = module;
    return outcome(__func__);
}

int cuFuncSetAttribute(void *function, int attribute, int value)
{
    if (attribute == TT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        ((struct module *)function)->shared_bytes = value;
    return outcome(__func__);
}

/* Fewer than a typical H100 has, so that a test sees who asked. */
int cuOccupancyMaxActiveClusters(int *clusters, void *function,
                                 const struct tt_cuda_launch_config *config)
{
    *clusters = 120 / (int)config->grid[0];
    return function ? outcome(__func__) : INVALID_VALUE;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
int cuTensorMapEncodeTiled(struct tt_cuda_tensor_map *map, int kind, uint32_t rank, void *address,
                           const uint64_t *extents, const uint64_t *strides, const uint32_t *box,
                           const uint32_t *steps, int interleave, int swizzle, int promotion,
                           int fill)
{
    maps++;
    return (uintptr_t)address % 16 || strides[0] % 16 ? INVALID_VALUE : outcome(__func__);
}

int cuLaunchKernelEx(const struct tt_cuda_launch_config *config, void *function, void **parameters,
                     void **extra)
{
    const struct module *module = function;
    const uint64_t *const *words = (const uint64_t *const *)parameters + maps;
    maps = 0;
    if (outcome(__func__) || (int)config->shared_bytes > module->shared_bytes)
        return INVALID_VALUE;
    record(
        "{\"call\": \"launch\", \"binary\": \"%s\", \"kernel\": \"%s\", \"ctas\": %u, \"stream\": "
        "%" PRIuPTR ", \"a\": %" PRIu64 ", \"c\": %" PRIu64 ", \"m\": %" PRIu64
        ", \"bias\": %" PRIu64 "}\n",
        module->binary, module->kernel, config->grid[0], (uintptr_t)config->stream,
        *words[TT_WORD_A], *words[TT_WORD_C], *words[TT_WORD_M],
        *words[TT_WORD_ARRAYS + TT_ARRAY_BIAS]);
    return 0;
}
// NOLINTEND(misc-unused-parameters)
// NOLINTEND(readability-identifier-naming)
