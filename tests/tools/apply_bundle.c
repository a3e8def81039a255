/*
 * apply_bundle BUNDLE MxNxK [FIELD VALUE]...: computes one product on the first NVIDIA GPU, through
 * libtiletune. It reads A and then B from standard input, and writes C to standard output.
 * The fields that count are dtype, out and batch_invariant.
 */
#include "kernels/problem_fields.h"
#include "kernels/runtime/driver.h"
#include "kernels/runtime/tiletune.h"

#include <stdio.h>

static struct tt_driver driver;
static struct tt_error error;

static void require(bool done, const char *reason)
{
    if (!done)
        g_error("%s", reason);
}

#define CALL(call) require(tt_driver_check(&driver, driver.call, #call, &error), error.message)

static struct tt_problem read_problem(char **words)
{
    struct problem_draft draft = {};
    struct tt_problem problem;
    require(problem_draft_set_shape(&draft, *words++, &error), error.message);
    for (; words[0] && words[1]; words += 2) {
        for (enum field field = 0; field < FIELD_COUNT; field++) {
            if (g_str_equal(words[0], field_name(field)))
                require(problem_draft_set(&draft, field, words[1], &error), error.message);
        }
    }
    require(problem_draft_finish(&draft, &problem, &error), error.message);
    return problem;
}

/* Between standard input or output and the GPU. */
static void transfer(const struct tt_problem *problem, enum tt_operand operand, uint64_t address)
{
    const struct tt_matrix matrix = tt_problem_matrix(problem, operand);
    const size_t bytes = tt_matrix_bytes(matrix), width = bytes / matrix.rows;
    const bool input = operand != TT_C;
    g_autofree void *host = g_malloc(bytes);
    struct tt_driver_copy copy = {
        .from = {.host = host, .device = address, .pitch = width},
        .width = width,
        .height = matrix.rows,
    };
    copy.to = copy.from;
    copy.from.memory_type = input ? TT_DRIVER_HOST_MEMORY : TT_DRIVER_DEVICE_MEMORY;
    copy.to.memory_type = input ? TT_DRIVER_DEVICE_MEMORY : TT_DRIVER_HOST_MEMORY;
    require(!input || fread(host, bytes, 1, stdin) == 1, "the input is too short");
    CALL(memory_copy(&copy));
    require(input || fwrite(host, bytes, 1, stdout) == 1, "cannot write");
}

static void *allocate(uint64_t bytes)
{
    uint64_t address = 0;
    CALL(memory_allocate(&address, MAX(bytes, 1)));
    return (void *)address; // NOLINT(performance-no-int-to-ptr): as the library takes it
}

int main(int argc, char **argv)
{
    require(argc >= 3, "give a bundle and a shape");
    const struct tt_problem problem = read_problem(&argv[2]);
    const struct tiletune_problem wanted = {
        .m = problem.m,
        .n = problem.n,
        .k = problem.k,
        .a_type = TILETUNE_F16 + (int)problem.dtype[TT_A],
        .b_type = TILETUNE_F16 + (int)problem.dtype[TT_B],
        .c_type = TILETUNE_F16 + (int)problem.dtype[TT_C],
        .batch_invariant = problem.batch_invariant,
    };
    void *context = nullptr;
    require(tt_driver_open(&driver, TT_NVIDIA, &error), error.message);
    CALL(cuda.cuDevicePrimaryCtxRetain(&context, 0));
    CALL(cuda.cuCtxSetCurrent(context));

    struct tiletune_bundle *bundle = nullptr;
    struct tiletune_kernel kernel = {};
    if (tiletune_open(argv[1], TILETUNE_EVEN_IF_SLOWER, &bundle) ||
        tiletune_find(bundle, &wanted, &kernel))
        g_error("%s", tiletune_reason());
    require(kernel.tuned_m == problem.m, "the kernel is another M's winner");
    const struct tiletune_operands operands = {
        .a = allocate(tt_matrix_bytes(tt_problem_matrix(&problem, TT_A))),
        .b = allocate(tt_matrix_bytes(tt_problem_matrix(&problem, TT_B))),
        .c = allocate(tt_matrix_bytes(tt_problem_matrix(&problem, TT_C))),
        .workspace = allocate(kernel.workspace_bytes),
        .workspace_bytes = kernel.workspace_bytes,
    };
    transfer(&problem, TT_A, (uintptr_t)operands.a);
    transfer(&problem, TT_B, (uintptr_t)operands.b);
    if (tiletune_launch(bundle, &wanted, &operands, nullptr))
        g_error("%s", tiletune_reason());
    CALL(stream_synchronize(nullptr));
    transfer(&problem, TT_C, (uintptr_t)operands.c);
    tiletune_close(bundle);
    return 0;
}
