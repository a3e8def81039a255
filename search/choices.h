/* The values that the search gives to each knob. Users may pin any other legal value. */
#pragma once

#include "kernels/plan.h"

enum { CHOICES_MOST = 96 };

struct choices {
    int count;
    int values[CHOICES_MOST][KNOB_MAX_LENGTH];
};

/*
 * The knobs in the order in which they are chosen. The first LAYOUT_KNOBS say how work is divided;
 * the rest, the schedule, say only when and in what order it happens.
 */
extern const enum knob choice_order[KNOB_COUNT];
enum { LAYOUT_KNOBS = 15 };

/* Whether two configs agree in all the layout knobs. */
bool choices_same_layout(const struct config *a, const struct config *b);

/* The values for `knob`, given those of the knobs before it in `config`. */
void choices_list(struct choices *choices, enum knob knob, const struct target *target,
                  const struct tt_problem *problem, const struct config *config);
