/*
 * The space of configs for one problem on one GPU.
 *
 * The product of all choices has billions of points. So enumeration visits every layout, each with
 * the one or two schedules that suit it (completion.h); moves.h reaches the other schedules.
 */
#pragma once

#include "kernels/check/consumer.h"
#include "search/choices.h"
#include "search/model.h"

struct space {
    const struct target *target;
    const struct gpu *gpu;
    struct tt_problem problem; /* one that plan_supports() */
    struct pins pins;
    const struct consumer *consumer; /* if set, only what it expresses; it takes the problem */
};

/* Whether the config lies in the space; if so, it fills `plan`. */
bool space_holds(const struct space *space, const struct config *config, struct plan *plan);

/* The same, whatever the pins say. */
bool space_plan(const struct space *space, const struct config *config, struct plan *plan);

/* As choices_list(), or only the pinned value. */
void space_choices(const struct space *space, enum knob knob, const struct config *config,
                   struct choices *choices);

/* Sets a knob that has one number to `value`, within its range; or to the pinned value. */
void space_suggest(const struct space *space, struct config *config, enum knob knob, int64_t value);

/* The plan lives only for the call. */
typedef void space_visitor(const struct plan *plan, void *data);

struct space_census {
    uint64_t valid;               /* layouts */
    uint64_t removed[RULE_COUNT]; /* the others, by the first rule that each breaks */
};

/* Visits every valid layout; `visit` may be null. */
struct space_census space_enumerate(const struct space *space, space_visitor *visit, void *data);

struct ranked {
    struct config config;
    double us; /* by the cost model */
};

/* Sorts a GArray of struct ranked, fastest first. */
void ranked_sort(GArray *ranking);

enum { SPACE_MOST_RANKED = 100000 };

/*
 * The promising layouts, best first, of which the first SPACE_MOST_RANKED are complete: a GArray of
 * struct ranked. It leaves out those that plainly waste the GPU on this problem, unless nothing
 * else is left. If there is no valid config, it fails with TT_NEGATIVE and the rule that removed
 * the nearest miss.
 */
GArray *space_rank(const struct space *space, struct tt_error *error);

/* The first of that ranking. */
bool space_first_choice(const struct space *space, struct plan *plan, struct tt_error *error);
