/* tiletune selftest: verifies a seeded sample of kernels, and prints a report. */
#include "kernels/code_object.h"
#include "kernels/version.h"
#include "reports/json.h"
#include "reports/progress.h"
#include "search/cases.h"
#include "src/commands.h"
#include "src/lab_setup.h"

#include <inttypes.h>

struct settings {
    int count, seed; /* a count of 0 leaves it to the device */
};

enum { COUNT_ON_GPU = 200, COUNT_ON_SIMULATOR = 20 };

enum { OPTION_COUNT = OPTION_FIRST_OWN, OPTION_SEED };

static bool parse_option(void *context, int key, const char *value, struct tt_error *error)
{
    struct settings *settings = context;
    if (key == OPTION_COUNT)
        return option_integer("--count", value, 1, INT_MAX, &settings->count, error);
    return option_integer("--seed", value, 0, INT_MAX, &settings->seed, error);
}

static const struct usage usage = {
    .arguments = "[PROBLEMS] [key=value...]",
    .doc =
        "Verify random configs, as a winner is verified, and print a report to paste into a bug. "
        "The problems are random too unless some are given.\v"
        "Examples:\n"
        "  tiletune selftest\n"
        "  tiletune selftest --count 2000 --seed 7\n"
        "  tiletune selftest --device sim:gfx942\n"
        "  tiletune selftest 777x5120x2880 split_k=2 --count 20",
    .takes = TAKES_PROBLEMS | TAKES_PINS | TAKES_DEVICE | TAKES_JSON | TAKES_LAB,
    .options =
        (const struct argp_option[]){
            {"count", OPTION_COUNT, "N", 0,
             "Verify N kernels (default: 200; on a simulator, 20 small ones)", 0},
            {"seed", OPTION_SEED, "N", 0, "Choose another sample (default: 1)", 0},
            {},
        },
    .parse = parse_option,
};

struct selftest {
    const struct invocation *call;
    struct lab *lab;
    GRand *random;
    GPtrArray *ahead; /* contenders that are being built, oldest first */
    bool only_small;  /* of the random problems */
    int count, drawn, failed;
    int dropped; /* they spill, so the tuner would never run them */
    struct json_list list;
};

static bool draw_case(struct selftest *test, struct tt_error *error)
{
    const struct workload *given = test->call->workload;
    const struct tt_problem *problem =
        workload_count(given) ? &workload_item(given, test->drawn % workload_count(given))->problem
                              : nullptr;
    struct plan plan;
    test->drawn++;
    do {
        if (!cases_draw(test->random, lab_target(test->lab), problem, &test->call->pins, &plan,
                        error))
            return false;
    } while (test->only_small && !problem && !cases_is_small(&plan.problem));
    return lab_enter(test->lab, test->ahead, &plan);
}

/* `digest` stands for the result on exact inputs, which is the same on every device but gfx11. */
static void report_case(struct selftest *test, const struct contender *tested)
{
    const struct verdict *verdict = &tested->verdict;
    const bool dropped = g_str_has_prefix(verdict->reason, CODE_OBJECT_SPILLS);
    test->dropped += dropped;
    test->failed += !contender_is_good(tested) && !dropped;
    if (test->call->json) {
        g_autofree char *hex = g_strdup_printf("%016" PRIx64, verdict->digest);
        json_t *row =
            json_pack("{s:o, s:o, s:s, s:s}", "problem", problem_to_json(&tested->problem),
                      "config", config_to_json(&tested->config), "outcome",
                      outcome_name(verdict->outcome), "digest", hex);
        json_set_text(row, "reason", verdict->reason);
        json_list_add(&test->list, row);
    } else if (!contender_is_good(tested) && !dropped) {
        g_autofree char *problem = problem_to_text(&tested->problem);
        g_autofree char *config =
            config_to_text(&tested->config, config_telling_knobs(&tested->config));
        printf("%s: %s\n  %s\n  %s\n", outcome_name(verdict->outcome), verdict->reason, problem,
               config);
    }
}

static bool verify_oldest(struct selftest *test, struct tt_error *error)
{
    struct contender *oldest = test->ahead->pdata[0];
    if (!lab_certify(test->lab, oldest, error))
        return false;
    report_case(test, oldest);
    g_ptr_array_remove_index(test->ahead, 0);
    return true;
}

static bool verify_cases(struct selftest *test, struct tt_error *error)
{
    const guint window = 8 * lab_options(test->lab)->jobs;
    struct progress progress = progress_begin(test->count);
    bool healthy = true;
    while (healthy && (test->drawn < test->count || test->ahead->len)) {
        if (test->drawn < test->count && test->ahead->len < window) {
            healthy = draw_case(test, error);
        } else {
            progress_end(&progress);
            healthy = verify_oldest(test, error);
            progress_step(&progress, nullptr);
        }
    }
    progress_end(&progress);
    return healthy;
}

static bool run(struct selftest *test, const struct settings *settings, struct tt_error *error)
{
    const struct device_info *device = lab_device(test->lab);
    g_autofree char *label = gpu_label(&device->gpu);
    if (!test->call->json)
        printf("tiletune %s, generator %s, LLVM %s\n%s (%s), driver %s\nseed %d\n",
               TILETUNE_VERSION, version_generator(), version_llvm(), device->name, label,
               device->driver, settings->seed);
    const bool complete = verify_cases(test, error);
    if (test->call->json)
        json_list_end(&test->list);
    else if (complete)
        printf("%d passed, %d failed\n", test->count - test->failed - test->dropped, test->failed);
    if (complete && !test->call->json && test->dropped)
        printf("%d more spill registers, and were dropped as the tuner drops them\n",
               test->dropped);
    return complete && (!test->failed || tt_fail(error, TT_NEGATIVE, "%d of %d kernels failed",
                                                 test->failed, test->count));
}

bool cmd_selftest(struct invocation *call, struct tt_error *error)
{
    struct settings settings = {.seed = 1};
    call->lab.whole_problems = true;
    if (!invocation_parse(call, &usage, &settings, error))
        return false;
    struct lab *lab = lab_open_for(call, error);
    if (!lab)
        return false;
    const bool brief = !settings.count && lab_device(lab)->gpu.simulated;
    const int usual_count = brief ? COUNT_ON_SIMULATOR : COUNT_ON_GPU;
    struct selftest test = {.call = call,
                            .lab = lab,
                            .random = g_rand_new_with_seed(settings.seed),
                            .ahead = contenders_new(),
                            .only_small = brief,
                            .count = settings.count ? settings.count : usual_count,
                            .list.out = stdout};
    const bool passed = run(&test, &settings, error);
    g_ptr_array_unref(test.ahead);
    g_rand_free(test.random);
    lab_close(lab);
    return passed;
}
