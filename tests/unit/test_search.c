/* The search, against made-up GPUs whose times differ from the model in a known way. */
#include "search/measure/samples.h"
#include "search/moves.h"
#include "search/strategy.h"
#include "tests/unit/support.h"
#include "tests/unit/support_plan.h"

#include <math.h>

static struct plan plan_of(const struct space *space, const struct config *config)
{
    struct plan plan;
    assert_true(plan_make_or_fail(&plan, space->target, &space->problem, config, nullptr));
    return plan;
}

/* The model knows neither of these preferences. */
static double made_up_us(const struct space *space, const struct config *config)
{
    const struct plan plan = plan_of(space, config);
    return model_predict_us(&model_fitted, space->gpu, &plan) * (config->swap ? 1.1 : 1) *
           (1 + 0.001 * abs(config->trigger - 25));
}

/* Runs a whole search, and returns the configs that it tried: a set. */
static GHashTable *run(const struct space *space, struct strategy *strategy)
{
    GHashTable *tried = g_hash_table_new_full(config_hash, config_equal, g_free, nullptr);
    struct config batch[8];
    for (int count = 0; (count = strategy_propose(strategy, batch, G_N_ELEMENTS(batch)));) {
        for (int i = 0; i < count; i++) {
            assert_true(pins_allow(&space->pins, &batch[i]));
            assert_true(g_hash_table_add(tried, g_memdup2(&batch[i], sizeof batch[i])));
            strategy_observe(strategy, &batch[i], made_up_us(space, &batch[i]));
        }
    }
    return tried;
}

static void test_measurements_steer(void **)
{
    const struct space space = hopper_space(16, 4096, 4096, "");
    struct plan first;
    assert_true(space_first_choice(&space, &first, nullptr));
    assert_int_not_equal(first.config.trigger, 25);

    struct strategy *strategy = strategy_new(&space, EFFORT_DEFAULT, 0, nullptr);
    g_autoptr(GHashTable) tried = run(&space, strategy);
    g_autoptr(GArray) finalists = strategy_finalists(strategy);
    const struct config *best = &g_array_index(finalists, struct ranked, 0).config;
    assert_false(best->swap);
    assert_int_equal(best->trigger, 25);
    strategy_free(strategy);
}

static guint count_trials(const struct space *space, enum effort effort, int most)
{
    struct strategy *strategy = strategy_new(space, effort, most, nullptr);
    g_autoptr(GHashTable) tried = run(space, strategy);
    strategy_free(strategy);
    return g_hash_table_size(tried);
}

static void test_efforts_and_limits(void **)
{
    const struct space space = hopper_space(512, 1024, 1024, "swizzle=64");
    assert_in_range(count_trials(&space, EFFORT_QUICK, 0), 1, 16);
    assert_int_equal(count_trials(&space, EFFORT_DEFAULT, 3), 3);
    assert_in_range(count_trials(&space, EFFORT_EXHAUSTIVE, 0), 1500, 3000);
}

static void test_earlier_results_are_not_repeated(void **)
{
    const struct space space = hopper_space(64, 512, 512, "cluster=1,1");
    struct plan failed;
    assert_true(space_first_choice(&space, &failed, nullptr));
    struct strategy *strategy = strategy_new(&space, EFFORT_QUICK, 0, nullptr);
    strategy_observe(strategy, &failed.config, 0);
    strategy_suggest(strategy, &failed.config);
    g_autoptr(GHashTable) tried = run(&space, strategy);
    assert_true(g_hash_table_size(tried) > 0);
    assert_false(g_hash_table_contains(tried, &failed.config));
    strategy_free(strategy);
}

static void note_changed_knobs(const struct plan *plan, void *data)
{
    struct pins *centre = data;
    centre->knobs |= config_differences(&centre->values, &plan->config);
}

static void test_neighbours_reach_every_knob(void **)
{
    const struct space fixed =
        hopper_space(4096, 4096, 4096, "block=256,64,64 warps_per_cta=8,1 swap=0 split_k=1");
    const struct space space = hopper_space(4096, 4096, 4096, "");
    struct plan centre;
    assert_true(space_first_choice(&fixed, &centre, nullptr));
    struct pins changed = {.values = centre.config};
    moves_neighbours(&space, &centre, note_changed_knobs, &changed);
    assert_int_equal(changed.knobs | KNOB_BIT(KNOB_FAMILY) | KNOB_BIT(KNOB_SWAP) |
                         KNOB_BIT(KNOB_LOADER) | KNOB_BIT(KNOB_REALIGN) |
                         KNOB_BIT(KNOB_TRANSPOSED) | KNOB_BIT(KNOB_WAVES_PER_SIMD) |
                         KNOB_BIT(KNOB_CHIPLETS) | KNOB_BIT(KNOB_INTERLEAVE),
                     KNOBS_ALL);
}

