/* The agenda, driven by one make-believe searcher on a make-believe clock. */
#include "search/agenda.h"
#include "tests/unit/support.h"

#include <math.h>

enum { WHOLE_SEARCH = 1500 };

constexpr double candidates_a_second = 80;

/* What became of the tasks, which stay in their order since all are equally intense. */
struct night {
    GArray *tasks;
    double now;
    bool deepened_early; /* a task got a second stint while another had no answer */
};

static struct task *task_of(const struct night *night, guint i)
{
    return &g_array_index(night->tasks, struct task, i);
}

static struct night plan_night(guint count)
{
    const struct night night = {.tasks = g_array_new(FALSE, FALSE, sizeof(struct task))};
    for (guint i = 0; i < count; i++)
        g_array_append_vals(night.tasks, &(struct task){i, .weight = 1, .floor_us = 10}, 1);
    return night;
}

static void work(struct night *night, struct agenda *agenda, struct task *task, struct stint stint)
{
    for (guint i = 0; i < night->tasks->len; i++)
        night->deepened_early |= task->visited && task_of(night, i)->standing.best_us == 0;
    struct standing standing = task->standing;
    const double affordable = ceil((stint.until - night->now) * candidates_a_second);
    const int tried = (int)fmin(MIN(stint.candidates, WHOLE_SEARCH - standing.trials), affordable);
    night->now += tried / candidates_a_second;
    standing.trials += tried;
    standing.best_us = 20;
    standing.finished = standing.trials == WHOLE_SEARCH;
    const bool deciding = standing.finished || stint.to_final;
    agenda_note_search(agenda, task, standing, deciding);
    if (deciding) {
        night->now += 0.3;
        standing.decided = true;
        agenda_note_final(task, standing);
    }
}

static void pass(struct night *night, double budget_s)
{
    struct agenda agenda = {.tasks = night->tasks, .deadline = budget_s, .gpus = 1, .jobs = 16};
    agenda_begin(&agenda, 0);
    struct stint stint;
    for (struct task *task; (task = agenda_take(&agenda, night->now, &stint));)
        work(night, &agenda, task, stint);
}

static void test_a_budget_is_used_and_kept_with_all_finals(void **)
{
    struct night night = plan_night(40);
    for (guint i = 0; i < 5; i++)
        task_of(&night, i)->heavy = true;
    pass(&night, 120);
    assert_in_range((int)night.now, 114, 119);
    assert_false(night.deepened_early);
    for (guint i = 0; i < 40; i++)
        assert_true(task_of(&night, i)->standing.decided && !task_of(&night, i)->advanced);
    g_array_unref(night.tasks);
}

static void test_trials_follow_weight_and_gap(void **)
{
    struct night night = plan_night(3);
    task_of(&night, 1)->weight = 16;
    task_of(&night, 2)->floor_us = 19.9;
    pass(&night, 12);
    const int plain = task_of(&night, 0)->standing.trials;
    assert_true(task_of(&night, 1)->standing.trials >= 4 * plain);
    assert_true(4 * task_of(&night, 2)->standing.trials <= plain);
    g_array_unref(night.tasks);
}

static void test_a_tight_budget_still_answers_all(void **)
{
    struct night night = plan_night(1000);
    pass(&night, 20); /* eight candidates each would take 100 s */
    for (guint i = 0; i < 1000; i++)
        assert_true(task_of(&night, i)->standing.trials > 0);
    g_array_unref(night.tasks);
}

static void test_with_time_enough_all_finish(void **)
{
    const double budgets[] = {3600, INFINITY};
    for (size_t i = 0; i < G_N_ELEMENTS(budgets); i++) {
        struct night night = plan_night(10);
        pass(&night, budgets[i]);
        assert_int_equal(agenda_count(&(struct agenda){.tasks = night.tasks}, TASK_CLOSED), 10);
        assert_int_equal((int)night.now, 190); /* no trial and no final was repeated */
        g_array_unref(night.tasks);
    }
}

static void test_long_efforts_answer_all_first(void **)
{
    struct night night = plan_night(10);
    struct agenda agenda = {.tasks = night.tasks, .deadline = INFINITY, .answers_first = true};
    struct stint stint;
    for (struct task *task; (task = agenda_take(&agenda, night.now, &stint));) {
        assert_true(task->visited || night.now < 1);
        work(&night, &agenda, task, stint);
    }
    assert_false(night.deepened_early);
    assert_int_equal(agenda_count(&agenda, TASK_CLOSED), 10);
    g_array_unref(night.tasks);
}

static void test_only_a_long_search_pauses_for_an_answer(void **)
{
    struct night night = plan_night(1);
    struct agenda agenda = {.tasks = night.tasks, .deadline = INFINITY};
    struct stint stint;
    assert_non_null(agenda_take(&agenda, 100, &stint));
    assert_true(stint.candidates >= WHOLE_SEARCH && stint.until == 130);
    g_array_unref(night.tasks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_budget_is_used_and_kept_with_all_finals),
        cmocka_unit_test(test_trials_follow_weight_and_gap),
        cmocka_unit_test(test_a_tight_budget_still_answers_all),
        cmocka_unit_test(test_with_time_enough_all_finish),
        cmocka_unit_test(test_long_efforts_answer_all_first),
        cmocka_unit_test(test_only_a_long_search_pauses_for_an_answer),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
