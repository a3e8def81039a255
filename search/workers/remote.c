#include "search/workers/remote.h"

#include "search/halt.h"
#include "search/model.h"
#include "search/workers/claim.h"
#include "search/workers/worker.h"

#include <errno.h>
#include <unistd.h>

enum {
    OPENING_S = 120,       /* a cold driver on a machine with many GPUs is slow */
    HEALTH_CHECKS = 3,     /* in a row that a GPU fails before it counts as broken */
    MOST_REQUESTS = 50000, /* to one worker, so that no leak in a driver adds up overnight */
};

constexpr double pause_s = 0.5;
constexpr double most_busy_s = 1800; /* that a request waits for another job to finish */

struct remote {
    struct remote_options options;
    struct greeting greeting; /* of the first worker */
    int claim;                /* or -1 */
    GMutex mutex;             /* guards the rest */
    struct worker worker;
    enum company company; /* as the user was last told */
    struct tt_error loss;
    double seconds[JOB_COUNT];
};

static bool start(struct remote *remote, struct greeting *greeting, struct tt_error *error)
{
    for (int attempt = 0; attempt < WORKER_MOST_ATTEMPTS; attempt++) {
        if (!worker_start(&remote->worker, WORKER_DEVICE, remote->options.device, error))
            return false;
        g_autoptr(GPtrArray) blobs =
            channel_receive(worker_channel(&remote->worker, OPENING_S), greeting, sizeof *greeting);
        if (blobs && greeting->error.status == TT_OK)
            return true;
        const enum fate fate = worker_stop(&remote->worker);
        if (blobs)
            return tt_fail(error, greeting->error.status, "%s", greeting->error.message);
        if (fate != FATE_KILLED)
            break;
    }
    return halt_check(error) &&
           tt_fail(error, TT_ENVIRONMENT, "the GPU's worker died or hung as it opened the device");
}

static bool ensure_worker(struct remote *remote, struct tt_error *error)
{
    struct greeting same;
    if (remote->worker.requests > MOST_REQUESTS)
        worker_stop(&remote->worker);
    return remote->worker.pid || start(remote, &same, error);
}

/*
 * The worker's own watch covers launches. This covers all else, such as a driver call that never
 * returns, so it allows for settling clocks, loading libraries and a slow reference.
 */
static double patience_s(const struct remote *remote, const struct device_request *request)
{
    const double least_s = 5, watches = 6, floors_an_entrant = 8000;
    if (request->job == JOB_LOOK)
        return OPENING_S;
    const struct greeting *device = &remote->greeting;
    const double floor_s = 1e-6 * model_floor_us(&device->info.gpu, &request->problem);
    return least_s + watches * request->limit_s +
           floors_an_entrant * floor_s * device->slowness * (1 + request->entrant_count);
}

/* The reply that a worker which died of the request could not give. */
static struct device_reply obituary(enum fate fate, double limit_s)
{
    struct device_reply reply = {.broken = true};
    if (fate == FATE_TIMED_OUT) {
        reply.verdict.outcome = OUTCOME_TIMEOUT;
        tt_fail(&reply.error, TT_KERNEL, "it overran the time limit of %g s, twice", limit_s);
    } else {
        tt_fail(&reply.error, TT_KERNEL, "it crashed its worker, twice");
    }
    return reply;
}

static bool converse(struct remote *remote, struct exchange *exchange)
{
    struct device_request *request = &exchange->request;
    request->memory_bytes = remote->options.memory_bytes;
    request->allow_busy = remote->options.allow_busy;
    const struct channel channel = worker_channel(&remote->worker, patience_s(remote, request));
    g_autoptr(GPtrArray) blobs = nullptr;
    if (channel_send(channel, request, sizeof *request, exchange->blobs,
                     1 + request->entrant_count))
        blobs = channel_receive(channel, &exchange->reply, sizeof exchange->reply);
    return blobs != nullptr;
}

