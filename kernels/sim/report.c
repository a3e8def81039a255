#include "kernels/sim/report.h"

#include "kernels/sim/operation.h"

void sim_report_fault(const struct sim_thread *thread, const char *cause, struct tt_error *error)
{
    const char *name = thread->site ? thread->site->name : "";
    tt_fail(error, TT_KERNEL, "CTA %d, thread %d%s%s: %s", thread->cta->index, thread->index,
            *name ? ", " : "", name, cause);
}

static char *describe_wait(const struct sim_thread *thread)
{
    if (!thread->waits_in)
        return nullptr;
    GString *text = g_string_new(thread->site->name);
    if (thread->waits_in->describe)
        thread->waits_in->describe(thread->waits_in, text);
    return g_string_free(text, false);
}

/* Appends each run of threads that wait for the same thing. */
static void describe_cta(const struct sim_cta *cta, int threads, GString *text)
{
    for (int first = 0, end = 0; first < threads; first = end) {
        g_autofree char *wait = describe_wait(&cta->threads[first]);
        for (end = first + 1; end < threads; end++) {
            g_autofree char *next = describe_wait(&cta->threads[end]);
            if (g_strcmp0(wait, next) != 0)
                break;
        }
        if (!wait)
            continue;
        g_string_append_printf(text, "%sCTA %d, ", text->len ? "; " : "", cta->index);
        if (end - first == 1)
            g_string_append_printf(text, "thread %d waits in %s", first, wait);
        else
            g_string_append_printf(text, "threads %d-%d wait in %s", first, end - 1, wait);
    }
}

void sim_report_deadlock(const struct sim *sim, struct tt_error *error)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int rank = 0; rank < sim->cluster.size; rank++)
        describe_cta(&sim->cluster.ctas[rank], sim->launch->threads, text);
    tt_fail(error, TT_KERNEL, "deadlock: %s", text->str);
}
