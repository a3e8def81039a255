#include "search/agenda.h"

#include <math.h>

enum {
    FIRST_CANDIDATES = 8,
    GROWTH = 4,        /* of a search's trials in one stint; each stint ranks the space anew */
    BUSY_SEARCHES = 2, /* at a time keep a GPU busy */
};

/* Once the GPUs are busy, a task waits while one with this many times its priority is searched. */
constexpr double outranked = 16;

/* These come from an H100, and err on the slow side: time left over is not lost. */
constexpr double builds_a_second = 5; /* of one core, until the run's own rate is known */
constexpr double settling_s = 3.2;
constexpr double shortest_stint_s = 0.3;

/* Only the end of a stint stores an answer. On a GPU, one this long holds a default search. */
constexpr double longest_stint_s = 30;

/* Finals get at most half of the time after the first answers, or this if it is more. */
constexpr double ample_finals_s = 8;

static struct task *task_at(const struct agenda *agenda, guint i)
{
    return &g_array_index(agenda->tasks, struct task, i);
}

static gint compare_intensities(gconstpointer a, gconstpointer b)
{
    const struct task *x = a, *y = b;
    return (x->intensity > y->intensity) - (x->intensity < y->intensity);
}

void agenda_begin(struct agenda *agenda, double now)
{
    agenda->started = now;
    g_array_sort(agenda->tasks, compare_intensities);
}

size_t agenda_count(const struct agenda *agenda, enum task_state state)
{
    size_t count = 0;
    for (guint i = 0; i < agenda->tasks->len; i++)
        count += task_at(agenda, i)->state == state;
    return count;
}

/* ---- Estimates */

static double candidates_a_second(const struct agenda *agenda, double now)
{
    return ((double)agenda->tried + builds_a_second * agenda->jobs) / (now - agenda->started + 1);
}

/* What the workload would save if the problem ran at the floor. */
static double stake(const struct task *task)
{
    const double least_gap = 0.02; /* caches can beat the floor */
    const double us = task->standing.best_us;
    return task->weight * (us > 0 ? fmax(us - task->floor_us, least_gap * us) : task->floor_us);
}

static double priority(const struct task *task)
{
    return stake(task) / MAX(task->standing.trials, 1);
}

/* The time that a final adds to the run: its builds, the vendor's heats and its own samples. */
static double final_s(const struct agenda *agenda, const struct task *task, double now)
{
    const double builds = 10, fixed_s = 0.25, samples = 400, heavy_sample_us = 1500;
    const double sample_us = fmax(task->floor_us, task->heavy ? heavy_sample_us : 0);
    return builds / candidates_a_second(agenda, now) +
           (fixed_s + 1e-6 * samples * sample_us) / agenda->gpus;
}

/* Finals that run back to back, and so settle the clocks only once. Start from {}. */
struct series {
    double seconds;
    bool heavy;
};

static struct series extended(struct series series, const struct agenda *agenda,
                              const struct task *task, double now)
{
    series.seconds += final_s(agenda, task, now) + (task->heavy && !series.heavy ? settling_s : 0);
    series.heavy |= task->heavy;
    return series;
}

static bool fits_after(struct series series, const struct agenda *agenda, const struct task *task,
                       double now)
{
    return now + extended(series, agenda, task, now).seconds <= agenda->deadline;
}

static bool wants_final(const struct task *task)
{
    return task->standing.best_us > 0 && (task->advanced || !task->standing.decided);
}

/* What the tasks add up to, at one moment. */
struct survey {
    double now;
    struct series promised; /* the finals under way */
    struct series owed;     /* those, and all others that are wanted and could still be had */
    int unanswered, searching;
    double top_priority; /* among the searches under way */
};

static bool lacks_answer(const struct task *task)
{
    return task->state != TASK_CLOSED && !task->visited && task->standing.best_us == 0;
}

static bool is_owed_final(const struct agenda *agenda, const struct task *task, double now)
{
    const bool wanted =
        task->state == TASK_SEARCHING || (task->state == TASK_WAITING && wants_final(task));
    return task->state == TASK_DECIDING ||
           (wanted && fits_after((struct series){}, agenda, task, now));
}

static struct survey take_survey(const struct agenda *agenda, double now)
{
    struct survey survey = {.now = now};
    for (guint i = 0; i < agenda->tasks->len; i++) {
        const struct task *task = task_at(agenda, i);
        survey.unanswered += lacks_answer(task);
        if (is_owed_final(agenda, task, now))
            survey.owed = extended(survey.owed, agenda, task, now);
        if (task->state == TASK_DECIDING)
            survey.promised = extended(survey.promised, agenda, task, now);
        if (task->state == TASK_SEARCHING) {
            survey.searching++;
            survey.top_priority = fmax(survey.top_priority, priority(task));
        }
    }
    return survey;
}

/* ---- Choices */

