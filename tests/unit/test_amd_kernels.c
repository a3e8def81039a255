/*
 * For each AMD target, a seeded kernel for every instruction that the generator can choose. Each
 * must link to a code object that holds the instruction, and pass a winner's verification in the
 * simulator. Layouts, edges, epilogues and the other knobs are drawn at random.
 */
#include "kernels/assembler.h"
#include "kernels/code_object.h"
#include "kernels/compile.h"
#include "kernels/problem_fields.h"
#include "search/cases.h"
#include "tests/unit/support_amd.h"
#include "tests/unit/support_bench.h"

/*
 * What intrinsics and mnemonics spell alike: "mfma.f32.4x4x4bf16.1k" is v_mfma_f32_4x4x4_16b_bf16.
 */
static char *bare_name(const char *name)
{
    g_autoptr(GRegex) extras =
        g_regex_new("^llvm.amdgcn|^v_|[._](16b|1k)(?![a-z])|[.]scale|[._]", 0, 0, nullptr);
    return g_regex_replace_literal(extras, name, -1, 0, "", 0, nullptr);
}

static bool holds_instruction(GBytes *binary, const struct plan *plan, struct tt_error *error)
{
    if (plan->config.family == FAMILY_SIMT)
        return true;
    struct types types = types_of(&plan->problem);
    if (plan->config.transposed)
        types = (struct types){types.b, types.a, types.accumulator};
    g_autofree char *name = instruction_name(plan->instruction, types, plan->instruction->n_least);
    g_autofree char *wanted = bare_name(name);
    g_auto(GStrv) loop = disassemble_main_loop(binary);
    for (char **mnemonic = loop; *mnemonic; mnemonic++) {
        g_autofree char *found = bare_name(*mnemonic);
        if (strcmp(found, wanted) == 0)
            return true;
    }
    return tt_fail(error, TT_KERNEL, "the main loop lacks %s", name);
}

/*
 * Large tiles would only take longer. A config that spills is drawn again, as the tuner drops it.
 */
static GBytes *draw_kernel(struct bench *bench, const struct tt_problem *problem,
                           const struct pins *pins, struct plan *plan, struct tt_error *error)
{
    enum { MOST_SUMS = 32, MOST_K = 128, MOST_THREADS = 256 };
    for (;;) {
        if (!cases_draw(bench->random, bench->target, problem, pins, plan, error))
            return nullptr;
        if (plan->accumulators > MOST_SUMS || plan->recipe.threads > MOST_THREADS ||
            plan->config.block[AXIS_K] > MOST_K * (plan->config.family == FAMILY_SIMT ? 8 : 1))
            continue;
        g_autoptr(GBytes) object = compile_product(plan, CODE_OBJECT, error);
        if (object || !g_str_has_prefix(error->message, CODE_OBJECT_SPILLS))
            return object ? assembler_run(bench->target, object, error) : nullptr;
    }
}

static void try_kernel(struct bench *bench, struct types types, const struct pins *pins)
{
    struct tt_problem problem;
    const bool fp8 = tt_dtype_is_fnuz(types.a);
    assert_true(bench_draw_problem(bench, DTYPE_BIT(fp8 ? TT_E4M3 : types.a), &problem));
    problem.dtype[TT_A] = types.a;
    problem.dtype[TT_B] = types.b;
    if (pins->values.loader == LOADER_ASYNC) { /* direct loads need whole pieces */
        problem.k = 128;
        for (enum tt_operand input = TT_A; input <= TT_B; input++)
            problem.ld[input] = 128;
    }
    struct plan plan = {};
    struct tt_error error = {};
    g_autoptr(GBytes) binary = draw_kernel(bench, &problem, pins, &plan, &error);
    if (binary && holds_instruction(binary, &plan, &error) && bench_verifies(bench, &plan, &error))
        return;
    g_autofree char *shape = problem_to_text(&problem);
    g_autofree char *config = config_to_text(&plan.config, KNOBS_ALL);
    print_error("%s %s: %s\n", shape, config, error.message);
    bench->failures++;
}

/* Returns how many kernels it tried: one for each row. */
static int try_types(struct bench *bench, enum family family, struct types types)
{
    int tried = 0;
    for (const struct instruction *row = nullptr;
         (row = instruction_next(bench->target, family, types, row)); tried++) {
        const bool direct = plan_has_loader(bench->target, family, LOADER_ASYNC) &&
                            family != FAMILY_SIMT && g_rand_int_range(bench->random, 0, 3) == 0;
        struct pins pins = {
            .knobs = KNOB_BIT(KNOB_FAMILY) | KNOB_BIT(KNOB_LOADER),
            .values = {.family = (int)family,
                       .instr_shape = {row->m, row->n_least, row->k},
                       .loader = direct ? LOADER_ASYNC : LOADER_REGISTERS},
        };
        if (family != FAMILY_SIMT)
            pins.knobs |= KNOB_BIT(KNOB_INSTR_SHAPE);
        if (types.a != types.b) /* which keeps the order of the types in the instruction's name */
            pins.knobs |= KNOB_BIT(KNOB_TRANSPOSED);
        try_kernel(bench, types, &pins);
    }
    return tried;
}

/* simt is tried with the types that have no matrix instruction. */
static void kernels_link_and_verify(void **state)
{
    struct bench *bench = *state;
    const enum family matrix = target_is(bench->target, ISA_CDNA) ? FAMILY_MFMA : FAMILY_WMMA;
    bench_open(bench);
    int tried = 0;
    for (int pair = 0; pair < TT_DTYPE_COUNT * TT_DTYPE_COUNT; pair++) {
        struct tt_problem problem = tt_problem_dense(1, 1, 1, pair / TT_DTYPE_COUNT, "nt");
        problem.dtype[TT_B] = pair % TT_DTYPE_COUNT;
        if (!plan_supports(bench->target, &problem, nullptr))
            continue;
        const struct types types = types_of(&problem);
        const int rows = try_types(bench, matrix, types);
        tried += rows || types.a != types.b ? rows : try_types(bench, FAMILY_SIMT, types);
    }
    print_message("%d kernels\n", tried);
    assert_true(tried >= 10);
    assert_int_equal(bench->failures, 0);
}

int main(void)
{
    struct CMUnitTest tests[AMD_TARGET_COUNT];
    static struct bench benches[AMD_TARGET_COUNT];
    for (int i = 0; i < AMD_TARGET_COUNT; i++) {
        benches[i].target = amd_target(i);
        tests[i] = (struct CMUnitTest){.name = benches[i].target->name,
                                       .test_func = kernels_link_and_verify,
                                       .initial_state = &benches[i]};
    }
#ifdef __SANITIZE_ADDRESS__ /* one target reaches most of the code */
    cmocka_set_test_filter("gfx1250");
#endif
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
