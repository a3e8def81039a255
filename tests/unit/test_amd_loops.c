/* What makes AMD's main loops fast and right, as far as that shows without a GPU. */
#include "kernels/assembler.h"
#include "kernels/sim/floats.h"
#include "search/space.h"
#include "tests/unit/support_amd.h"
#include "tests/unit/support_sim.h"

#include <math.h>

static struct plan first_choice(const struct target *target, struct tt_problem problem,
                                const char *keys)
{
    struct space space = {.target = target, .gpu = &target->typical, .problem = problem};
    struct plan plan = {.target = target};
    struct tt_error error = {};
    if (!pins_parse(&space.pins, keys, &error) || !space_first_choice(&space, &plan, &error))
        fail_msg("%s: %s", keys, error.message);
    return plan;
}

static int count(GStrv loop, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, nullptr);
    int found = 0;
    for (char **mnemonic = loop; *mnemonic; mnemonic++)
        found += g_regex_match(regex, *mnemonic, 0, nullptr);
    return found;
}

/* The columns of the table in docs/amd.md. */
static void print_mix(const struct plan *plan, GStrv loop)
{
    g_autofree char *config = config_to_text(
        &plan->config, KNOB_BIT(KNOB_INSTR_SHAPE) | KNOB_BIT(KNOB_WARPS_PER_CTA) |
                           KNOB_BIT(KNOB_BLOCK) | KNOB_BIT(KNOB_STAGES) | KNOB_BIT(KNOB_LOADER));
    print_message("%s %s: %d matrix, %d global, %d LDS reads, %d LDS writes, %d other vector, "
                  "%d scalar\n",
                  plan->target->name, config, count(loop, "^v_(mfma|wmma)"),
                  count(loop, "^(buffer|global)_"), count(loop, "^ds_(read|load)"),
                  count(loop, "^ds_(write|store)"), count(loop, "^v_(?!mfma|wmma)"),
                  count(loop, "^s_"));
}

static void the_first_choice_for_a_large_product_has_a_clean_loop(void **)
{
    for (int i = 0; i < AMD_TARGET_COUNT; i++) {
        const struct plan plan =
            first_choice(amd_target(i), tt_problem_dense(4096, 4096, 4096, TT_F16, "nt"), "");
        struct tt_error error = {};
        g_autoptr(GBytes) object = compile_product(&plan, CODE_OBJECT, &error); /* no spills */
        g_autoptr(GBytes) binary = object ? assembler_run(plan.target, object, &error) : nullptr;
        if (!binary)
            fail_msg("%s: %s", plan.target->name, error.message);
        g_auto(GStrv) loop = disassemble_main_loop(binary);
        print_mix(&plan, loop);
        int copies = 0;
        for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
            assert_int_equal(plan_access(&plan, which).ways, 1);
            copies += plan_copies(&plan, &plan.sides[which]);
        }
        assert_int_equal(count(loop, "^(buffer|global|flat|scratch)_"), copies);
        assert_int_equal(count(loop, "^(buffer|global)_load.*(dwordx4|b128)$"), copies);
        assert_int_equal(count(loop, "^ds_"), count(loop, "^ds_.*b128$"));
        assert_int_equal(count(loop, "^v_accvgpr"), 0);
    }
}

/* Any modifier after the address would name a cache policy. */
static void the_flush_goes_through_the_caches(void **)
{
    const struct tt_problem problem = tt_problem_dense(8, 8, 8, TT_S8, "nt");
    for (const char *const *name = (const char *[]){"gfx942", "gfx1100", nullptr}; *name; name++) {
        g_autoptr(GBytes) code =
            compile_checks(target_find(*name, nullptr), &problem, CODE_ASSEMBLY, nullptr);
        const char *sweep = strstr(g_bytes_get_data(code, nullptr), "\nsweep:");
        assert_true(g_regex_match_simple("global_load.*, off\n", sweep, 0, 0));
    }
}

/* Far apart */

static uint16_t *element_at(uint16_t *stored, const struct tt_problem *problem,
                            enum tt_operand operand, int64_t line, int64_t along)
{
    const bool in_rows = operand == TT_C || tt_problem_k_major(problem, operand);
    const int64_t ld = problem->ld[operand];
    return stored + (in_rows ? line * ld + along : along * ld + line);
}

static int input(enum tt_operand operand, int64_t line, int64_t k)
{
    return (int)(line * (7 + operand) + k * k + line * k / 5) % 3 - 1;
}

