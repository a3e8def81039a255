/* The compiler worker: plans in, binaries out. */
#include "kernels/assembler.h"
#include "search/workers/protocol.h"
#include "search/workers/worker.h"

#include <sys/resource.h>

/* Building is done at a lower priority, so that timing never waits for a core. */
enum { NICENESS = 10 };

static GBytes *compile(const struct compile_request *request, const GPtrArray *blobs,
                       struct tt_error *error)
{
    const struct target *target = target_find(request->target, nullptr);
    if (request->job == COMPILE_BINARY)
        return assembler_run(target, blobs->pdata[0], error);
    if (request->job == COMPILE_CHECKS)
        return compile_checks(target, &request->problem, request->form, error);
    struct plan plan;
    if (!plan_make_or_fail(&plan, target, &request->problem, &request->config, error))
        return nullptr;
    return compile_product(&plan, request->form, error);
}

void serve_compiler([[maybe_unused]] const char *unused)
{
    setpriority(PRIO_PROCESS, 0, NICENESS);
    for (;;) {
        struct compile_request request;
        g_autoptr(GPtrArray) blobs = channel_receive(worker_parent, &request, sizeof request);
        if (!blobs)
            return;
        struct tt_error error = {};
        g_autoptr(GBytes) code = compile(&request, blobs, &error);
        channel_send(worker_parent, &error, sizeof error, &code, 1);
    }
}
