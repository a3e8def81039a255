/* tiletune tune: searches, verifies, times and stores. */
#include "search/campaign.h"
#include "src/commands.h"
#include "src/lab_setup.h"
#include "src/results.h"

struct settings {
    struct lab_options lab;
    struct tuner tuner;
};

enum { OPTION_EFFORT = OPTION_AFTER_LAB, OPTION_MAX_CANDIDATES, OPTION_SET, OPTION_RETUNE };

static bool parse_option(void *context, int key, const char *value, struct tt_error *error)
{
    struct settings *settings = context;
    struct tuner *tuner = &settings->tuner;
    switch (key) {
    case OPTION_EFFORT:
        return effort_parse(value, &tuner->effort, error);
    case OPTION_MAX_CANDIDATES:
        return option_integer("--max-candidates", value, 1, INT_MAX, &tuner->max_candidates, error);
    case OPTION_SET:
        return pins_parse(&tuner->pins, value, error);
    case OPTION_RETUNE:
        tuner->retune = true;
        return true;
    default:
        return lab_option_parse(&settings->lab, key, value, error);
    }
}

static const struct usage usage = {
    .arguments = "PROBLEMS",
    .doc = "Find the fastest correct kernel for each problem, and store it. Repeating a command "
           "resumes it, and a higher effort extends earlier work.\v"
           "Examples:\n"
           "  tiletune tune 16x4096x4096 4096x4096x4096\n"
           "  tiletune tune model.csv --timing separated --effort exhaustive\n"
           "  tiletune tune 512x4096x4096 --dtype f16 --layout nn --set swizzle=64",
    .takes = NEEDS_PROBLEMS | TAKES_DB | TAKES_DEVICE | TAKES_TIMING | TAKES_JSON,
    .options =
        (const struct argp_option[]){
            {"effort", OPTION_EFFORT, "LEVEL", 0, "quick, default or exhaustive", 0},
            {"max-candidates", OPTION_MAX_CANDIDATES, "N", 0, "Try at most N configs a problem", 0},
            {"set", OPTION_SET, "KEY=VALUE", 0, "Pin a knob; 'tiletune space --help' lists them",
             0},
            {"retune", OPTION_RETUNE, NULL, 0, "Search again, disregarding stored times", 0},
            LAB_OPTIONS,
            {0},
        },
    .parse = parse_option,
};

struct reporter {
    const struct campaign *campaign;
    struct results results;
};

static void report(void *data, size_t index, const struct tt_error *failure)
{
    struct reporter *reporter = data;
    const struct tuner *tuner = &reporter->campaign->tuner;
    const struct db_key key = tuning_key(tuner->lab, &reporter->campaign->problems[index]);
    struct db_entry entry;
    struct tt_error error = {0};
    if (failure || !db_entry(tuner->db, &key, &entry, &error))
        results_set_failure(&reporter->results, index, (failure ? failure : &error)->message);
    else
        results_set(&reporter->results, index,
                    row_of_entry(&entry, &(struct db_device){key.gpu, tuner->run}));
}

static bool tune(const struct invocation *call, const struct tuner *tuner, struct tt_error *error)
{
    const size_t count = workload_count(call->workload);
    g_autofree struct tt_problem *problems = g_new(struct tt_problem, count);
    for (size_t i = 0; i < count; i++)
        problems[i] = workload_item(call->workload, i)->problem;
    struct campaign campaign = {*tuner, problems, count, report, NULL};
    struct reporter reporter = {&campaign, results_begin(call)};
    campaign.data = &reporter;
    return results_end(&reporter.results, campaign_run(&campaign, error), error);
}

bool cmd_tune(struct invocation *call, struct tt_error *error)
{
    struct settings settings = {.tuner.effort = EFFORT_DEFAULT};
    struct tuner *tuner = &settings.tuner;
    if (!invocation_parse(call, &usage, &settings, error))
        return false;
    tuner->db = db_open(call->db, DB_WRITE, error);
    tuner->lab = tuner->db ? lab_open_for(call, settings.lab, error) : NULL;
    const bool done = tuner->lab && tune(call, tuner, error);
    g_clear_pointer(&tuner->lab, lab_close);
    g_clear_pointer(&tuner->db, db_close);
    return done;
}
