#include "search/lab.h"

#include "kernels/plan/invariance.h"
#include "kernels/problem_fields.h"
#include "search/cut_down.h"
#include "search/gpu/maker.h"
#include "search/space.h"

enum { TYPE_TRIPLES = TT_DTYPE_COUNT * TT_DTYPE_COUNT * TT_DTYPE_COUNT };

/* The bits that batch invariance asks of a problem with one row. It is hashed as its problem. */
struct standard {
    struct tt_problem problem;
    uint64_t row_digest;
};

struct lab {
    struct lab_options options;
    const struct target *target;
    struct remote *remote;
    struct builder *builder;
    GMutex checks_mutex;
    GBytes *checks[TYPE_TRIPLES]; /* by the types of A, B and C */
    GMutex standards_mutex;
    GHashTable *standards; /* a set of struct standard */
};

struct lab *lab_open(const struct lab_options *options, struct tt_error *error)
{
    struct remote *remote = remote_open(&options->gpu, error);
    if (!remote)
        return nullptr;
    const struct target *target = target_find(remote_info(remote)->gpu.target, error);
    if (!target || !maker_check_paths(maker_of(remote_info(remote)->id), error)) {
        error->status = TT_ENVIRONMENT;
        tt_error_prefix(error, "%s", remote_info(remote)->name);
        remote_close(remote);
        return nullptr;
    }
    struct lab *lab = g_new0(struct lab, 1);
    lab->options = *options;
    if (options->timeout_s <= 0)
        lab->options.timeout_s = LAB_DEFAULT_TIMEOUT_S;
    lab->target = target;
    lab->remote = remote;
    lab->builder = options->builder ? options->builder : builder_new(options->jobs);
    lab->options.gpu.device = remote_info(remote)->id;
    lab->options.jobs = builder_jobs(lab->builder);
    g_mutex_init(&lab->checks_mutex);
    g_mutex_init(&lab->standards_mutex);
    lab->standards = g_hash_table_new_full(problem_hash, problem_equal, g_free, nullptr);
    return lab;
}

void lab_close(struct lab *lab)
{
    if (!lab->options.builder)
        builder_free(lab->builder);
    remote_close(lab->remote);
    for (int i = 0; i < TYPE_TRIPLES; i++)
        g_clear_pointer(&lab->checks[i], g_bytes_unref);
    g_mutex_clear(&lab->checks_mutex);
    g_mutex_clear(&lab->standards_mutex);
    g_hash_table_unref(lab->standards);
    g_free(lab);
}

const struct device_info *lab_device(const struct lab *lab)
{
    return remote_info(lab->remote);
}

const struct target *lab_target(const struct lab *lab)
{
    return lab->target;
}

bool lab_is_lost(const struct lab *lab)
{
    return remote_is_lost(lab->remote);
}

double lab_seconds(const struct lab *lab, enum device_job job)
{
    return remote_seconds(lab->remote, job);
}

const struct lab_options *lab_options(const struct lab *lab)
{
    return &lab->options;
}

static bool is_simulated(const struct lab *lab)
{
    return lab_device(lab)->gpu.simulated;
}

bool lab_cuts_down(const struct lab *lab, const struct tt_problem *problem)
{
    return is_simulated(lab) && !lab->options.whole_problems && cut_down_is_needed(problem);
}

static void free_contender(gpointer data)
{
    for (struct contender *contender = data, *next = nullptr; contender; contender = next) {
        next = contender->stand_in;
        if (contender->build)
            contender->binary = builder_wait(contender->build, nullptr);
        g_clear_pointer(&contender->binary, g_bytes_unref);
        g_free(contender);
    }
}

GPtrArray *contenders_new(void)
{
    return g_ptr_array_new_with_free_func(free_contender);
}

static gint compare_contenders(gconstpointer a, gconstpointer b)
{
    const struct contender *x = *(struct contender *const *)a, *y = *(struct contender *const *)b;
    if (contender_is_good(x) != contender_is_good(y))
        return contender_is_good(x) ? -1 : 1;
    return (x->time.us > y->time.us) - (x->time.us < y->time.us);
}

void contenders_sort(GPtrArray *contenders)
{
    g_ptr_array_sort(contenders, compare_contenders);
}

static struct contender *start_contender(struct lab *lab, const struct plan *plan,
                                         enum build_goal goal)
{
    struct contender *contender = g_new(struct contender, 1);
    *contender = (struct contender){
        .problem = plan->problem,
        .config = plan->config,
        .entrant = {.vendor_candidate = ENTRANT_OURS, .recipe = plan->recipe},
        .build = builder_start(lab->builder, lab->target, &plan->problem, &plan->config, goal),
    };
    return contender;
}