static void test_any_listed_value_can_be_pinned_alone(void **)
{
    static const enum knob knobs[] = {KNOB_FAMILY, KNOB_LOADER, KNOB_WARPS_PER_CTA, KNOB_SWIZZLE,
                                      KNOB_REDUCE_PASS};
    static const char *const names[] = {"sm_75", "sm_90"};
    for (size_t i = 0; i < G_N_ELEMENTS(names) * G_N_ELEMENTS(knobs); i++) {
        const struct target *target = target_find(names[i / G_N_ELEMENTS(knobs)], nullptr);
        const enum knob knob = knobs[i % G_N_ELEMENTS(knobs)];
        const struct config warps = {
            .family = FAMILY_MMA, .loader = LOADER_REGISTERS, .cluster = {1, 1}};
        struct space space = {target, &target->typical,
                              .problem = tt_problem_dense(64, 64, 256, TT_F16, "nt"),
                              .pins.knobs = KNOB_BIT(knob)};
        struct choices choices;
        choices_list(&choices, knob, target, &space.problem, &warps);
        for (int value = 0; value < choices.count; value++) {
            struct plan plan;
            config_set(&space.pins.values, knob, choices.values[value]);
            assert_true(space_first_choice(&space, &plan, nullptr));
            assert_true(pins_allow(&space.pins, &plan.config));
        }
    }
}

static void test_predictions_are_of_the_floors_order(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 300; i++) {
        const struct space space = hopper_space(1 << i % 14, 8 << i % 11, 64 << i % 9, "");
        struct plan plan;
        assert_true(moves_sample(&space, random, &plan));
        const double us = model_predict_us(&model_fitted, space.gpu, &plan);
        assert_true(isfinite(us));
        assert_true(us > 0.5 * model_floor_us(space.gpu, &space.problem));
    }
}

/* A tenth of drift between rounds must not hide a difference of half a percent between lanes. */
static void test_times_are_free_of_the_rounds_pace(void **)
{
    static const double true_us[] = {100, 100.5, 103, 120};
    struct samples samples = {.lanes = 4, .counts = {11, 11, 4, 4}};
    for (int lane = 0; lane < samples.lanes; lane++) {
        for (int round = 0; round < samples.counts[lane]; round++)
            samples.us[lane][round] = true_us[lane] * (1 + 0.1 * sin(0.6 * round));
    }
    samples.us[0][5] *= 3; /* something else ran */
    struct duration times[4];
    samples_summarise(&samples, times);
    for (int lane = 1; lane < samples.lanes; lane++)
        assert_true(fabs(times[lane].us / times[0].us - true_us[lane] / true_us[0]) < 0.002);
    assert_true(times[1].spread > 0.05);
}

/* In a heat most lanes have two samples, so a median alone does not get rid of a stall. */
static void test_one_stall_changes_no_time(void **)
{
    enum { LANES = 5, ROUNDS = 4 };
    static const double true_us[LANES] = {100, 101, 108, 110, 130};
    for (int stalled = 0; stalled < LANES * ROUNDS; stalled++) {
        struct samples samples = {.lanes = LANES, .counts = {4, 4, 2, 2, 2}};
        for (int i = 0; i < LANES * ROUNDS; i++)
            samples.us[i / ROUNDS][i % ROUNDS] = true_us[i / ROUNDS] * (i == stalled ? 12 : 1);
        struct duration times[LANES];
        samples_summarise(&samples, times);
        for (int lane = 0; lane < LANES; lane++)
            assert_float_equal(times[lane].us, true_us[lane], 0.1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_measurements_steer),
        cmocka_unit_test(test_efforts_and_limits),
        cmocka_unit_test(test_earlier_results_are_not_repeated),
        cmocka_unit_test(test_neighbours_reach_every_knob),
        cmocka_unit_test(test_any_listed_value_can_be_pinned_alone),
        cmocka_unit_test(test_predictions_are_of_the_floors_order),
        cmocka_unit_test(test_times_are_free_of_the_rounds_pace),
        cmocka_unit_test(test_one_stall_changes_no_time),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
