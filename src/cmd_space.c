/* tiletune space: shows the valid configs, and what removed the others. */
#include "reports/json.h"
#include "reports/row.h"
#include "reports/table.h"
#include "src/commands.h"
#include "src/space_setup.h"

#include <inttypes.h>

struct settings {
    int top;
    bool all;
};

enum { OPTION_TOP = OPTION_FIRST_OWN, OPTION_ALL };

static bool parse_option(void *context, int key, const char *value, struct tt_error *error)
{
    struct settings *settings = context;
    if (key == OPTION_TOP)
        return option_integer("--top", value, 1, SPACE_MOST_RANKED, &settings->top, error);
    settings->all = true;
    return true;
}

#define X(id, key, kind, length, least, most, help) \
    {#key, 0, nullptr, OPTION_DOC | OPTION_NO_USAGE, help, 2},
static const struct argp_option options[] = {
    {"top", OPTION_TOP, "N", 0, "Show the cost model's first N (default: 20)", 0},
    {"all", OPTION_ALL, nullptr, 0, "List every valid config instead, one a line", 0},
    {nullptr, 0, nullptr, 0, "The keys of a config:", 2},
    KNOBS(X){},
};
#undef X

static const struct usage usage = {
    .arguments = "PROBLEM --target TARGET [key=value...]",
    .doc =
        "Show the valid configs that have the given keys, and how many each rule removed. Every "
        "layout is listed with the one or two schedules that a search starts from. Needs no GPU.\v"
        "Examples:\n"
        "  tiletune space 16x4096x4096 --target sm_90\n"
        "  tiletune space 4096x4096x4096 --target sm_90 swizzle=64 cluster=2,1 --all",
    .takes = NEEDS_PROBLEMS | NEEDS_TARGET | TAKES_PINS | TAKES_JSON,
    .options = options,
    .parse = parse_option,
};

static void print_line(const struct plan *plan, [[maybe_unused]] void *data)
{
    g_autofree char *text = config_to_text(&plan->config, config_telling_knobs(&plan->config));
    puts(text);
}

static struct row row_of_estimate(const struct tt_problem *problem, const struct config *config,
                                  double us)
{
    return (struct row){
        .problem = *problem, .source = SOURCE_ESTIMATED, .config = *config, .time.us = us};
}

static void print_element(const struct plan *plan, void *list)
{
    const struct row row =
        row_of_estimate(&plan->problem, &plan->config,
                        model_predict_us(&model_fitted, &plan->target->typical, plan));
    json_list_add(list, row_to_json(&row));
}

static void print_census(const struct space_census *census, FILE *out)
{
    enum { COUNT, RULE, SOURCE };
    static const struct column columns[] = {[COUNT] = {"removed", ALIGN_RIGHT},
                                            [RULE] = {"rule", ALIGN_LEFT},
                                            [SOURCE] = {"source", ALIGN_LEFT}};
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (!census->removed[rule])
            continue;
        table_add_row(table);
        table_set(table, COUNT, "%" PRIu64, census->removed[rule]);
        table_set(table, RULE, "%s", rule_name(rule));
        table_set(table, SOURCE, "%s", rule_source(rule));
    }
    fprintf(out, "\n%" PRIu64 " valid layouts\n", census->valid);
    table_print(table, out);
    table_free(table);
}

static void print_top(const struct space *space, const GArray *ranking, int top, bool json)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    for (guint i = 0; i < MIN(ranking->len, (guint)top); i++) {
        const struct ranked *ranked = &g_array_index(ranking, struct ranked, i);
        const struct row row = row_of_estimate(&space->problem, &ranked->config, ranked->us);
        g_array_append_val(rows, row);
    }
    rows_print(rows, json, stdout);
}

bool cmd_space(struct invocation *call, struct tt_error *error)
{
    struct settings settings = {.top = 20};
    struct space space;
    if (!invocation_parse(call, &usage, &settings, error) || !space_for(call, &space, error))
        return false;
    g_autoptr(GArray) ranking = space_rank(&space, error);
    if (!ranking)
        return false;
    struct json_list list = {.out = stdout};
    space_visitor *print = call->json ? print_element : print_line;
    const struct space_census census =
        space_enumerate(&space, settings.all ? print : nullptr, &list);
    if (!settings.all)
        print_top(&space, ranking, settings.top, call->json);
    else if (call->json)
        json_list_end(&list);
    /* Output that a program reads holds nothing but configs. */
    print_census(&census, settings.all || call->json ? stderr : stdout);
    return true;
}
