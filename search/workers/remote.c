#include "search/workers/remote.h"

#include "search/workers/channel.h"
#include "search/workers/worker.h"

struct remote {
    char *device_id;
    struct device_info info;
    GMutex mutex; /* guards the worker */
    struct worker worker;
};

static bool start(struct remote *remote, struct device_info *info, struct tt_error *error)
{
    for (int attempt = 0; attempt < WORKER_MOST_ATTEMPTS; attempt++) {
        if (!worker_start(&remote->worker, WORKER_DEVICE, remote->device_id, error))
            return false;
        struct greeting greeting;
        g_autoptr(GPtrArray) blobs =
            channel_receive(remote->worker.channel, &greeting, sizeof greeting);
        if (blobs && greeting.error.status == TT_OK) {
            *info = greeting.info;
            return true;
        }
        const enum fate fate = worker_stop(&remote->worker);
        if (blobs)
            return tt_fail(error, greeting.error.status, "%s", greeting.error.message);
        if (fate != FATE_KILLED)
            break;
    }
    return tt_fail(error, TT_ENVIRONMENT, "the GPU's worker died while it opened the device");
}

struct remote *remote_open(const char *device_id, struct tt_error *error)
{
    struct remote *remote = g_new0(struct remote, 1);
    remote->device_id = g_strdup(device_id);
    g_mutex_init(&remote->mutex);
    if (!start(remote, &remote->info, error))
        g_clear_pointer(&remote, remote_close);
    return remote;
}

void remote_close(struct remote *remote)
{
    worker_stop(&remote->worker);
    g_mutex_clear(&remote->mutex);
    g_free(remote->device_id);
    g_free(remote);
}

const struct device_info *remote_info(const struct remote *remote)
{
    return &remote->info;
}

static bool converse(int channel, struct exchange *exchange)
{
    const struct device_request *request = &exchange->request;
    g_autoptr(GPtrArray) blobs = NULL;
    if (channel_send(channel, request, sizeof *request, exchange->blobs,
                     1 + request->entrant_count))
        blobs = channel_receive(channel, &exchange->reply, sizeof exchange->reply);
    return blobs != NULL;
}

/* The reply that a worker which died of the request could not give. */
static struct device_reply obituary(enum fate fate, double limit_s)
{
    struct device_reply reply = {0};
    if (fate == FATE_TIMED_OUT) {
        reply.verdict.outcome = OUTCOME_TIMEOUT;
        tt_fail(&reply.error, TT_KERNEL, "it overran the time limit of %g s, twice", limit_s);
    } else {
        tt_fail(&reply.error, TT_KERNEL, "it crashed its worker, twice");
    }
    return reply;
}

static bool obtain_reply(struct remote *remote, struct exchange *exchange, struct tt_error *error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->mutex);
    int failures = 0;
    for (int attempt = 0; attempt < WORKER_MOST_ATTEMPTS; attempt++) {
        struct device_info same;
        if (!remote->worker.pid && !start(remote, &same, error))
            return false;
        const bool answered = converse(remote->worker.channel, exchange);
        if (answered && !exchange->reply.broken)
            return true;
        const enum fate fate = worker_stop(&remote->worker);
        if (!answered)
            exchange->reply = obituary(fate, exchange->request.limit_s);
        if ((answered || fate != FATE_KILLED) && ++failures == 2)
            return true;
    }
    return tt_fail(error, TT_ENVIRONMENT,
                   "the GPU's worker keeps being killed; the host may be short of memory");
}

bool remote_ask(struct remote *remote, struct exchange *exchange, struct tt_error *error)
{
    if (!obtain_reply(remote, exchange, error))
        return false;
    struct device_reply *reply = &exchange->reply;
    if (reply->error.status == TT_OK)
        return true;
    if (reply->error.status != TT_KERNEL)
        return tt_fail(error, reply->error.status, "%s", reply->error.message);
    if (reply->verdict.outcome != OUTCOME_TIMEOUT)
        reply->verdict.outcome = OUTCOME_FAULT;
    g_strlcpy(reply->verdict.reason, reply->error.message, sizeof reply->verdict.reason);
    return true;
}

GArray *remote_list_devices(struct tt_error *error)
{
    struct worker lister;
    if (!worker_start(&lister, WORKER_LISTER, NULL, error))
        return NULL;
    struct tt_error answer;
    g_autoptr(GPtrArray) blobs = channel_receive(lister.channel, &answer, sizeof answer);
    worker_stop(&lister);
    if (!blobs || answer.status != TT_OK) {
        tt_fail(error, TT_ENVIRONMENT, "%s", blobs ? answer.message : "the GPU driver crashed");
        return NULL;
    }
    size_t bytes = 0;
    const void *infos = g_bytes_get_data(blobs->pdata[0], &bytes);
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct device_info)), infos,
                               (guint)(bytes / sizeof(struct device_info)));
}