/* One try, not counting those that a signal from outside cuts short. A broken worker is ended. */
static bool try_once(struct remote *remote, struct exchange *exchange, struct tt_error *error)
{
    for (int attempt = 0; attempt < WORKER_MOST_ATTEMPTS; attempt++) {
        if (!halt_check(error) || !ensure_worker(remote, error))
            return false;
        if (converse(remote, exchange)) {
            if (exchange->reply.broken)
                worker_stop(&remote->worker);
            return true;
        }
        const enum fate fate = worker_stop(&remote->worker);
        exchange->reply = obituary(fate, exchange->request.limit_s);
        if (fate != FATE_KILLED)
            return true;
    }
    return tt_fail(error, TT_ENVIRONMENT,
                   "the GPU's worker keeps being killed; the host may be short of memory");
}

static bool fail_busy(struct tt_error *error)
{
    return tt_fail(error, TT_ENVIRONMENT,
                   "another job is using the GPU, so times would be wrong; wait for it, choose "
                   "another --device, or give --allow-busy");
}

static void mention_company(struct remote *remote, enum company company)
{
    static const char *const news[] = {
        [COMPANY_NONE] = "the GPU is free again",
        [COMPANY_IDLE] = "an idle process is on the GPU too; watching it slows the run down",
        [COMPANY_BUSY] = "another job is using the GPU; waiting, and discarding disturbed times",
    };
    if (company != remote->company)
        g_printerr("%s: %s\n", remote->greeting.info.id, news[company]);
    remote->company = company;
}

static bool wait_until_free(struct remote *remote, double deadline, struct tt_error *error)
{
    struct exchange look = {.request.job = JOB_LOOK};
    do {
        if (clock_seconds() > deadline)
            return fail_busy(error);
        mention_company(remote, COMPANY_BUSY);
        if (!try_once(remote, &look, error))
            return false;
    } while (look.reply.company == COMPANY_BUSY);
    mention_company(remote, look.reply.company);
    return true;
}

/* Has the GPU compute the failed request's reference, with none of its entrants. */
static bool check_health(struct remote *remote, const struct exchange *failed,
                         enum company *company, struct tt_error *error)
{
    struct exchange check = {.request = failed->request, .blobs = {failed->blobs[0]}};
    check.request.job = JOB_CHECK_HEALTH;
    check.request.entrant_count = 0;
    for (int attempt = 1;; attempt++) {
        const bool answered = try_once(remote, &check, error);
        if (answered)
            *error = check.reply.error;
        *company = check.reply.company;
        if (error->status == TT_OK || error->status == TT_NO_MEMORY)
            return error->status == TT_OK;
        worker_stop(&remote->worker);
        if (attempt == HEALTH_CHECKS)
            break;
        if (!halt_sleep(pause_s * attempt, error))
            return false;
    }
    if (error->status == TT_KERNEL)
        tt_fail(error, TT_KERNEL, "its health check faults or hangs");
    error->status = TT_ENVIRONMENT;
    return halt_check(error) &&
           tt_error_prefix(error, "the GPU stays broken, and may need a reset");
}

/* The vendor's candidates often fall short on a healthy GPU, and no blame of theirs is stored. */
static bool condemns_ours(const struct exchange *exchange)
{
    return exchange->reply.verdict.outcome != OUTCOME_OK &&
           exchange->request.entrants[0].vendor_candidate == ENTRANT_OURS;
}

static bool obtain_reply(struct remote *remote, struct exchange *exchange, struct tt_error *error)
{
    const struct device_reply *reply = &exchange->reply;
    const double deadline = clock_seconds() + most_busy_s;
    for (int failures = 0; failures < 2;) {
        if (!try_once(remote, exchange, error))
            return false;
        const bool failed = reply->broken || reply->error.status == TT_ENVIRONMENT;
        enum company company = reply->company;
        if ((failed || condemns_ours(exchange)) && !check_health(remote, exchange, &company, error))
            return false;
        if (company == COMPANY_BUSY) {
            if (!wait_until_free(remote, deadline, error))
                return false;
            continue;
        }
        if (exchange->request.job == JOB_RACE)
            mention_company(remote, company);
        if (!failed)
            break;
        failures++;
    }
    return true;
}

/* obtain_reply() lets this stand only if it happened twice, on a GPU that is healthy without it. */
static bool driver_refused_entrant(const struct exchange *exchange)
{
    return exchange->request.entrant_count > 0 && exchange->reply.broken &&
           exchange->reply.error.status == TT_ENVIRONMENT;
}

