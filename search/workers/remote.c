#include "search/workers/remote.h"

#include "search/workers/channel.h"
#include "search/workers/worker.h"

enum { MOST_ATTEMPTS = 8 };

struct remote {
    char *device_id;
    int channel_count;
    struct device_info info;
    GMutex measuring;
    GRWLock lock; /* shared by requests; held alone to replace the worker or to repeat a request */
    struct worker worker;
    gint broken;    /* atomic: a request has seen the worker fail */
    enum fate fate; /* of the last worker */
};

static bool start(struct remote *remote, struct device_info *info, struct tt_error *error)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (!worker_start(&remote->worker, WORKER_DEVICE, remote->device_id, remote->channel_count,
                          error))
            return false;
        struct greeting greeting;
        g_autoptr(GPtrArray) blobs =
            channel_receive(remote->worker.channels[0], &greeting, sizeof greeting);
        if (blobs && greeting.error.status == TT_OK) {
            *info = greeting.info;
            g_atomic_int_set(&remote->broken, false);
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

struct remote *remote_open(const char *device_id, int assemblers, struct tt_error *error)
{
    struct remote *remote = g_new0(struct remote, 1);
    remote->device_id = g_strdup(device_id);
    remote->channel_count = 1 + assemblers;
    g_mutex_init(&remote->measuring);
    g_rw_lock_init(&remote->lock);
    if (!start(remote, &remote->info, error))
        g_clear_pointer(&remote, remote_close);
    return remote;
}

void remote_close(struct remote *remote)
{
    worker_stop(&remote->worker);
    g_mutex_clear(&remote->measuring);
    g_rw_lock_clear(&remote->lock);
    g_free(remote->device_id);
    g_free(remote);
}

const struct device_info *remote_info(const struct remote *remote)
{
    return &remote->info;
}

enum attempt {
    ATTEMPT_ANSWERED,
    ATTEMPT_SKIPPED, /* the worker had already failed */
    ATTEMPT_BROKE,   /* it answered that the device has failed */
    ATTEMPT_DIED,
};

static enum attempt attempt(struct remote *remote, struct exchange *exchange)
{
    if (g_atomic_int_get(&remote->broken))
        return ATTEMPT_SKIPPED;
    const int channel = remote->worker.channels[exchange->channel];
    g_autoptr(GPtrArray) blobs = NULL;
    if (channel_send(channel, &exchange->request, sizeof exchange->request, exchange->blobs,
                     exchange->blob_count))
        blobs = channel_receive(channel, &exchange->reply, sizeof exchange->reply);
    if (!blobs || exchange->reply.broken) {
        g_atomic_int_set(&remote->broken, true);
        return blobs ? ATTEMPT_BROKE : ATTEMPT_DIED;
    }
    if (blobs->len && exchange->reply.error.status == TT_OK)
        exchange->binary = g_bytes_ref(blobs->pdata[0]);
    return ATTEMPT_ANSWERED;
}

static bool replace_if_broken(struct remote *remote, struct tt_error *error)
{
    if (!g_atomic_int_get(&remote->broken))
        return true;
    struct device_info same;
    remote->fate = worker_stop(&remote->worker);
    return start(remote, &same, error);
}

/* Writes down, as the reply, how the worker died of this request. */
static void blame(const struct remote *remote, struct exchange *exchange)
{
    struct device_reply *reply = &exchange->reply;
    *reply = (struct device_reply){0};
    if (remote->fate == FATE_TIMED_OUT) {
        reply->verdict.outcome = OUTCOME_TIMEOUT;
        tt_fail(&reply->error, TT_KERNEL, "it overran the time limit of %g s, twice",
                exchange->request.limit_s);
    } else {
        tt_fail(&reply->error, TT_KERNEL, "it crashed its worker, twice");
    }
}

/* Called with the lock held alone, after an attempt that was not answered. */
static bool repeat_alone(struct remote *remote, struct exchange *exchange, enum attempt last,
                         struct tt_error *error)
{
    int failures = 0;
    for (int attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
        if (!replace_if_broken(remote, error))
            return false;
        failures += last == ATTEMPT_BROKE || (last == ATTEMPT_DIED && remote->fate != FATE_KILLED);
        if (failures == 2 && last == ATTEMPT_DIED)
            blame(remote, exchange);
        if (failures == 2)
            return true;
        last = attempt(remote, exchange);
        if (last == ATTEMPT_ANSWERED)
            return true;
    }
    return replace_if_broken(remote, error) &&
           tt_fail(error, TT_ENVIRONMENT,
                   "the GPU's worker keeps being killed; the host may be short of memory");
}

static bool ask(struct remote *remote, struct exchange *exchange, struct tt_error *error)
{
    g_rw_lock_reader_lock(&remote->lock);
    const enum attempt first = attempt(remote, exchange);
    g_rw_lock_reader_unlock(&remote->lock);
    if (first == ATTEMPT_ANSWERED)
        return true;
    g_autoptr(GRWLockWriterLocker) alone = g_rw_lock_writer_locker_new(&remote->lock);
    return repeat_alone(remote, exchange, first, error);
}

bool remote_ask(struct remote *remote, struct exchange *exchange, struct tt_error *error)
{
    g_autoptr(GMutexLocker) measuring =
        exchange->channel == 0 ? g_mutex_locker_new(&remote->measuring) : NULL;
    if (!ask(remote, exchange, error))
        return false;
    struct device_reply *reply = &exchange->reply;
    if (reply->error.status == TT_OK)
        return true;
    if (reply->error.status != TT_KERNEL)
        return tt_fail(error, reply->error.status, "%s", reply->error.message);
    if (reply->verdict.outcome != OUTCOME_TIMEOUT)
        reply->verdict.outcome =
            exchange->request.job == JOB_ASSEMBLE ? OUTCOME_NOT_BUILT : OUTCOME_FAULT;
    g_strlcpy(reply->verdict.reason, reply->error.message, sizeof reply->verdict.reason);
    return true;
}

GArray *remote_list_devices(struct tt_error *error)
{
    struct worker lister;
    if (!worker_start(&lister, WORKER_LISTER, NULL, 1, error))
        return NULL;
    struct tt_error answer;
    g_autoptr(GPtrArray) blobs = channel_receive(lister.channels[0], &answer, sizeof answer);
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