/* A waiting task's claim to the next stint of the present phase; 0 for none. */
static double claim(const struct agenda *agenda, const struct survey *survey,
                    const struct task *task)
{
    const double now = survey->now;
    if (agenda->phase == PHASE_ANSWERS)
        return lacks_answer(task) ? stake(task) : 0;
    if (agenda->phase == PHASE_FINALS)
        return wants_final(task) && fits_after(survey->promised, agenda, task, now) ? stake(task)
                                                                                    : 0;
    /* Only a final can replace the winner of a final. */
    const bool futile = task->standing.decided && !fits_after((struct series){}, agenda, task, now);
    return futile ? 0 : priority(task);
}

static struct task *strongest(const struct agenda *agenda, const struct survey *survey)
{
    struct task *best = nullptr;
    double best_claim = 0;
    for (guint i = 0; i < agenda->tasks->len; i++) {
        struct task *task = task_at(agenda, i);
        const double own = task->state == TASK_WAITING ? claim(agenda, survey, task) : 0;
        if (own > best_claim) {
            best = task;
            best_claim = own;
        }
    }
    return best;
}

/* First answers may take half of the time that is left. */
static struct task *take_answer(const struct agenda *agenda, const struct survey *survey,
                                struct stint *stint)
{
    const double affordable = (agenda->deadline - survey->now) / 2 *
                              candidates_a_second(agenda, survey->now) / survey->unanswered;
    *stint = (struct stint){(int)CLAMP(affordable, 1, FIRST_CANDIDATES), agenda->deadline, false};
    return strongest(agenda, survey);
}

/* Moves on to the finals when their time has come. */
static struct task *take_gain(struct agenda *agenda, const struct survey *survey,
                              struct stint *stint)
{
    struct task *task = strongest(agenda, survey);
    struct series owed = survey->owed;
    if (task && task->standing.decided && !task->advanced)
        owed = extended(owed, agenda, task, survey->now);
    const double most_s = fmax((agenda->deadline - agenda->gains_started) / 2, ample_finals_s);
    const double until = agenda->deadline - fmin(owed.seconds, most_s);
    if (survey->now + shortest_stint_s > until) {
        agenda->phase = PHASE_FINALS;
        return nullptr;
    }
    if (!task || (survey->searching >= BUSY_SEARCHES * agenda->gpus &&
                  outranked * priority(task) < survey->top_priority))
        return nullptr;
    const int candidates = (GROWTH - 1) * MAX(task->standing.trials, FIRST_CANDIDATES);
    *stint = (struct stint){candidates, until, false};
    return task;
}

static void begin_gains(struct agenda *agenda, double now)
{
    agenda->phase = PHASE_GAINS;
    agenda->gains_started = now;
}

static struct task *take_in_time(struct agenda *agenda, double now, struct stint *stint)
{
    const struct survey survey = take_survey(agenda, now);
    if (agenda->phase == PHASE_ANSWERS && survey.unanswered)
        return take_answer(agenda, &survey, stint);
    const bool at_rest = !survey.searching && survey.promised.seconds == 0;
    if (agenda->phase == PHASE_ANSWERS ||
        (agenda->phase == PHASE_FINALS && at_rest && !strongest(agenda, &survey)))
        begin_gains(agenda, now);
    struct task *task = agenda->phase == PHASE_GAINS ? take_gain(agenda, &survey, stint) : nullptr;
    if (agenda->phase == PHASE_GAINS)
        return task;
    *stint = (struct stint){0, now, true};
    return strongest(agenda, &survey);
}

static struct task *first_waiting(const struct agenda *agenda, bool only_unanswered)
{
    for (guint i = 0; i < agenda->tasks->len; i++) {
        struct task *task = task_at(agenda, i);
        if (task->state == TASK_WAITING && (!only_unanswered || lacks_answer(task)))
            return task;
    }
    return nullptr;
}

static struct task *take_in_order(const struct agenda *agenda, double now, struct stint *stint)
{
    struct task *unanswered = agenda->answers_first ? first_waiting(agenda, true) : nullptr;
    *stint = (struct stint){unanswered ? FIRST_CANDIDATES : INT_MAX, now + longest_stint_s, false};
    return unanswered ? unanswered : first_waiting(agenda, false);
}

struct task *agenda_take(struct agenda *agenda, double now, struct stint *stint)
{
    if (now >= agenda->deadline)
        return nullptr;
    struct task *task = isinf(agenda->deadline) ? take_in_order(agenda, now, stint)
                                                : take_in_time(agenda, now, stint);
    if (task)
        task->state = stint->to_final ? TASK_DECIDING : TASK_SEARCHING;
    return task;
}

bool agenda_expects_more(const struct agenda *agenda)
{
    return isfinite(agenda->deadline) && agenda_count(agenda, TASK_SEARCHING) > 0;
}

void agenda_note_search(struct agenda *agenda, struct task *task, struct standing standing,
                        bool deciding)
{
    const int tried = MAX(standing.trials - task->standing.trials, 0);
    agenda->tried += tried;
    task->standing = standing;
    task->visited = true;
    task->advanced |= tried > 0;
    task->state = deciding ? TASK_DECIDING : TASK_WAITING;
}

void agenda_note_final(struct task *task, struct standing standing)
{
    task->standing = standing;
    task->advanced = false;
    task->state = standing.finished ? TASK_CLOSED : TASK_WAITING;
}
