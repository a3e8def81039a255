/* The compiler worker: plans in, code out. */
#include "search/workers/channel.h"
#include "search/workers/protocol.h"
#include "search/workers/worker.h"

#include <sys/resource.h>
#include <unistd.h>

static GBytes *compile(const struct compile_request *request, struct tt_error *error)
{
    const struct target *target = target_find(request->target, error);
    if (!target)
        return NULL;
    if (request->checks)
        return compile_checks(target, &request->problem, request->form, error);
    struct plan plan;
    if (!plan_make_or_fail(&plan, target, &request->problem, &request->config, error))
        return NULL;
    return compile_product(&plan, request->form, error);
}

void serve_compiler(G_GNUC_UNUSED const char *unused, G_GNUC_UNUSED int channel_count)
{
    setpriority(PRIO_PROCESS, 0, BUILD_NICENESS);
    for (;;) {
        struct compile_request request;
        g_autoptr(GPtrArray) blobs =
            channel_receive(WORKER_FIRST_CHANNEL, &request, sizeof request);
        if (!blobs)
            return;
        struct tt_error error = {0};
        alarm(BUILD_LIMIT_S);
        g_autoptr(GBytes) code = compile(&request, &error);
        alarm(0);
        channel_send(WORKER_FIRST_CHANNEL, &error, sizeof error, &code, 1);
    }
}