static struct contender *start_simulated(struct lab *lab, const struct plan *plan)
{
    const bool cut = lab_cuts_down(lab, &plan->problem);
    const struct plan simulated = cut ? cut_down(plan) : *plan;
    struct contender *contender = start_contender(lab, plan, BUILD_BINARY_OR_ASSEMBLY);
    contender->time.us = model_predict_us(&model_fitted, &lab_device(lab)->gpu, plan);
    contender->stand_in = start_contender(lab, &simulated, BUILD_IR);
    contender->stand_in->entrant.resident_clusters = cut ? CUT_DOWN_CLUSTERS : 0;
    return contender;
}

struct contender *lab_enter(struct lab *lab, GPtrArray *contenders, const struct plan *plan)
{
    struct contender *contender =
        is_simulated(lab) ? start_simulated(lab, plan) : start_contender(lab, plan, BUILD_BINARY);
    g_ptr_array_add(contenders, contender);
    return contender;
}

static bool await_binary(struct contender *contender, struct tt_error *error)
{
    if (!contender->build)
        return true;
    struct tt_error failure = {};
    contender->binary = builder_wait(g_steal_pointer(&contender->build), &failure);
    if (contender->binary)
        return true;
    contender->verdict.outcome = OUTCOME_NOT_BUILT;
    g_strlcpy(contender->verdict.reason, failure.message, sizeof contender->verdict.reason);
    return failure.status == TT_KERNEL || tt_fail(error, failure.status, "%s", failure.message);
}

static GBytes *check_kernels(struct lab *lab, const struct tt_problem *problem,
                             struct tt_error *error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lab->checks_mutex);
    const enum build_goal goal = is_simulated(lab) ? BUILD_IR : BUILD_BINARY;
    int triple = 0;
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++)
        triple = triple * TT_DTYPE_COUNT + (int)problem->dtype[operand];
    GBytes **checks = &lab->checks[triple];
    if (!*checks)
        *checks =
            builder_wait(builder_start(lab->builder, lab->target, problem, nullptr, goal), error);
    if (!*checks && error->status != TT_HALTED) {
        error->status = TT_ENVIRONMENT;
        tt_error_prefix(error, "building the check kernels");
    }
    return *checks;
}

/* Completes the exchange's request with the problem and the contenders, and has it answered. */
static bool ask(struct lab *lab, struct exchange *exchange, const struct tt_problem *problem,
                struct contender *const *contenders, int count, struct tt_error *error)
{
    struct device_request *request = &exchange->request;
    request->problem = *problem;
    request->limit_s = lab->options.timeout_s;
    request->timing = lab->options.timing;
    request->entrant_count = count;
    exchange->blobs[0] = check_kernels(lab, problem, error);
    for (int i = 0; i < count; i++) {
        request->entrants[i] = contenders[i]->entrant;
        exchange->blobs[1 + i] = contenders[i]->binary;
    }
    return exchange->blobs[0] && remote_ask(lab->remote, exchange, error);
}

static struct contender *tested_for(struct contender *contender)
{
    return contender->stand_in ? contender->stand_in : contender;
}

static bool scrutinise(struct lab *lab, struct contender *contender, enum scrutiny scrutiny,
                       struct tt_error *error)
{
    struct contender *tested = tested_for(contender);
    if (!await_binary(contender, error) || !await_binary(tested, error))
        return false;
    if (!contender_is_good(tested))
        contender->verdict = tested->verdict;
    if (!contender_is_good(contender))
        return true;
    struct exchange exchange = {.request = {.job = JOB_VERIFY, .scrutiny = scrutiny}};
    if (!ask(lab, &exchange, &tested->problem, &tested, 1, error))
        return false;
    contender->verdict = exchange.reply.verdict;
    return true;
}

/* It is the same for every M, layout and stride. */
static struct tt_problem one_row_of(const struct tt_problem *problem)
{
    struct tt_problem row = *problem;
    row.m = 1;
    row.transposed[TT_A] = false;
    row.transposed[TT_B] = true;
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++)
        row.ld[operand] = tt_problem_matrix(&row, operand).columns;
    return row;
}

/* The cost model's first choice sets the standard, or the next if that is wrong. */
static bool set_standard(struct lab *lab, struct standard *standard, struct tt_error *error)
{
    enum { MOST_TRIES = 8 };
    const struct space space = {
        .target = lab->target, .gpu = &lab_device(lab)->gpu, .problem = standard->problem};
    g_autoptr(GArray) ranking = space_rank(&space, error);
    g_autoptr(GPtrArray) tried = contenders_new();
    while (ranking && tried->len < MIN(ranking->len, MOST_TRIES)) {
        struct plan plan;
        if (!plan_make_or_fail(&plan, lab->target, &space.problem,
                               &g_array_index(ranking, struct ranked, tried->len).config, error))
            return false;
        struct contender *next =
            start_contender(lab, &plan, is_simulated(lab) ? BUILD_IR : BUILD_BINARY);
        g_ptr_array_add(tried, next);
        if (!scrutinise(lab, next, SCRUTINY_EXACT, error))
            return false;
        standard->row_digest = next->verdict.row_digest;
        if (contender_is_good(next))
            return true;
    }
    return ranking &&
           tt_fail(error, TT_NEGATIVE,
                   "no kernel for one row passes, so batch invariance cannot be checked");
}

