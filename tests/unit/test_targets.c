/*
 * For each NVIDIA target, a seeded kernel for every instruction that is generated, with the loaders
 * in turn. Each must assemble, and pass a winner's verification in the simulator.
 */
#include "kernels/assembler.h"
#include "kernels/compile.h"
#include "kernels/problem_fields.h"
#include "search/cases.h"
#include "tests/unit/support_bench.h"

static bool assembles(const struct plan *plan, struct tt_error *error)
{
    g_autoptr(GBytes) ptx = compile_product(plan, CODE_OBJECT, error);
    g_autoptr(GBytes) binary = ptx ? assembler_run(plan->target, ptx, error) : nullptr;
    return binary != nullptr;
}

static bool is_generated(const struct target *target, const struct instruction *row,
                         const struct tt_problem *problem)
{
    const struct config bare = {.family = (int)row->family,
                                .instr_shape = {row->m, row->n_least, row->k},
                                .warps_per_cta = {1, 1}};
    struct rejection why = {};
    plan_make(&(struct plan){}, target, problem, &bare, &why);
    return why.rule != RULE_INSTRUCTION;
}

/* Returns whether there was such a kernel to try. */
static bool try_row(struct bench *bench, const struct instruction *row, unsigned inputs,
                    enum loader loader)
{
    struct tt_problem problem;
    if (!bench_draw_problem(bench, inputs, &problem) || !is_generated(bench->target, row, &problem))
        return false;
    struct pins pins = {
        .knobs = KNOB_BIT(KNOB_FAMILY) | KNOB_BIT(KNOB_LOADER),
        .values = {.family = (int)row->family, .loader = (int)loader},
    };
    struct plan plan;
    struct tt_error error = {};
    do {
        if (!cases_draw(bench->random, bench->target, &problem, &pins, &plan, &error))
            fail_msg("%s", error.message);
    } while (plan.instruction != row);
    if (!assembles(&plan, &error) || !bench_verifies(bench, &plan, &error)) {
        g_autofree char *shape = problem_to_text(&problem);
        g_autofree char *config = config_to_text(&plan.config, KNOBS_ALL);
        print_error("%s %s: %s\n", shape, config, error.message);
        bench->failures++;
    }
    return true;
}

/* A row for f32 and other types is tried twice, since f32 has no other. */
static void try_family(struct bench *bench, enum family family)
{
    enum loader loaders[LOADER_COUNT] = {};
    int loader_count = 0, tried = 0;
    for (enum loader loader = 0; loader < LOADER_COUNT; loader++) {
        if (plan_has_loader(bench->target, family, loader))
            loaders[loader_count++] = loader;
    }
    size_t count = 0;
    const struct instruction *rows = instruction_table(family, &count);
    for (const struct instruction *row = rows; loader_count && row < rows + count; row++) {
        if (!target_is(bench->target, row->isas))
            continue;
        const unsigned parts[] = {row->inputs & ~DTYPE_BIT(TT_F32),
                                  row->inputs & DTYPE_BIT(TT_F32)};
        for (size_t i = 0; i < G_N_ELEMENTS(parts) && parts[i]; i++)
            tried += try_row(bench, row, parts[i], loaders[tried % loader_count]);
    }
    assert_true(tried >= loader_count);
}

static void kernels_assemble_and_verify(void **state)
{
    g_autofree char *ptxas = g_find_program_in_path("ptxas");
    if (!ptxas) {
        print_message("ptxas is not on PATH\n");
        skip();
    }
    struct bench *bench = *state;
    const struct target *target = bench->target;
    bench_open(bench);
    const struct types plain = {TT_F16, TT_F16, TT_F32};
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        if (plan_has_family(target, family, plain))
            try_family(bench, family);
    }
    assert_int_equal(bench->failures, 0);
}

int main(void)
{
    /* The others differ from these only in their limits. */
    static const char *const names[] = {
#ifndef __SANITIZE_ADDRESS__ /* one target reaches all of the code */
        "sm_75", "sm_80", "sm_86", "sm_89", "sm_100", "sm_120",
#endif
        "sm_90"};
    struct CMUnitTest tests[G_N_ELEMENTS(names)];
    static struct bench benches[G_N_ELEMENTS(names)]; /* their devices stay open until the end */
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        benches[i].target = target_find(names[i], nullptr);
        tests[i] = (struct CMUnitTest){.name = names[i],
                                       .test_func = kernels_assemble_and_verify,
                                       .initial_state = &benches[i]};
    }
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
