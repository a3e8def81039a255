/*
 * Plans: the rules, the laws of shared memory and registers, and that each knob changes the code.
 */
#include "kernels/compile.h"
#include "kernels/layout/swizzle.h"
#include "search/cases.h"
#include "search/moves.h"
#include "tests/unit/support.h"
#include "tests/unit/support_plan.h"
#include "tests/unit/support_sim.h"

#define WARPS                                                                             \
    "family=mma instr_shape=16,8,16 warps_per_cta=2,2 tiles_per_warp=2,4 block=64,64,64 " \
    "loader=async "
#define LANES WARPS "family=simt instr_shape=4,8,1 tiles_per_warp=8,4 "

#define BASE                                                                                  \
    "family=wgmma instr_shape=64,64,16 warps_per_cta=8,1 tiles_per_warp=1,1 block=256,64,64 " \
    "swizzle=128 swap=0 stages=3 cluster=1,1 split_k=1 group_m=1 pingpong=0 store_slots=0 "   \
    "prefetch=0 trigger=0 "

static bool make(const char *changes, struct plan *plan, struct rejection *why)
{
    g_autofree char *keys = g_strconcat(BASE, changes, nullptr);
    const struct space space = hopper_space(1024, 1024, 256, keys);
    return plan_make(plan, space.target, &space.problem, &space.pins.values, why);
}

static void test_each_rule_removes_a_config(void **)
{
    static const struct {
        const char *changes;
        enum rule rule;
    } cases[] = {
        {"family=mfma", RULE_INSTRUCTION},
        {"instr_shape=64,60,16", RULE_INSTR_SHAPE},
        {"warps_per_cta=6,1", RULE_WARPGROUP},
        {"warps_per_cta=16,1 pingpong=1", RULE_THREADS},
        {"block=192,64,64", RULE_BLOCK_TILING},
        {"tiles_per_warp=3,1", RULE_BLOCK_TILING},
        {"swizzle=48", RULE_SWIZZLE_MODE},
        {"block=256,64,32", RULE_OPERAND_TILING},
        {"cluster=4,2 split_k=2", RULE_CLUSTER_SIZE},
        {"cluster=3,1", RULE_MULTICAST_SLICE},
        {"instr_shape=64,256,16 block=256,256,64", RULE_REGISTERS},
        {"instr_shape=64,256,16 warps_per_cta=12,1 block=192,256,64", RULE_REGISTERS},
        {"stages=6", RULE_SHARED_MEMORY},
        {"stages=1", RULE_PIPELINE},
        {"split_k=5", RULE_SPLIT_K},
        {"split_k=2 pingpong=1", RULE_SPLIT_K},
        {"split_k=2 store_slots=1", RULE_STORE},
        {"store_slots=3", RULE_STORE},
        {"loader=async", RULE_LOADER},
        {"realign=1", RULE_LOADER},
        {"reduce_pass=1", RULE_SPLIT_K},
        {WARPS "realign=1", RULE_LOADER},
        {WARPS "split_k=2", RULE_LOADER},
        {WARPS "trigger=50", RULE_LOADER},
        {WARPS "loader=tma warps_per_cta=2,1", RULE_LOADER},
        {WARPS "loader=registers", RULE_PIPELINE},
        {WARPS "pingpong=1", RULE_PIPELINE},
        {WARPS "tiles_per_warp=3,4 block=96,64,64", RULE_POWER_OF_TWO},
        {WARPS "block=256,128,64", RULE_REGISTERS},
        {WARPS "block=64,64,32", RULE_OPERAND_TILING},
        {WARPS "store_slots=2", RULE_STORE},
        {LANES "instr_shape=4,4,1", RULE_INSTR_SHAPE},
        {LANES "instr_shape=1,1,1", RULE_INSTR_SHAPE},
        {LANES "block=64,64,256", RULE_PIPELINE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct plan plan;
        struct rejection why = {.explain = true};
        if (make(cases[i].changes, &plan, &why))
            fail_msg("%s is accepted", cases[i].changes);
        assert_string_equal(rule_name(why.rule), rule_name(cases[i].rule));
        assert_true(why.message[0]);
    }
}

static void test_each_knob_changes_the_code(void **)
{
    static const char *const changes[] = {
        "",
        "instr_shape=64,32,16",
        "warps_per_cta=4,1",
        "tiles_per_warp=2,1",
        "block=128,64,64",
        "swizzle=64",
        "swizzle=32",
        "swizzle=0",
        "swap=1 block=64,256,64",
        "stages=2",
        "cluster=2,1",
        "cluster=1,2",
        "split_k=2",
        "group_m=2",
        "pingpong=1",
        "store_slots=1",
        "store_slots=2",
        "prefetch=2",
        "trigger=50",
        "split_k=2 reduce_pass=1",
        WARPS,
        WARPS "instr_shape=16,8,8",
        WARPS "tiles_per_warp=1,4",
        WARPS "swizzle=64",
        WARPS "swizzle=0",
        WARPS "store_slots=1",
        WARPS "loader=tma",
        WARPS "stages=2",
        WARPS "stages=2 loader=registers",
        LANES,
        LANES "instr_shape=8,4,1 tiles_per_warp=4,8",
    };
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        struct plan plan;
        assert_true(make(changes[i], &plan, &(struct rejection){}));
        if (!g_hash_table_add(seen, compile_product(&plan, CODE_IR, nullptr)))
            fail_msg("%s changes nothing", changes[i]);
    }
}