static const struct standard *standard_for(struct lab *lab, const struct tt_problem *problem,
                                           struct tt_error *error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lab->standards_mutex);
    struct standard standard = {.problem = one_row_of(problem)};
    if (!g_hash_table_contains(lab->standards, &standard) && set_standard(lab, &standard, error))
        g_hash_table_add(lab->standards, g_memdup2(&standard, sizeof standard));
    return g_hash_table_lookup(lab->standards, &standard);
}

static bool judge_order(struct lab *lab, struct contender *contender, struct tt_error *error)
{
    const struct tt_problem *problem = &tested_for(contender)->problem;
    const struct standard *standard = standard_for(lab, problem, error);
    if (standard && contender->verdict.row_digest != problem->m * standard->row_digest)
        contender->verdict = (struct verdict){
            .outcome = OUTCOME_OTHER_ORDER,
            .reason = "a row's bits are not those of the standard kernel for M = 1",
        };
    return standard != nullptr;
}

bool lab_verify(struct lab *lab, struct contender *contender, enum scrutiny scrutiny,
                struct tt_error *error)
{
    if (!scrutinise(lab, contender, scrutiny, error))
        return false;
    /* The vendor is only a yardstick, and sums as it likes. */
    const bool bound = invariance_fixes_order(&contender->problem) &&
                       contender->entrant.vendor_candidate == ENTRANT_OURS;
    return !bound || scrutiny != SCRUTINY_EXACT || !contender_is_good(contender) ||
           judge_order(lab, contender, error);
}

bool lab_certify(struct lab *lab, struct contender *contender, struct tt_error *error)
{
    if (!lab_verify(lab, contender, SCRUTINY_EXACT, error))
        return false;
    const uint64_t digest = contender->verdict.digest;
    const bool answered = lab_verify(lab, contender, SCRUTINY_RANDOM, error);
    contender->verdict.digest = digest;
    return answered;
}

static bool ask_race(struct lab *lab, enum race_kind kind, struct contender *const *runners,
                     int count, struct device_reply *reply, struct tt_error *error)
{
    struct exchange exchange = {.request = {.job = JOB_RACE, .race_kind = kind}};
    if (!ask(lab, &exchange, &runners[0]->problem, runners, count, error))
        return false;
    *reply = exchange.reply;
    return true;
}

/* After a race has faulted or hung, each runs alone to show whose fault it was. */
static bool find_culprits(struct lab *lab, enum race_kind kind, struct contender *const *runners,
                          int count, struct tt_error *error)
{
    bool found = false;
    for (int i = 0; i < count; i++) {
        struct device_reply reply;
        if (!ask_race(lab, kind, &runners[i], 1, &reply, error))
            return false;
        if (reply.verdict.outcome != OUTCOME_OK)
            runners[i]->verdict = reply.verdict;
        found |= !contender_is_good(runners[i]);
    }
    return found ||
           tt_fail(error, TT_ENVIRONMENT, "the GPU fails on kernels that each run well alone");
}

bool lab_race(struct lab *lab, enum race_kind kind, struct contender *const *contenders,
              size_t count, int64_t *rotation_bytes, struct tt_error *error)
{
    g_assert(count <= RACE_MAX_ENTRANTS);
    if (is_simulated(lab))
        return true; /* contenders keep the times that they entered with */
    for (;;) {
        struct contender *runners[RACE_MAX_ENTRANTS];
        int running = 0;
        for (size_t i = 0; i < count; i++) {
            if (contender_is_good(contenders[i]))
                runners[running++] = contenders[i];
        }
        struct device_reply reply;
        if (running == 0)
            return true;
        if (!ask_race(lab, kind, runners, running, &reply, error))
            return false;
        if (reply.verdict.outcome == OUTCOME_OK) {
            for (int i = 0; i < running; i++)
                runners[i]->time = reply.race.times[i];
            if (rotation_bytes)
                *rotation_bytes = reply.race.rotation_bytes;
            return true;
        }
        if (!find_culprits(lab, kind, runners, running, error))
            return false;
    }
}

bool lab_ask_vendor(struct lab *lab, const struct tt_problem *problem, struct vendor_offer *offer,
                    struct tt_error *error)
{
    struct exchange exchange = {.request.job = JOB_OFFER};
    *offer = (struct vendor_offer){};
    if (is_simulated(lab))
        return true;
    if (!ask(lab, &exchange, problem, nullptr, 0, error))
        return false;
    *offer = exchange.reply.offer;
    return exchange.reply.verdict.outcome != OUTCOME_OK ||
           maker_check_offer(maker_of(lab_device(lab)->id), offer, error);
}