static void assert_multiplies(const struct plan *plan)
{
    const struct tt_problem *problem = &plan->problem;
    struct sim *sim = sim_new(plan->target, 1);
    struct tt_call call = {};
    uint16_t *stored[TT_OPERAND_COUNT];
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        const uint64_t bytes = tt_matrix_bytes(tt_problem_matrix(problem, operand));
        assert_true(bytes > UINT32_MAX);
        call.operands[operand] = sim_allocate_sparse(sim, bytes);
        stored[operand] = sim_map(sim, call.operands[operand], bytes);
    }
    for (int64_t i = 0; i < problem->m * problem->k; i++) {
        const int64_t line = i / problem->k, k = i % problem->k;
        for (enum tt_operand operand = TT_A; operand <= TT_B; operand++)
            *element_at(stored[operand], problem, operand, line, k) =
                sim_to_f16((float)input(operand, line, k));
    }
    g_autofree char *ir = product_ir(plan);
    const struct tt_launch launch =
        tt_recipe_bind(&plan->recipe, TT_PASS_PRODUCT, problem, &call, 1);
    struct tt_error error = {};
    if (!simulate_ir(sim, ir, tt_pass_name(TT_PASS_PRODUCT), &launch, &error))
        fail_msg("%s", error.message);
    for (int64_t i = 0; i < problem->m * problem->n; i++) {
        int sum = 0;
        for (int64_t k = 0; k < problem->k; k++)
            sum += input(TT_A, i / problem->n, k) * input(TT_B, i % problem->n, k);
        const uint16_t found =
            *element_at(stored[TT_C], problem, TT_C, i / problem->n, i % problem->n);
        assert_true(fabs(sim_from_f16(found) - (double)sum) < 0x1p-10); /* gfx11 adds inexactly */
    }
    sim_free(sim);
}

static void operands_of_more_than_4_gib_are_multiplied(void **)
{
    static const struct {
        const char *target, *layout, *keys;
        int ld_bits;
        bool by_windows;
    } cases[] = {
        {"gfx942", "nt", "loader=registers", 24, true},
        {"gfx950", "tn", "loader=async", 24, true},
        {"gfx1250", "nn", "loader=async", 24, true},
        {"gfx1100", "nt", "stages=2", 27, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct tt_problem problem = tt_problem_dense(152, 152, 160, TT_F16, cases[i].layout);
        for (enum tt_operand operand = TT_A; operand <= TT_C; operand++)
            problem.ld[operand] = INT64_C(1) << cases[i].ld_bits;
        g_autofree char *keys = g_strconcat("block=32,32,32 split_k=1 ", cases[i].keys, nullptr);
        const struct plan plan = first_choice(target_find(cases[i].target, nullptr), problem, keys);
        assert_int_equal(plan.by_windows, cases[i].by_windows);
        assert_multiplies(&plan);
    }
}

/* Planted faults */

static void a_wrong_wait_is_caught(void **)
{
    static const char *const faults[][4] = {
        {"gfx950", "loader=async stages=2", "s.waitcnt(i32 3952)", "s.waitcnt(i32 3953)"},
        {"gfx1250", "loader=async stages=2", "asynccnt(i16 0)", "asynccnt(i16 1)"},
        {"gfx942", "loader=registers stages=1", "s.waitcnt(i32 49279)", "s.waitcnt(i32 53119)"},
        {"gfx1200", "loader=registers stages=2", "call void @llvm.amdgcn.s.barrier()", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *keys =
            g_strconcat("block=64,64,64 warps_per_cta=2,2 split_k=1 ", faults[i][1], nullptr);
        const struct plan plan = first_choice(target_find(faults[i][0], nullptr),
                                              tt_problem_dense(64, 64, 256, TT_F16, "nt"), keys);
        g_autofree char *right = product_ir(&plan);
        g_autoptr(GString) wrong = g_string_new(right);
        assert_true(g_string_replace(wrong, faults[i][2], faults[i][3], 0) > 0);
        struct tt_error error = {};
        if (!simulate_product(&plan, right, 1, &error))
            fail_msg("%s: %s", faults[i][0], error.message);
        assert_false(simulate_product(&plan, wrong->str, 1, &error));
        assert_true(error.status == TT_NEGATIVE || strstr(error.message, "has not waited"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_choice_for_a_large_product_has_a_clean_loop),
        cmocka_unit_test(the_flush_goes_through_the_caches),
        cmocka_unit_test(operands_of_more_than_4_gib_are_multiplied),
        cmocka_unit_test(a_wrong_wait_is_caught),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
