/* tiletune shapes: shows how the problems were understood. */
#include "reports/json.h"
#include "reports/table.h"
#include "src/commands.h"

#include <inttypes.h>

static const struct usage usage = {
    .arguments = "PROBLEMS",
    .doc = "Print the distinct problems, as understood. A problem's weight is how often it was "
           "named or called. What files hold that tiletune cannot express is counted on standard "
           "error.\v"
           "Examples:\n"
           "  tiletune shapes 16x4096x4096 --dtype f16 --layout nn\n"
           "  tiletune shapes cublaslt.log --json\n"
           "  tiletune shapes Qwen3-32B/config.json --tokens 1,16,4096 --tp 4",
    .takes = NEEDS_PROBLEMS | TAKES_JSON,
};

static void print_json(const struct workload *workload)
{
    struct json_list list = {.out = stdout};
    for (size_t i = 0; i < workload_count(workload); i++) {
        const struct workload_item *item = workload_item(workload, i);
        json_t *row = json_pack("{s:o, s:I}", "problem", problem_to_json(&item->problem), "weight",
                                (json_int_t)item->weight);
        json_set_text(row, "group", item->group);
        json_list_add(&list, row);
    }
    json_list_end(&list);
}

static void print_table(const struct workload *workload)
{
    enum { GROUP, PROBLEM, WEIGHT };
    static const struct column columns[] = {
        [GROUP] = {"group", ALIGN_LEFT},
        [PROBLEM] = {"problem", ALIGN_LEFT},
        [WEIGHT] = {"weight", ALIGN_RIGHT},
    };
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < workload_count(workload); i++) {
        const struct workload_item *item = workload_item(workload, i);
        g_autofree char *problem = problem_to_text(&item->problem);
        table_add_row(table);
        if (item->group)
            table_set(table, GROUP, "%s", item->group);
        table_set(table, PROBLEM, "%s", problem);
        table_set(table, WEIGHT, "%" PRId64, item->weight);
    }
    table_print(table, stdout);
    table_free(table);
}

bool cmd_shapes(struct invocation *call, struct tt_error *error)
{
    if (!invocation_parse(call, &usage, nullptr, error))
        return false;
    if (call->json)
        print_json(call->workload);
    else
        print_table(call->workload);
    return true;
}
