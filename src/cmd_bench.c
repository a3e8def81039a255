/* tiletune bench: times stored winners, or a given config, against the vendor's library afresh. */
#include "search/final.h"
#include "search/space.h"
#include "search/tuning.h"
#include "src/commands.h"
#include "src/lab_setup.h"
#include "src/results.h"

static const struct usage usage = {
    .arguments = "PROBLEMS [key=value...]",
    .doc = "Verify each problem's stored winner and time it against the vendor's library, on fresh "
           "samples. With keys, time that config instead; the cost model chooses the keys that are "
           "left out. Nothing is stored.\v"
           "Examples:\n"
           "  tiletune bench model.csv\n"
           "  tiletune bench model.csv --timing separated\n"
           "  tiletune bench 4096x4096x4096 block=128,256,64 cluster=2,1",
    .takes = NEEDS_PROBLEMS | TAKES_PINS | TAKES_DB | TAKES_DEVICE | TAKES_TIMING | TAKES_JSON |
             TAKES_LAB,
};

struct bench {
    const struct invocation *call;
    struct db *db; /* NULL if the config is given */
    struct lab *lab;
    struct results results;
    enum timing tuned_for[FINAL_WAVE]; /* the regime of each winner in the present wave */
};

/* The winner for this timing regime, or else for another; `tuned_for` says which. */
static bool find_winner(const struct bench *bench, const struct tt_problem *problem,
                        struct config *config, enum timing *tuned_for, struct tt_error *error)
{
    struct db_key key = tuning_key(bench->lab, problem);
    struct winner winner;
    bool found = db_winner(bench->db, &key, &winner, error);
    for (enum timing other = 0; !found && error->status == TT_NEGATIVE && other < TIMING_COUNT;
         other++) {
        key.timing = other;
        found = db_winner(bench->db, &key, &winner, error);
    }
    *tuned_for = key.timing;
    if (found)
        *config = winner.config;
    else if (error->status == TT_NEGATIVE)
        tt_fail(error, TT_NEGATIVE, "not tuned on this GPU; run 'tiletune tune' first");
    return found;
}

static bool enter(struct bench *bench, size_t index, struct final *final, struct tt_error *error)
{
    const struct tt_problem *problem = &workload_item(bench->call->workload, index)->problem;
    const struct space space = {lab_target(bench->lab), &lab_device(bench->lab)->gpu, *problem,
                                .pins = bench->call->pins};
    struct config config;
    struct plan plan;
    if (!plan_supports(space.target, problem, error))
        return false;
    const bool planned =
        bench->db
            ? find_winner(bench, problem, &config, &bench->tuned_for[index % FINAL_WAVE], error) &&
                  plan_make_or_fail(&plan, space.target, problem, &config, error)
            : space_first_choice(&space, &plan, error);
    return planned && lab_enter(bench->lab, final->contenders, &plan);
}

static bool fail_with_verdict(const struct contender *ours, struct tt_error *error)
{
    return tt_fail(error, TT_NEGATIVE, "%s: %s", outcome_name(ours->verdict.outcome),
                   ours->verdict.reason);
}

static bool qualify(const struct bench *bench, struct final *final, struct tt_error *error)
{
    struct contender *ours = final->contenders->pdata[0];
    if (!lab_certify(bench->lab, ours, error))
        return false;
    return contender_is_good(ours) ? lab_enter_vendor(bench->lab, final->contenders, &ours->problem,
                                                      &final->offer, error)
                                   : fail_with_verdict(ours, error);
}

static bool time_final(struct bench *bench, size_t index, struct final *final,
                       struct tt_error *error)
{
    const struct contender *ours = final->contenders->pdata[0];
    if (!final_run(final, bench->lab, error))
        return false;
    if (!final->best)
        return fail_with_verdict(ours, error);
    const struct db_key key = tuning_key(bench->lab, &ours->problem);
    const struct winner timed = {
        .config = ours->config, .time = ours->time, .vendor = final->vendor};
    struct row row = row_of_winner(&key, &timed);
    const enum timing tuned_for = bench->tuned_for[index % FINAL_WAVE];
    if (bench->db && tuned_for != key.timing)
        g_snprintf(row.reason, sizeof row.reason, "tuned for %s timing", timing_name(tuned_for));
    results_set(&bench->results, index, row);
    return true;
}

enum step { STEP_ENTER, STEP_QUALIFY, STEP_TIME_LIGHT, STEP_TIME_HEAVY, STEP_COUNT };

static bool take_step(struct bench *bench, enum step step, size_t index, struct final *final,
                      struct tt_error *error)
{
    const struct tt_problem *problem = &workload_item(bench->call->workload, index)->problem;
    if (step == STEP_ENTER)
        return enter(bench, index, final, error);
    if (step == STEP_QUALIFY)
        return qualify(bench, final, error);
    const bool heavy = final_is_heavy(bench->lab, problem);
    return heavy != (step == STEP_TIME_HEAVY) || time_final(bench, index, final, error);
}

static bool run_wave(struct bench *bench, size_t first, size_t count, struct tt_error *error)
{
    struct final finals[FINAL_WAVE] = {0}; /* one without contenders has failed */
    for (size_t i = 0; i < count; i++)
        finals[i].contenders = contenders_new();
    bool healthy = true;
    for (enum step step = 0; step < STEP_COUNT; step++) {
        for (size_t i = 0; healthy && i < count; i++) {
            if (!finals[i].contenders || take_step(bench, step, first + i, &finals[i], error))
                continue;
            g_clear_pointer(&finals[i].contenders, g_ptr_array_unref);
            healthy = error->status != TT_ENVIRONMENT;
            if (healthy)
                results_set_failure(&bench->results, first + i, error->message);
        }
    }
    for (size_t i = 0; i < count; i++)
        g_clear_pointer(&finals[i].contenders, g_ptr_array_unref);
    return healthy;
}

static bool run(struct bench *bench, struct tt_error *error)
{
    const size_t count = workload_count(bench->call->workload);
    bench->results = results_begin(bench->call, 1);
    bool healthy = true;
    for (size_t first = 0; healthy && first < count; first += FINAL_WAVE)
        healthy = run_wave(bench, first, MIN(FINAL_WAVE, count - first), error);
    return results_end(&bench->results, healthy, error);
}

bool cmd_bench(struct invocation *call, struct tt_error *error)
{
    struct bench bench = {.call = call};
    if (!invocation_parse(call, &usage, NULL, error))
        return false;
    bench.lab = lab_open_for(call, error);
    if (!bench.lab)
        return false;
    bench.db = call->pins.knobs ? NULL : db_open(call->db, DB_READ, error);
    const bool done = (bench.db || call->pins.knobs) && run(&bench, error);
    g_clear_pointer(&bench.db, db_close);
    lab_close(bench.lab);
    return done;
}
