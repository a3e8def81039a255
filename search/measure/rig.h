/* The test rig: a device, a problem and the kernels that check it. It lives in the GPU's worker. */
#pragma once

#include "kernels/emit/checks/checks.h"
#include "search/device.h"

enum { ENTRANT_OURS = -1 };

/* What is verified or timed. Plain data; a generated kernel's binary travels beside it. */
struct entrant {
    int vendor_candidate; /* or ENTRANT_OURS */
    struct tt_recipe recipe;
    int resident_clusters; /* to launch it on; 0 for as many as the GPU has */
};

/* An entrant that is ready to launch. */
struct runner {
    struct entrant entrant;
    struct device_kernel *kernels[TT_PASS_COUNT]; /* those that its recipe runs */
};

struct rig {
    struct device *device;
    struct tt_problem problem;
    double limit_s; /* what one launch of a candidate may take */
    GBytes *check_binary;
    struct device_kernel *checks[CHECK_KERNEL_COUNT];
};

/* Operands start on boundaries of this many bytes, as they do from an allocator. */
enum { RIG_ALIGNMENT = 1024 };

/* Turns to a problem. `check_binary` is compile_checks() for it. Fails with TT_NO_MEMORY. */
bool rig_turn_to(struct rig *rig, const struct tt_problem *problem, GBytes *check_binary,
                 struct tt_error *error);

/* The room that an operand takes: a multiple of RIG_ALIGNMENT. */
uint64_t rig_operand_bytes(const struct rig *rig, enum tt_operand operand);

/* The same for a workspace that suits all of our kernels among the runners. */
uint64_t rig_workspace_bytes(const struct rig *rig, const struct runner *runners, int count);

/* The same for all of the epilogue's arrays. */
uint64_t rig_arrays_bytes(const struct rig *rig);

/*
 * A call that has the epilogue's test values, with its arrays from `address` on, and nothing else.
 */
struct tt_call rig_epilogue_call(const struct rig *rig, uint64_t address);

/* `binary` is ignored for the vendor's candidates. */
struct runner rig_load(const struct rig *rig, const struct entrant *entrant, GBytes *binary);
void rig_unload(const struct rig *rig, const struct runner *runner);
void rig_launch(const struct rig *rig, const struct runner *runner, const struct tt_call *call);

/* Launches a check kernel on enough CTAs for `items` threads' worth of work. */
void rig_check(const struct rig *rig, enum check_kernel kernel, uint64_t items,
               const uint64_t *words, int word_count);

/* Writes the MATRIX_WORDS that describe a matrix. */
void rig_matrix_words(uint64_t *words, uint64_t address, struct tt_matrix matrix);

/*
 * Unless the watch is stopped, the process dies of SIGALRM; nothing less ends a kernel that hangs.
 * It gets `limit_s`, and for each launch far more than the problem should take.
 */
void rig_start_watch(const struct rig *rig, int launches);
void rig_stop_watch(void);
