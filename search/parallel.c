#include "search/parallel.h"

#include <glib.h>
#include <stdatomic.h>

struct loop {
    void (*turn)(size_t number, void *data);
    void *data;
    atomic_size_t next;
};

static void run_turn(gpointer job, gpointer)
{
    struct loop *loop = job;
    loop->turn(loop->next++, loop->data);
}

void parallel_for(size_t count, void (*turn)(size_t number, void *data), void *data)
{
    struct loop loop = {turn, data, 0};
    GThreadPool *pool = g_thread_pool_new(run_turn, nullptr, (int)MAX(count, 1), TRUE, nullptr);
    for (size_t i = 0; i < count; i++)
        g_thread_pool_push(pool, &loop, nullptr);
    g_thread_pool_free(pool, FALSE, TRUE);
}
