#include "kernels/runtime/cuda_api.h"

bool tt_cuda_open(struct tt_cuda *cuda, struct tt_error *error)
{
    static const char *const files[] = {"libcuda.so.1", NULL};
    static const struct tt_symbol symbols[] = {
#define X(name, result, parameters) {#name, offsetof(struct tt_cuda, name)},
        TT_CUDA_FUNCTIONS(X)
#undef X
    };
    if (!tt_library_open(files, symbols, sizeof symbols / sizeof *symbols, cuda, error))
        return tt_error_prefix(error, "no GPU: an NVIDIA driver for CUDA 12.4 or later is needed");
    return tt_cuda_check(cuda, cuda->cuInit(0), "no GPU: the NVIDIA driver did not start", error);
}

static enum tt_status classify(int result)
{
    if (result == TT_CUDA_ERROR_OUT_OF_MEMORY)
        return TT_NO_MEMORY;
    const bool in_launch =
        result >= TT_CUDA_ERROR_ILLEGAL_ADDRESS && result <= TT_CUDA_ERROR_LAUNCH_FAILED;
    return in_launch ? TT_KERNEL : TT_ENVIRONMENT;
}

bool tt_cuda_check(const struct tt_cuda *cuda, int result, const char *action,
                   struct tt_error *error)
{
    if (result == TT_CUDA_SUCCESS)
        return true;
    const char *text = NULL;
    cuda->cuGetErrorString(result, &text);
    return tt_fail(error, classify(result), "%s: %s (CUDA error %d)", action,
                   text ? text : "unknown error", result);
}
