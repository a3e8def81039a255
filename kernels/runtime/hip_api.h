/* What tiletune uses of HIP 6 and 7, besides driver_api.h. */
#pragma once

#include "kernels/runtime/library.h"

#include <stdint.h>

/* X(our name after TT_HIP_, HIP's, value) */
#define TT_HIP_CONSTANTS(X)                                     \
    X(EVENT_WITHOUT_FENCE, hipEventDisableSystemFence, 1 << 29) \
    X(ARGUMENTS, HIP_LAUNCH_PARAM_BUFFER_POINTER, 1)            \
    X(ARGUMENT_BYTES, HIP_LAUNCH_PARAM_BUFFER_SIZE, 2)          \
    X(ARGUMENTS_END, HIP_LAUNCH_PARAM_END, 3)

enum {
#define X(name, hip, value) TT_HIP_##name = (value),
    TT_HIP_CONSTANTS(X)
#undef X
};

/* The units of a version's parts. */
enum { TT_HIP_MAJOR = 10000000, TT_HIP_MINOR = 100000 };

/* hipDeviceProp_tR0600. No attribute gives the architecture. */
struct tt_hip_properties {
    uint64_t before[145];
    char architecture[256]; /* "gfx942:sramecc+:xnack-" */
    uint64_t after[7];
};

/* X(symbol, result, parameters). Without its suffix, the second takes the struct of ROCm 5. */
#define TT_HIP_FUNCTIONS(X)                                                                  \
    X(hipGetErrorString, const char *, (int))                                                \
    X(hipGetDevicePropertiesR0600, int, (struct tt_hip_properties *, int))                   \
    X(hipDeviceGetPCIBusId, int, (char *, int, int))                                         \
    X(hipSetDevice, int, (int))                                                              \
    X(hipModuleLaunchKernel, int,                                                            \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, \
       void **, void **))

struct tt_hip {
    TT_HIP_FUNCTIONS(TT_FUNCTION_MEMBER)
};
