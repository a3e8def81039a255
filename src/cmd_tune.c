/* tiletune tune: searches, verifies, times and stores. */
#include "reports/export/export.h"
#include "search/halt.h"
#include "src/commands.h"
#include "src/lab_setup.h"
#include "src/shard.h"
#include "src/tune_run.h"

#include <math.h>

/* What is in flight at the end of the budget gets this long. The rest of 2 s is for closing. */
constexpr double grace_s = 0.5;

struct settings {
    struct tuner tuner;
    struct shard shard;
    double budget_s;
};

enum {
    OPTION_EFFORT = OPTION_FIRST_OWN,
    OPTION_BUDGET,
    OPTION_MAX_CANDIDATES,
    OPTION_SET,
    OPTION_FOR,
    OPTION_SHARD,
    OPTION_RETUNE
};

static bool parse_consumer(const char *name, const struct consumer **consumer,
                           struct tt_error *error)
{
    const struct export_format *format = export_format_named(name, error);
    if (!format)
        return false;
    if (*consumer && *consumer != format->consumer)
        return tt_fail(error, TT_BAD_INPUT, "give one --for, and run again for each other format");
    *consumer = format->consumer;
    return true;
}

static bool parse_option(void *context, int key, const char *value, struct tt_error *error)
{
    struct settings *settings = context;
    struct tuner *tuner = &settings->tuner;
    switch (key) {
    case OPTION_EFFORT:
        return effort_parse(value, &tuner->effort, error);
    case OPTION_BUDGET:
        return option_seconds("--budget", value, &settings->budget_s, error);
    case OPTION_MAX_CANDIDATES:
        return option_integer("--max-candidates", value, 1, INT_MAX, &tuner->max_candidates, error);
    case OPTION_SET:
        return pins_parse(&tuner->pins, value, error);
    case OPTION_FOR:
        return parse_consumer(value, &tuner->consumer, error);
    case OPTION_SHARD:
        return shard_parse(value, &settings->shard, error);
    default: /* OPTION_RETUNE */
        tuner->retune = true;
        return true;
    }
}

static const struct usage usage = {
    .arguments = "PROBLEMS",
    .doc = "Find the fastest correct kernel for each problem, and store it. Repeating a command "
           "resumes it, and a higher effort extends earlier work.\v"
           "Examples:\n"
           "  tiletune tune 16x4096x4096 4096x4096x4096\n"
           "  tiletune tune model.csv --timing separated\n"
           "  tiletune tune model.csv --for inductor\n"
           "  tiletune tune model.csv --device all --effort exhaustive --budget 8h\n"
           "  tiletune tune 512x4096x4096 --dtype f16 --layout nn --set swizzle=64",
    .takes = NEEDS_PROBLEMS | TAKES_DB | TAKES_DEVICE | TAKES_TIMING | TAKES_JSON | TAKES_LAB |
             PINS_BY_SET,
    .options =
        (const struct argp_option[]){
            {"effort", OPTION_EFFORT, "LEVEL", 0, "quick, default or exhaustive", 0},
            {"budget", OPTION_BUDGET, "TIME", 0,
             "Stop after this long, such as 20m or 8h. Every problem gets an answer first, and the "
             "rest goes where most is to be gained",
             0},
            {"max-candidates", OPTION_MAX_CANDIDATES, "N", 0,
             "Stop at N configs a problem, counting those that earlier runs tried", 0},
            {"set", OPTION_SET, "KEY=VALUE", 0, "Pin a knob; 'tiletune space --help' lists them",
             0},
            {"for", OPTION_FOR, "FORMAT", 0,
             "Search only the configs that 'tiletune export --format FORMAT' can pass on", 0},
            {"shard", OPTION_SHARD, "I/N", 0,
             "Tune only part I, from 0, of N parts of the problems", 0},
            {"retune", OPTION_RETUNE, nullptr, 0,
             "Search again, disregarding stored times and time-outs. Repeating it starts anew", 0},
            {},
        },
    .parse = parse_option,
};

static void mention_missing_family(const struct fleet *fleet)
{
    for (guint i = 0; i < fleet->labs->len; i++) {
        const struct target *target = lab_target(fleet->labs->pdata[i]);
        if (!target_is(target, ISA_TCGEN05))
            continue;
        g_printerr(
            "tcgen05 kernels are not generated yet, so %s is tuned with mma and simt; expect "
            "the vendor to win on large problems\n",
            target->name);
        return;
    }
}

static bool tune(struct tune_run run, struct tt_error *error)
{
    struct fleet fleet;
    run.fleet = &fleet;
    const bool opened = fleet_open_for(run.call, &fleet, error);
    if (opened)
        mention_missing_family(&fleet);
    const bool done = opened && tune_run(&run, error);
    fleet_close(&fleet);
    return done;
}

bool cmd_tune(struct invocation *call, struct tt_error *error)
{
    struct tune_run run = {.call = call, .started = clock_seconds()};
    struct settings settings = {.tuner.effort = EFFORT_DEFAULT, .budget_s = INFINITY};
    if (!invocation_parse(call, &usage, &settings, error))
        return false;
    if (!shard_select(settings.shard, call->workload)) {
        fputs(call->json ? "[]\n" : "", stdout);
        return true;
    }
    run.deadline = run.started + settings.budget_s;
    if (!halt_arm(run.deadline + grace_s, error))
        return false;
    run.tuner = settings.tuner;
    run.tuner.db = db_open(call->db, DB_WRITE, error);
    const bool done = run.tuner.db && tune(run, error);
    const bool published = run.tuner.db && db_publish(run.tuner.db, error);
    db_close(run.tuner.db);
    return done && published;
}