/* Turns the failure of a kernel into a verdict, and passes any other on. */
static bool interpret(struct exchange *exchange, struct tt_error *error)
{
    struct device_reply *reply = &exchange->reply;
    if (reply->error.status == TT_OK)
        return true;
    if (reply->error.status != TT_KERNEL && !driver_refused_entrant(exchange))
        return tt_fail(error, reply->error.status, "%s", reply->error.message);
    if (reply->verdict.outcome != OUTCOME_TIMEOUT)
        reply->verdict.outcome = OUTCOME_FAULT;
    g_strlcpy(reply->verdict.reason, reply->error.message, sizeof reply->verdict.reason);
    return true;
}

bool remote_ask(struct remote *remote, struct exchange *exchange, struct tt_error *error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->mutex);
    struct tt_error failure = remote->loss;
    const double started = clock_seconds();
    const bool answered = failure.status == TT_OK && obtain_reply(remote, exchange, &failure) &&
                          interpret(exchange, &failure);
    remote->seconds[exchange->request.job] += clock_seconds() - started;
    if (answered)
        return true;
    if (failure.status == TT_ENVIRONMENT && remote->loss.status == TT_OK) {
        tt_error_prefix(&failure, "%s", remote->greeting.info.id);
        remote->loss = failure;
        worker_stop(&remote->worker);
    }
    return tt_fail(error, failure.status, "%s", failure.message);
}

bool remote_is_lost(struct remote *remote)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->mutex);
    return remote->loss.status != TT_OK;
}

double remote_seconds(struct remote *remote, enum device_job job)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->mutex);
    return remote->seconds[job];
}

static bool claim(struct remote *remote, struct tt_error *error)
{
    const struct device_info *info = &remote->greeting.info;
    while (!info->gpu.simulated && (remote->claim = claim_take(info->uuid)) < 0) {
        if (errno != EADDRINUSE)
            return tt_fail(error, TT_ENVIRONMENT, "cannot claim the GPU: %s", g_strerror(errno));
        if (remote->options.impatient)
            return tt_fail(error, TT_ENVIRONMENT, "another run of tiletune has the GPU");
        if (remote->worker.pid)
            g_printerr("%s: waiting for another run of tiletune to finish\n", info->id);
        worker_stop(&remote->worker); /* or that run would have to watch it */
        if (!halt_sleep(pause_s, error))
            return false;
    }
    return true;
}

/* At the start the user is still there to hear of it, so a busy GPU is not waited for. */
static bool require_free(struct remote *remote, struct tt_error *error)
{
    struct exchange look = {.request.job = JOB_LOOK};
    return try_once(remote, &look, error) &&
           (look.reply.company != COMPANY_BUSY || fail_busy(error));
}

struct remote *remote_open(const struct remote_options *options, struct tt_error *error)
{
    struct remote *remote = g_new0(struct remote, 1);
    remote->options = *options;
    remote->claim = -1;
    g_mutex_init(&remote->mutex);
    if (start(remote, &remote->greeting, error)) {
        remote->options.device = remote->greeting.info.id; /* the caller's may not last */
        if (claim(remote, error) && require_free(remote, error))
            return remote;
        tt_error_prefix(error, "%s", remote->greeting.info.id);
    }
    remote_close(remote);
    return nullptr;
}

void remote_close(struct remote *remote)
{
    worker_stop(&remote->worker);
    if (remote->claim >= 0)
        close(remote->claim);
    g_mutex_clear(&remote->mutex);
    g_free(remote);
}

const struct device_info *remote_info(const struct remote *remote)
{
    return &remote->greeting.info;
}

GArray *remote_list_devices(struct tt_error *error)
{
    struct worker lister;
    if (!worker_start(&lister, WORKER_LISTER, nullptr, error))
        return nullptr;
    struct tt_error answer;
    g_autoptr(GPtrArray) blobs =
        channel_receive(worker_channel(&lister, OPENING_S), &answer, sizeof answer);
    worker_stop(&lister);
    if (!halt_check(error))
        return nullptr;
    if (!blobs || answer.status != TT_OK) {
        tt_fail(error, TT_ENVIRONMENT, "%s",
                blobs ? answer.message : "the GPU driver crashed or hung");
        return nullptr;
    }
    size_t bytes = 0;
    const void *infos = g_bytes_get_data(blobs->pdata[0], &bytes);
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct device_info)), infos,
                               (guint)(bytes / sizeof(struct device_info)));
}
