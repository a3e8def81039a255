/* What holds for any question: advice is legal, what is legal can be drawn, and plans agree. */
#include "kernels/check/gluon.h"
#include "kernels/check/nearest.h"
#include "reports/drawing.h"
#include "search/moves.h"
#include "tests/unit/support.h"

#include <stdlib.h>

static int random_number(GRand *random, const struct knob_info *info)
{
    const bool any = info->most < 16 || g_rand_int_range(random, 0, 6) == 0;
    const int number = any ? g_rand_int_range(random, 0, MIN(info->most, 300) + 1)
                           : 1 << g_rand_int_range(random, 0, g_rand_boolean(random) ? 3 : 11);
    return CLAMP(number, info->least, info->most);
}

static struct value random_value(GRand *random, const struct key_info *info)
{
    struct value value = {.given = true, .count = info->knob.length};
    if (info->form == FORM_LIST || info->form == FORM_BASES)
        value.count = g_rand_int_range(random, 1, 4) * (info->form == FORM_BASES ? 2 : 1);
    for (int i = 0; i < value.count; i++) {
        value.numbers[i] = info->form == FORM_BASES ? g_rand_int_range(random, 0, 3)
                                                    : random_number(random, &info->knob);
    }
    return value;
}

/* The keys up to `permutation` shape the drawing, so they are given more often. */
static struct question random_question(GRand *random, const struct target *target)
{
    struct question question = {.target = target};
    for (enum key key = 0; key < KEY_COUNT; key++) {
        const struct key_info info = key_info(key);
        if (g_rand_int_range(random, 0, key < KEY_PERMUTATION ? 6 : 30) == 0)
            question.values[key] = random_value(random, &info);
    }
    if (g_rand_boolean(random))
        question_default_types(&question);
    return question;
}

static void assert_can_be_drawn(const struct reading *reading)
{
    if (!picture_is_possible(reading))
        return;
    char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    const struct picture picture = picture_make(reading);
    drawing_print(&picture, out);
    fclose(out);
    assert_contains(text, "in shared memory");
    free(text);
    json_t *json = drawing_to_json(&picture);
    assert_true(json_is_array(json_object_get(json, "shared")));
    json_decref(json);
}

static void assert_constructor_reads_back(const struct reading *reading)
{
    g_autofree char *constructor = gluon_constructor(reading);
    if (!constructor)
        return;
    struct question question = {.target = reading->target};
    question.values[KEY_DTYPE] = *reading_value(reading, KEY_DTYPE);
    question.values[KEY_ACC] = *reading_value(reading, KEY_ACC);
    assert_true(gluon_parse(&question, constructor, nullptr));
    const struct ruling ruling = ruling_reach(&question, FAMILIES_ALL, true);
    assert_true(ruling.legal);
    g_autofree char *again = gluon_constructor(&ruling.reading);
    assert_string_equal(again, constructor);
}

static void the_nearest_question_is_legal_and_can_be_drawn(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int asked = 0, mended = 0;
    for (const struct target *target = nullptr; (target = target_next(target));) {
        for (int round = 0; round < 100; round++, asked++) {
            const struct question question = random_question(random, target);
            struct question nearest;
            if (!nearest_legal(&question, &nearest))
                continue;
            mended++;
            const struct ruling ruling = ruling_reach(&nearest, FAMILIES_ALL, true);
            assert_true(ruling.legal);
            assert_can_be_drawn(&ruling.reading);
            assert_constructor_reads_back(&ruling.reading);
        }
    }
    assert_in_range(mended, asked * 99 / 100, asked);
}

static void every_value_reads_back(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 20 * KEY_COUNT; round++) {
        const enum key key = round % KEY_COUNT;
        const struct key_info info = key_info(key);
        struct question written = {.target = target_next(nullptr)}, read = written;
        written.values[key] = random_value(random, &info);
        g_autofree char *text = question_value_text(&written, key);
        assert_true(question_set(&read, info.knob.key, text, nullptr));
        if (key != KEY_SWIZZLE) /* whose 16 means 0 */
            assert_false(question_differs(&written, &read, key));
    }
}

static void what_can_be_generated_is_legal(void **)
{
    static const char *const layouts[] = {"nn", "nt", "tn", "tt"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    static const char *const amd[] = {"gfx908", "gfx942", "gfx950", "gfx1100", "gfx1250"};
    for (int round = 0; round < 600; round++) {
        const struct target *target = target_find(round < 400 ? "sm_90" : amd[round % 5], nullptr);
        const enum tt_dtype dtype = round % 3 ? TT_BF16 : TT_S8;
        const struct space space = {
            .target = target,
            .gpu = &target->typical,
            .problem = tt_problem_dense(4096, 4096, 4096, dtype, layouts[round % 4])};
        struct plan plan;
        assert_true(moves_sample(&space, random, &plan));
        g_autofree char *words = config_to_text(&plan.config, KNOBS_ALL);
        struct question question = {.target = target};
        assert_true(question_parse(&question, words, nullptr));
        assert_true(question_set(&question, "layout", layouts[round % 4], nullptr));
        assert_true(question_set(&question, "dtype", tt_dtype_name(dtype), nullptr));
        question_default_types(&question);
        const struct ruling ruling = ruling_reach(&question, FAMILIES_ALL, true);
        if (!ruling.legal)
            fail_msg("%s: %s", words, ruling.why.message);
        assert_can_be_drawn(&ruling.reading);
    }
}

static void every_target_has_kernels_and_a_typical_gpu(void **)
{
    const struct tt_problem problem = tt_problem_dense(64, 64, 64, TT_F16, "nt");
    for (const struct target *target = nullptr; (target = target_next(target));) {
        assert_true(plan_supports(target, &problem, nullptr));
        assert_true(target->typical.multiprocessors > 0 && target->typical.clock_hz > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_question_is_legal_and_can_be_drawn),
        cmocka_unit_test(every_value_reads_back),
        cmocka_unit_test(what_can_be_generated_is_legal),
        cmocka_unit_test(every_target_has_kernels_and_a_typical_gpu),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
