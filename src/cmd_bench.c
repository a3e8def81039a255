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
    struct db *db; /* Null if the config is given */
    struct lab *lab;
    struct results results;
};

/* One problem, on its way through the steps below. */
struct job {
    size_t index; /* in the workload */
    const struct tt_problem *problem;
    struct final final;    /* our one contender, and then the vendor's */
    enum timing tuned_for; /* the regime that its config was found in */
    bool failed;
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

/* Starts to build the kernel. */
static bool enter(struct bench *bench, struct job *job, struct tt_error *error)
{
    const struct space space = {lab_target(bench->lab), &lab_device(bench->lab)->gpu, *job->problem,
                                .pins = bench->call->pins};
    struct config config;
    struct plan plan;
    if (!plan_supports(space.target, job->problem, error))
        return false;
    const bool planned =
        bench->db ? find_winner(bench, job->problem, &config, &job->tuned_for, error) &&
                        plan_make_or_fail(&plan, space.target, job->problem, &config, error)
                  : space_first_choice(&space, &plan, error);
    return planned && lab_enter(bench->lab, job->final.contenders, &plan);
}

static bool fail_with_verdict(const struct contender *ours, struct tt_error *error)
{
    return tt_fail(error, TT_NEGATIVE, "%s: %s", outcome_name(ours->verdict.outcome),
                   ours->verdict.reason);
}

static bool qualify(struct bench *bench, struct job *job, struct tt_error *error)
{
    struct final *final = &job->final;
    struct contender *ours = final->contenders->pdata[0];
    if (!lab_certify(bench->lab, ours, error))
        return false;
    if (!contender_is_good(ours))
        return fail_with_verdict(ours, error);
    return final_enter_vendor(final, bench->lab, job->problem, error);
}

static bool time_final(struct bench *bench, struct job *job, struct tt_error *error)
{
    const struct contender *ours = job->final.contenders->pdata[0];
    if (!final_run(&job->final, bench->lab, error))
        return false;
    if (!job->final.best)
        return fail_with_verdict(ours, error);

    const struct db_key key = tuning_key(bench->lab, job->problem);
    const struct winner timed = {
        .config = ours->config, .time = ours->time, .vendor = job->final.vendor};
    struct row row = row_of_winner(&key, &timed);
    if (job->tuned_for != key.timing)
        g_snprintf(row.reason, sizeof row.reason, "tuned for %s timing",
                   timing_name(job->tuned_for));
    results_set(&bench->results, job->index, row);
    return true;
}

static bool time_if_light(struct bench *bench, struct job *job, struct tt_error *error)
{
    return final_is_heavy(bench->lab, job->problem) || time_final(bench, job, error);
}

static bool time_if_heavy(struct bench *bench, struct job *job, struct tt_error *error)
{
    return !final_is_heavy(bench->lab, job->problem) || time_final(bench, job, error);
}

/*
 * All jobs take a step before any takes the next, so that their kernels build side by side and the
 * heavy finals run back to back (see final.h). Fails only if the environment does.
 */
static bool run_wave(struct bench *bench, struct job *jobs, size_t count, struct tt_error *error)
{
    static bool (*const steps[])(struct bench *, struct job *, struct tt_error *) = {
        enter, qualify, time_if_light, time_if_heavy};
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++) {
        for (struct job *job = jobs; job < jobs + count; job++) {
            if (job->failed || steps[step](bench, job, error))
                continue;
            if (error->status == TT_ENVIRONMENT)
                return false;
            job->failed = true;
            results_set_failure(&bench->results, job->index, error->message);
        }
    }
    return true;
}

static bool run(struct bench *bench, struct tt_error *error)
{
    const struct workload *workload = bench->call->workload;
    bench->results = results_begin(bench->call, 1);
    bool healthy = true;
    for (size_t next = 0; healthy && next < workload_count(workload);) {
        struct job jobs[FINAL_WAVE];
        size_t count = 0;
        for (; count < FINAL_WAVE && next < workload_count(workload); next++)
            jobs[count++] = (struct job){next, &workload_item(workload, next)->problem,
                                         .tuned_for = bench->call->timing,
                                         .final.contenders = contenders_new()};
        healthy = run_wave(bench, jobs, count, error);
        for (size_t i = 0; i < count; i++)
            g_ptr_array_unref(jobs[i].final.contenders);
    }
    return results_end(&bench->results, healthy, error);
}

bool cmd_bench(struct invocation *call, struct tt_error *error)
{
    struct bench bench = {.call = call};
    if (!invocation_parse(call, &usage, nullptr, error))
        return false;
    bench.lab = lab_open_for(call, error);
    if (!bench.lab)
        return false;
    bench.db = call->pins.knobs ? nullptr : db_open(call->db, DB_READ, error);
    const bool done = (bench.db || call->pins.knobs) && run(&bench, error);
    g_clear_pointer(&bench.db, db_close);
    lab_close(bench.lab);
    return done;
}
