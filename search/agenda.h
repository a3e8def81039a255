/*
 * Which problem gets the next stint of work, and how long a one. It needs no GPU, clock or lock.
 *
 * Without a deadline, the problems are finished one after another, from light to heavy; with
 * `answers_first`, only once all have an answer. With a deadline, a run has three phases:
 *
 * 1. Answers. Each problem without a winner gets a few candidates; fewer if time is short.
 * 2. Gains. A search gains about as much from each doubling of its trials, and at most the gap to
 *    the hardware's floor. So the next stint goes to the largest weight * gap / trials.
 * 3. Finals, for the searches that were cut short, once the time left just suffices for them.
 *    If they leave time over, it goes to gains again.
 */
#pragma once

#include "search/tuning.h"

enum task_state {
    TASK_WAITING,
    TASK_SEARCHING,
    TASK_DECIDING, /* its final is under way, or about to be */
    TASK_CLOSED,
};

struct task {
    size_t index; /* the caller's */
    double weight;
    double floor_us, intensity;
    bool heavy; /* its final needs settled clocks */
    struct standing standing;

    /* Start from 0. The caller sets `state` only after a failure: to waiting, or closed. */
    enum task_state state;
    bool visited, advanced; /* it has had a stint; it has new trials since its last final */
};

struct agenda {
    GArray *tasks;   /* of struct task; the caller's */
    double deadline; /* INFINITY for none */
    int gpus, jobs;
    bool answers_first; /* even without a deadline */

    /* The agenda keeps these. */
    double started, gains_started;
    int64_t tried;
    enum { PHASE_ANSWERS, PHASE_GAINS, PHASE_FINALS } phase;
};

/* Reorders the tasks. */
void agenda_begin(struct agenda *agenda, double now);

/* The next task and its stint, or null. */
struct task *agenda_take(struct agenda *agenda, double now, struct stint *stint);

/* After null: whether it is worth asking again when a search under way has ended. */
bool agenda_expects_more(const struct agenda *agenda);

/* Takes a task back after its search, and again after its final if `deciding` said there is one. */
void agenda_note_search(struct agenda *agenda, struct task *task, struct standing standing,
                        bool deciding);
void agenda_note_final(struct task *task, struct standing standing);

size_t agenda_count(const struct agenda *agenda, enum task_state state);
