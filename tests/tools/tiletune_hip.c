/*
 * A tiletune that lends its simulator to the double of HIP, so that kernels launched through that
 * compute. The simulator runs IR, so the linker routes the compiler here, and each code object
 * gets its IR after its end.
 */
#include "kernels/assembler.h"
#include "kernels/compile.h"
#include "kernels/sim/sim.h"
#include "tests/tools/hip_double/double.h"

static const char *ir_of(const void *image)
{
    return (const char *)image + elf_bytes(image);
}

/* Frees `object`, which may be null. */
static GBytes *with_ir(GBytes *object, const char *ir, size_t length)
{
    if (!object)
        return nullptr;
    GByteArray *both =
        g_byte_array_append(g_bytes_unref_to_array(object), (const guint8 *)ir, (guint)length);
    return g_byte_array_free_to_bytes(g_byte_array_append(both, (const guint8 *)"", 1));
}

// NOLINTBEGIN(readability-redundant-parentheses): it mistakes these
typeof(compile_product) __real_compile_product, __wrap_compile_product;
typeof(compile_checks) __real_compile_checks, __wrap_compile_checks;
typeof(assembler_run) __real_assembler_run, __wrap_assembler_run;
// NOLINTEND(readability-redundant-parentheses)

GBytes *__wrap_compile_product(const struct plan *plan, enum code_form form, struct tt_error *error)
{
    g_autoptr(GBytes) ir = __real_compile_product(plan, CODE_IR, error);
    return ir ? with_ir(__real_compile_product(plan, form, error), g_bytes_get_data(ir, nullptr),
                        g_bytes_get_size(ir))
              : nullptr;
}

GBytes *__wrap_compile_checks(const struct target *target, const struct tt_problem *problem,
                              enum code_form form, struct tt_error *error)
{
    g_autoptr(GBytes) ir = __real_compile_checks(target, problem, CODE_IR, error);
    return ir ? with_ir(__real_compile_checks(target, problem, form, error),
                        g_bytes_get_data(ir, nullptr), g_bytes_get_size(ir))
              : nullptr;
}

GBytes *__wrap_assembler_run(const struct target *target, GBytes *object, struct tt_error *error)
{
    const char *ir = ir_of(g_bytes_get_data(object, nullptr));
    return with_ir(__real_assembler_run(target, object, error), ir, strlen(ir));
}

static struct sim *sim;

static void start(const char *architecture)
{
    const struct target *target = target_find(architecture, nullptr);
    sim = target ? sim_new(target, 1) : nullptr;
}

static uint64_t allocate(uint64_t bytes)
{
    return sim_allocate(sim, bytes);
}

static void release(uint64_t address)
{
    sim_release(sim, address);
}

static void *map(uint64_t address, uint64_t bytes)
{
    return sim_map(sim, address, bytes);
}

static void *load(const void *image, const char *name)
{
    g_autoptr(GBytes) ir = g_bytes_new(ir_of(image), strlen(ir_of(image)));
    struct tt_error error;
    struct sim_kernel *kernel = sim_load(sim, ir, name, &error);
    if (!kernel)
        g_error("%s", error.message);
    return kernel;
}

static void unload(void *kernel)
{
    sim_unload(kernel);
}

static bool run(void *kernel, const struct tt_launch *launch, struct tt_error *error)
{
    return sim_launch(sim, kernel, launch, error);
}

const struct hip_engine hip_engine = {start, allocate, release, map, load, unload, run};
