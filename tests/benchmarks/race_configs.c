/*
 * Races given configs against each other and the vendor's library: for trying out a change to the
 * generator. Standard input has races, each a heading and then its configs, one a line:
 *
 *     @ 4096x4096x4096 bf16 nt final
 *     family=wgmma instr_shape=64,256,16 ...
 *
 * Keys that are left out come from the cost model. A `heat` is quick; a `final` is timed as
 * reported times are. The argument is the timing regime.
 */
#include "kernels/problem_fields.h"
#include "search/final.h"
#include "search/space.h"
#include "search/workers/worker.h"

#include <stdio.h>

enum { AT_ONCE = 24 };

struct listed_race {
    struct tt_problem problem;
    enum race_kind kind;
    GPtrArray *contenders;
};

static bool read_heading(const char *line, GArray *races, struct tt_error *error)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    struct problem_draft draft = {};
    struct listed_race race = {};
    if (g_strv_length(words) != 5)
        return tt_fail(error, TT_BAD_INPUT, "'%s' is not '@ MxNxK DTYPE LAYOUT KIND'", line);
    if (!problem_draft_set_shape(&draft, words[1], error) ||
        !problem_draft_set(&draft, FIELD_DTYPE, words[2], error) ||
        !problem_draft_set(&draft, FIELD_LAYOUT, words[3], error) ||
        !problem_draft_finish(&draft, &race.problem, error))
        return false;
    race.kind = g_str_equal(words[4], "final") ? RACE_FINAL : RACE_HEAT;
    race.contenders = contenders_new();
    g_array_append_val(races, race);
    return true;
}

/* An invalid config is reported and left out, so that a sweep need not know the rules. */
static void read_config(struct lab *lab, const char *line, const struct listed_race *race)
{
    struct space space = {lab_target(lab), &lab_device(lab)->gpu, .problem = race->problem};
    struct plan plan;
    struct tt_error error = {};
    if (pins_parse(&space.pins, line, &error) && space_first_choice(&space, &plan, &error))
        lab_enter(lab, race->contenders, &plan);
    else
        fprintf(stderr, "%s\n", error.message);
}

static bool read_races(struct lab *lab, GArray *races, struct tt_error *error)
{
    char line[1024];
    while (fgets(line, sizeof line, stdin)) {
        if (line[0] == '@' && !read_heading(g_strchomp(line), races, error))
            return false;
        if (line[0] != '@' && races->len)
            read_config(lab, line, &g_array_index(races, struct listed_race, races->len - 1));
    }
    return true;
}

static bool qualify(struct lab *lab, const struct listed_race *race, struct tt_error *error)
{
    for (guint i = 0; i < race->contenders->len; i++) {
        if (!lab_verify(lab, race->contenders->pdata[i], SCRUTINY_EXACT, error))
            return false;
    }
    return final_enter_vendor(&(struct final){.contenders = race->contenders}, lab, &race->problem,
                              error);
}

static bool run(struct lab *lab, const struct listed_race *race, struct tt_error *error)
{
    GPtrArray *all = race->contenders;
    for (guint first = 0; first < all->len; first += AT_ONCE) {
        if (!lab_race(lab, race->kind, (struct contender **)&all->pdata[first],
                      MIN(AT_ONCE, all->len - first), nullptr, error))
            return false;
    }
    contenders_sort(all);
    g_autofree char *problem = problem_to_text(&race->problem);
    printf("@ %s\n", problem);
    for (guint i = 0; i < all->len; i++) {
        const struct contender *each = all->pdata[i];
        g_autofree char *config = config_to_text(&each->config, KNOBS_ALL);
        printf("%.3f %s %s\n", each->time.us, outcome_name(each->verdict.outcome),
               each->entrant.vendor_candidate == ENTRANT_OURS ? config : "vendor");
    }
    return fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    worker_serve_if_asked(argc, argv);
    struct tt_error error = {};
    struct lab_options options = {};
    struct lab *lab = argc < 2 || timing_parse(argv[1], &options.timing, &error)
                          ? lab_open(&options, &error)
                          : nullptr;
    g_autoptr(GArray) races = g_array_new(FALSE, FALSE, sizeof(struct listed_race));
    bool done = lab && read_races(lab, races, &error);
    /* All is verified first, so that the races run back to back on settled clocks. */
    for (guint i = 0; done && i < races->len; i++)
        done = qualify(lab, &g_array_index(races, struct listed_race, i), &error);
    for (guint i = 0; done && i < races->len; i++)
        done = run(lab, &g_array_index(races, struct listed_race, i), &error);
    if (!done)
        fprintf(stderr, "race_configs: %s\n", error.message);
    for (guint i = 0; i < races->len; i++)
        g_ptr_array_unref(g_array_index(races, struct listed_race, i).contenders);
    g_clear_pointer(&lab, lab_close);
    return !done;
}
