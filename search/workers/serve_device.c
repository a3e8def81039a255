/* The device worker: verifies and times. */
#include "search/workers/protocol.h"
#include "search/workers/worker.h"

struct server {
    struct rig rig;
    struct verifier verifier;
    struct track track;
};

static bool do_job(struct server *server, const struct device_request *request,
                   const struct runner *runners, struct device_reply *reply)
{
    const struct rig *rig = &server->rig;
    *reply = (struct device_reply){};
    switch (request->job) {
    case JOB_VERIFY:
        return verify(&server->verifier, rig, runners, request->scrutiny, &reply->verdict,
                      &reply->error);
    case JOB_RACE:
        return race(&server->track, rig, request->race_kind, request->timing, runners,
                    request->entrant_count, &reply->race, &reply->error);
    case JOB_CHECK_HEALTH:
        return verify_device(&server->verifier, rig, &reply->error);
    default:
        reply->offer = rig->device->ops->vendor_offer(rig->device, &rig->problem);
        return true;
    }
}

static void work(struct server *server, const struct device_request *request, GBytes **blobs,
                 struct device_reply *reply)
{
    struct rig *rig = &server->rig;
    rig->limit_s = request->limit_s;
    rig->device->most_bytes = request->memory_bytes;
    if (!rig_turn_to(rig, &request->problem, blobs[0], &reply->error))
        return;
    struct runner runners[RACE_MAX_ENTRANTS] = {};
    for (int i = 0; i < request->entrant_count; i++)
        runners[i] = rig_load(rig, &request->entrants[i], blobs[1 + i]);

    bool done = do_job(server, request, runners, reply);
    if (!done && reply->error.status == TT_NO_MEMORY) {
        verifier_release(&server->verifier, rig->device);
        rotation_release(&server->track.rotation, rig->device);
        done = do_job(server, request, runners, reply);
    }
    if (done)
        reply->error.status = TT_OK;
    for (int i = 0; i < request->entrant_count; i++)
        rig_unload(rig, &runners[i]);
    reply->broken = rig->device->failure.status != TT_OK;
}

static void answer(struct server *server, const struct device_request *request, GBytes **blobs,
                   struct device_reply *reply)
{
    struct device *device = server->rig.device;
    const bool wary = !request->allow_busy, racing = request->job == JOB_RACE;
    const int processes = wary && racing ? company_count(device) : 0;
    if (request->job != JOB_LOOK)
        work(server, request, blobs, reply);
    if (wary && racing)
        reply->company = company_since(device, processes);
    else if (wary && (request->job == JOB_LOOK || request->job == JOB_CHECK_HEALTH))
        reply->company = company_find(device);
}

void serve_device(const char *device_id)
{
    struct greeting greeting = {};
    struct server server = {.rig.device = device_open(device_id, &greeting.error)};
    if (server.rig.device) {
        greeting.info = server.rig.device->info;
        greeting.slowness = server.rig.device->slowness;
    }
    if (!channel_send(worker_parent, &greeting, sizeof greeting, nullptr, 0) || !server.rig.device)
        return;

    for (;;) {
        struct device_request request;
        g_autoptr(GPtrArray) blobs = channel_receive(worker_parent, &request, sizeof request);
        if (!blobs)
            return;
        struct device_reply reply = {};
        answer(&server, &request, (GBytes **)blobs->pdata, &reply);
        channel_send(worker_parent, &reply, sizeof reply, nullptr, 0);
    }
}

void serve_lister([[maybe_unused]] const char *unused)
{
    struct tt_error error = {};
    g_autoptr(GArray) infos = g_array_new(FALSE, FALSE, sizeof(struct device_info));
    device_list(infos, &error);
    g_autoptr(GBytes) list = g_bytes_new(infos->data, infos->len * sizeof(struct device_info));
    channel_send(worker_parent, &error, sizeof error, &list, 1);
}
