/* A seeded sample of the space must assemble, with no serialised instructions. */
#include "kernels/assembler.h"
#include "kernels/compile.h"
#include "kernels/problem_fields.h"
#include "search/cases.h"
#include "search/space.h"
#include "tests/unit/support.h"

static const struct target *hopper_or_skip(void)
{
    g_autofree char *ptxas = g_find_program_in_path("ptxas");
    if (!ptxas) {
        print_message("ptxas is not on PATH\n");
        skip();
    }
    return target_find("sm_90", nullptr);
}

static bool assembles(const struct target *target, GBytes *ptx, struct tt_error *error)
{
    g_autoptr(GBytes) owned = ptx;
    g_autoptr(GBytes) binary = owned ? assembler_run(target, owned, error) : nullptr;
    return binary != nullptr;
}

static void test_sample_assembles(void **)
{
    enum { SAMPLE = 16 };
    const struct target *target = hopper_or_skip();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int failures = 0;
    for (int i = 0; i < SAMPLE; i++) {
        struct plan plan;
        struct tt_error error = {};
        assert_true(cases_draw(random, target, nullptr, &(struct pins){}, &plan, &error));
        if (assembles(target, compile_product(&plan, CODE_ASSEMBLY, &error), &error))
            continue;
        g_autofree char *problem = problem_to_text(&plan.problem);
        g_autofree char *config = config_to_text(&plan.config, KNOBS_ALL);
        print_error("%s %s: %s\n", problem, config, error.message);
        failures++;
    }
    assert_int_equal(failures, 0);
}

static void test_check_kernels_assemble(void **)
{
    static const struct {
        const char *target;
        enum tt_dtype dtype;
    } cases[] = {{"sm_75", TT_F64},  {"sm_75", TT_S8},   {"sm_75", TT_BF16}, {"sm_80", TT_F32},
                 {"sm_89", TT_E4M3}, {"sm_90", TT_BF16}, {"sm_120", TT_F16}};
    hopper_or_skip();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct target *target = target_find(cases[i].target, nullptr);
        const struct tt_problem problem = tt_problem_dense(8, 8, 8, cases[i].dtype, "nt");
        struct tt_error error = {};
        if (!assembles(target, compile_checks(target, &problem, CODE_ASSEMBLY, &error), &error))
            fail_msg("%s", error.message);
    }
}

static void test_notes_reject_serialisation(void **)
{
    assert_true(assembler_check_notes("0 bytes stack frame, 0 bytes spill stores", nullptr));
    assert_false(assembler_check_notes("ptxas info : (C7514) Potential Performance Loss", nullptr));
}

static void test_amd_kernel_that_spills_has_no_object(void **)
{
    const struct target *target = target_find("gfx942", nullptr);
    struct space space = {target, &target->typical,
                          .problem = tt_problem_dense(64, 64, 64, TT_F16, "nt")};
    struct plan plan;
    struct tt_error error = {};
    assert_true(pins_parse(&space.pins, "block=64,64,32 warps_per_cta=1,1", nullptr));
    assert_true(space_first_choice(&space, &plan, &error));
    assert_true(assembles(target, compile_product(&plan, CODE_OBJECT, &error), &error));

    plan.config.waves_per_simd = 8; /* leaves 64 registers, which the sums alone fill */
    assert_null(compile_product(&plan, CODE_OBJECT, &error));
    assert_int_equal(error.status, TT_KERNEL);
    assert_non_null(strstr(error.message, "spills"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sample_assembles),
        cmocka_unit_test(test_check_kernels_assemble),
        cmocka_unit_test(test_notes_reject_serialisation),
        cmocka_unit_test(test_amd_kernel_that_spills_has_no_object),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