static void test_one_binary_serves_every_m(void **)
{
    struct plan plan;
    assert_true(make("cluster=2,1 store_slots=2 prefetch=2", &plan, &(struct rejection){}));
    g_autoptr(GBytes) code = compile_product(&plan, CODE_IR, nullptr);
    struct tt_problem other = plan.problem;
    other.m = 3;
    other.ld[TT_A] += 64;
    assert_true(
        plan_make_or_fail(&plan, plan.target, &other, &(struct config[]){plan.config}[0], nullptr));
    g_autoptr(GBytes) other_code = compile_product(&plan, CODE_IR, nullptr);
    assert_true(g_bytes_equal(code, other_code));
}

static void check_shared_memory(const struct plan *plan)
{
    const struct config *config = &plan->config;
    const struct shared_plan *shared = &plan->shared;
    const bool by_tma = config->loader == LOADER_TMA;
    const int slots_end = plan->groups * config->store_slots * shared->store_slot_bytes;
    int end = 0;
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const struct side_plan *side = &plan->sides[which];
        const int atom = 8 * swizzle_row_bytes(side->swizzle);
        assert_true(side->offset >= end);
        end = side->offset + side->panels * side->panel_bytes;
        assert_true(end - side->offset >=
                    side->extent * config->block[AXIS_K] * plan->element_bytes);
        assert_int_equal((shared->stages + side->offset) % atom, 0);
        assert_int_equal(side->panel_bytes % atom, 0);
        assert_int_equal(shared->stage_bytes % atom, 0);
    }
    assert_true(shared->stage_bytes >= end);
    assert_int_equal(shared->store_slot_bytes % (plan_is_warp_level(plan) ? 16 : 1024), 0);
    assert_true((by_tma ? shared->stages : plan->recipe.shared_bytes) >= slots_end);
    assert_true((by_tma ? shared->full : plan->recipe.shared_bytes) >=
                shared->stages + config->stages * shared->stage_bytes);
    assert_int_equal(shared->full % PLAN_BARRIER_BYTES, 0);
    assert_true(plan->recipe.shared_bytes <= plan->target->shared_bytes);
}

/* A kernel that asks setmaxnreg for more than it started with hangs. */
static void check_registers(const struct plan *plan)
{
    if (!plan->consumer_registers)
        return;
    const int at_entry = plan->target->registers / plan->recipe.threads / 8 * 8;
    assert_int_equal(plan->recipe.threads % WARPGROUP_THREADS, 0);
    assert_in_range(plan->producer_registers, 24, at_entry);
    assert_in_range(plan->consumer_registers, at_entry, 256);
    const int groups = plan_compute_threads(plan) / WARPGROUP_THREADS;
    assert_true(groups * plan->consumer_registers + plan->producer_registers <=
                (groups + 1) * at_entry);
}

static void test_random_plans_keep_the_laws(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int shifting = 0;
    for (int i = 0; i < 2000; i++) {
        struct plan plan;
        assert_true(cases_draw(random, target_find("sm_90", nullptr), nullptr, &(struct pins){},
                               &plan, nullptr));
        check_shared_memory(&plan);
        check_registers(&plan);
        shifting += plan.consumer_registers > 0;
    }
    assert_true(shifting > 100);
}

static void test_binding_sizes_the_grid_and_the_boxes(void **)
{
    const struct tt_call call = {};
    struct plan plan;
    assert_true(make("cluster=1,2 store_slots=1", &plan, &(struct rejection){}));
    assert_int_equal(tt_recipe_bind(&plan.recipe, TT_PASS_PRODUCT, &plan.problem, &call, 66).ctas,
                     4 * 16);
    assert_int_equal(tt_recipe_bind(&plan.recipe, TT_PASS_PRODUCT, &plan.problem, &call, 5).ctas,
                     10);

    struct tt_problem ragged = plan.problem;
    ragged.m = 3;
    ragged.n = 1021;
    const struct tt_launch launch =
        tt_recipe_bind(&plan.recipe, TT_PASS_PRODUCT, &ragged, &call, 66);
    assert_int_equal(launch.maps[TT_A].box.rows, 3);
    assert_int_equal(launch.maps[TT_C].matrix.columns, 1016);

    assert_true(make("split_k=2", &plan, &(struct rejection){}));
    assert_int_equal(tt_recipe_bind(&plan.recipe, TT_PASS_PRODUCT, &plan.problem, &call, 5).ctas,
                     2 * 4 * 16);
}

static void test_a_beta_of_zero_hides_what_c_holds(void **)
{
    struct tt_problem problem = tt_problem_dense(40, 72, 64, TT_BF16, "nt");
    problem.epilogue = TT_BETA;
    const struct plan plan = sample_plan(problem, "");
    g_autofree char *ir = product_ir(&plan);
    assert_true(simulate_product(&plan, ir, 1, nullptr)); /* whose beta is 0, and whose C is NaNs */
}

static void test_configs_read_back_as_written(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const struct space space = hopper_space(999, 1000, 1024, "");
    for (int i = 0; i < 200; i++) {
        struct plan plan;
        struct pins pins = {};
        assert_true(moves_sample(&space, random, &plan));
        g_autofree char *text = config_to_text(&plan.config, KNOBS_ALL);
        assert_true(pins_parse(&pins, text, nullptr));
        assert_int_equal(config_differences(&pins.values, &plan.config), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_rule_removes_a_config),
        cmocka_unit_test(test_each_knob_changes_the_code),
        cmocka_unit_test(test_one_binary_serves_every_m),
        cmocka_unit_test(test_random_plans_keep_the_laws),
        cmocka_unit_test(test_binding_sizes_the_grid_and_the_boxes),
        cmocka_unit_test(test_a_beta_of_zero_hides_what_c_holds),
        cmocka_unit_test(test_configs_read_back_as_written),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
