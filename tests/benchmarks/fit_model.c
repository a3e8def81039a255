/*
 * Fits the cost model's constants to the output of race_configs, given on standard input, and
 * prints them. It first says how well the present constants do, which on new problems is a test.
 * With the name of a constant as its argument, it leaves those before that one alone.
 *
 * Only ratios within a race count fully, since clocks differ between races. Fast configs count more
 * than slow ones, and outliers less than their squares.
 */
#include "kernels/problem_fields.h"
#include "search/model.h"

#include <math.h>
#include <stdio.h>

struct point {
    struct plan plan;
    double log_us, weight;
};

static const struct {
    const char *name;
    size_t offset;
} constants[] = {
#define X(name, value, meaning) {#name, offsetof(struct model, name)},
    MODEL_CONSTANTS(X)
#undef X
};

static double *constant(struct model *model, size_t index)
{
    return &G_STRUCT_MEMBER(double, model, constants[index].offset);
}

/* "@ 16x4096x4096 bf16 nt" */
static bool read_problem(const char *line, struct tt_problem *problem)
{
    g_auto(GStrv) words = g_strsplit_set(line, " \n", -1);
    struct problem_draft draft = {};
    return g_strv_length(words) >= 4 && problem_draft_set_shape(&draft, words[1], nullptr) &&
           problem_draft_set(&draft, FIELD_DTYPE, words[2], nullptr) &&
           problem_draft_set(&draft, FIELD_LAYOUT, words[3], nullptr) &&
           problem_draft_finish(&draft, problem, nullptr);
}

/* "12.345 ok family=...". A race lists its fastest first. */
static void read_point(const char *line, const struct tt_problem *problem, GArray *race)
{
    char *rest = nullptr;
    struct point point = {.log_us = log(g_ascii_strtod(line, &rest))};
    struct pins pins = {};
    if (!g_str_has_prefix(rest, " ok ") || !pins_parse(&pins, rest + strlen(" ok "), nullptr) ||
        !plan_make_or_fail(&point.plan, target_find("sm_90", nullptr), problem, &pins.values,
                           nullptr))
        return;
    const double best = race->len ? g_array_index(race, struct point, 0).log_us : point.log_us;
    point.weight = exp(3 * (best - point.log_us));
    g_array_append_val(race, point);
}

static GPtrArray *read_races(void)
{
    GPtrArray *races = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    struct tt_problem problem = {};
    char line[1024];
    while (fgets(line, sizeof line, stdin)) {
        if (line[0] == '@' && read_problem(line, &problem))
            g_ptr_array_add(races, g_array_new(FALSE, FALSE, sizeof(struct point)));
        else if (races->len)
            read_point(line, &problem, races->pdata[races->len - 1]);
    }
    return races;
}

struct score {
    double loss;
    double error;  /* the mean, of log time within a race */
    double regret; /* the mean loss in log time if the model chose alone */
};

static void score_race(const struct model *model, const GArray *race, struct score *score)
{
    const double scale = 0.03, forgiven = 0.7;
    const struct point *points = (const struct point *)race->data;
    g_autofree double *errors = g_new(double, race->len);
    double weight = 0, offset = 0;
    guint favourite = 0;
    for (guint i = 0; i < race->len; i++) {
        errors[i] = log(model_predict_us(model, &points[i].plan.target->typical, &points[i].plan)) -
                    points[i].log_us;
        weight += points[i].weight;
        offset += points[i].weight * errors[i];
        if (errors[i] + points[i].log_us < errors[favourite] + points[favourite].log_us)
            favourite = i;
    }
    for (guint i = 0; i < race->len; i++) {
        /* Taking a slow config for a fast one wastes a trial, so that error keeps its weight. */
        const double error = errors[i] - forgiven * offset / weight;
        score->loss += fmin(1, points[i].weight * exp(-3 * fmin(error, 0))) * hypot(scale, error);
        score->error += points[i].weight * fabs(errors[i] - offset / weight) / weight;
    }
    score->regret += race->len ? points[favourite].log_us - points[0].log_us : 0;
}

static struct score score_model(const struct model *model, const GPtrArray *races)
{
    struct score score = {};
    for (guint i = 0; i < races->len; i++)
        score_race(model, races->pdata[i], &score);
    return (struct score){score.loss, score.error / races->len, score.regret / races->len};
}

/* A pattern search in the logarithms: a constant's step grows while it helps, and else turns. */
static struct model fit(struct model model, const GPtrArray *races, size_t first)
{
    enum { SWEEPS = 150 };
    double steps[G_N_ELEMENTS(constants)], best = score_model(&model, races).loss;
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        steps[i] = 0.05;
    for (size_t move = 0; move < SWEEPS * G_N_ELEMENTS(constants); move++) {
        const size_t i = move % G_N_ELEMENTS(constants);
        if (i < first)
            continue;
        struct model tried = model;
        *constant(&tried, i) *= exp(steps[i]);
        const double loss = score_model(&tried, races).loss;
        const bool helps = loss < best - 1e-3;
        steps[i] = copysign(CLAMP(fabs(steps[i]) * (helps ? 1.5 : 0.7), 0.003, 0.3),
                            helps ? steps[i] : -steps[i]);
        if (helps) {
            model = tried;
            best = loss;
        }
    }
    return model;
}

static void print_score(const char *title, const struct model *model, const GPtrArray *races)
{
    const struct score score = score_model(model, races);
    printf("%s: mean error %.1f%%, first choice %.1f%% behind the best of its race\n", title,
           100 * score.error, 100 * score.regret);
}

int main(int argc, char **argv)
{
    size_t first = 0;
    while (argc > 1 && first < G_N_ELEMENTS(constants) &&
           !g_str_equal(constants[first].name, argv[1]))
        first++;
    g_autoptr(GPtrArray) races = read_races();
    if (races->len == 0) {
        fputs("fit_model: give the output of race_configs on standard input\n", stderr);
        return 2;
    }
    print_score("present", &model_fitted, races);
    struct model model = fit(model_fitted, races, first);
    print_score("fitted", &model, races);
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        printf("%s %.3g\n", constants[i].name, *constant(&model, i));
    return 0;
}
