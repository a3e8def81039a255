#include "search/workers/builder.h"

#include "search/workers/channel.h"
#include "search/workers/protocol.h"
#include "search/workers/worker.h"

#include <xxhash.h>

enum { MOST_CACHED_BYTES = 256 << 20 };

struct builder {
    const struct target *target;
    GThreadPool *threads;
    GAsyncQueue *idle_compilers; /* of struct worker; each starts on first use */
    GMutex mutex;                /* guards the cache, and each build's `done` */
    GCond finished;
    GHashTable *cache; /* from the digest of code to its binary, both GBytes */
    size_t cached_bytes;
};

struct build {
    struct builder *builder;
    struct compile_request request;
    enum build_goal goal;
    bool done;
    GBytes *binary;
    struct tt_error error;
};

/* A kernel is blamed for a crash only if that repeats in a fresh worker. `code` may be NULL. */
static GBytes *ask(const struct builder *builder, struct worker *compiler,
                   const struct compile_request *request, GBytes *code, struct tt_error *error)
{
    int crashes = 0;
    for (int attempt = 0; attempt < WORKER_MOST_ATTEMPTS && crashes < 2; attempt++) {
        if (!compiler->pid &&
            !worker_start(compiler, WORKER_COMPILER, builder->target->name, error))
            return NULL;
        g_autoptr(GPtrArray) blobs = NULL;
        if (channel_send(compiler->channel, request, sizeof *request, &code, 1))
            blobs = channel_receive(compiler->channel, error, sizeof *error);
        if (blobs)
            return error->status == TT_OK ? g_bytes_ref(blobs->pdata[0]) : NULL;
        crashes += worker_stop(compiler) != FATE_KILLED;
    }
    if (crashes == 2)
        tt_fail(error, TT_KERNEL, "it crashed or hung the compiler, twice");
    else
        tt_fail(error, TT_ENVIRONMENT,
                "compilers keep being killed; if memory is short, lower --jobs");
    return NULL;
}

static GBytes *recall(struct builder *builder, GBytes *digest)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&builder->mutex);
    GBytes *binary = g_hash_table_lookup(builder->cache, digest);
    return binary ? g_bytes_ref(binary) : NULL;
}

/* Problems that share code are tuned close together, so a full cache can simply start anew. */
static void remember(struct builder *builder, GBytes *digest, GBytes *binary)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&builder->mutex);
    if (builder->cached_bytes > MOST_CACHED_BYTES) {
        g_hash_table_remove_all(builder->cache);
        builder->cached_bytes = 0;
    }
    builder->cached_bytes += g_bytes_get_size(binary);
    g_hash_table_insert(builder->cache, g_bytes_ref(digest), g_bytes_ref(binary));
}

static GBytes *assemble(struct builder *builder, struct worker *compiler, GBytes *code,
                        struct tt_error *error)
{
    const XXH128_hash_t hash = XXH3_128bits(g_bytes_get_data(code, NULL), g_bytes_get_size(code));
    g_autoptr(GBytes) digest = g_bytes_new(&hash, sizeof hash);
    GBytes *binary = recall(builder, digest);
    if (binary)
        return binary;
    binary = ask(builder, compiler, &(struct compile_request){.job = COMPILE_BINARY}, code, error);
    if (binary)
        remember(builder, digest, binary);
    return binary;
}

static GBytes *make(struct builder *builder, struct worker *compiler, struct build *build)
{
    g_autoptr(GBytes) code = ask(builder, compiler, &build->request, NULL, &build->error);
    if (!code || build->goal == BUILD_IR)
        return g_steal_pointer(&code);
    GBytes *binary = assemble(builder, compiler, code, &build->error);
    if (!binary && build->goal == BUILD_BINARY_OR_ASSEMBLY && build->error.status != TT_KERNEL)
        return g_steal_pointer(&code);
    return binary;
}

static void run_build(gpointer job, gpointer data)
{
    struct build *build = job;
    struct builder *builder = data;
    struct worker *compiler = g_async_queue_pop(builder->idle_compilers);
    build->binary = make(builder, compiler, build);
    g_async_queue_push_front(builder->idle_compilers, compiler);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&builder->mutex);
    build->done = true;
    g_cond_broadcast(&builder->finished);
}

static void free_compiler(gpointer compiler)
{
    worker_stop(compiler);
    g_free(compiler);
}

struct builder *builder_new(const struct target *target, int jobs)
{
    struct builder *builder = g_new0(struct builder, 1);
    builder->target = target;
    builder->threads = g_thread_pool_new(run_build, builder, jobs, FALSE, NULL);
    builder->idle_compilers = g_async_queue_new_full(free_compiler);
    builder->cache = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_bytes_unref);
    g_mutex_init(&builder->mutex);
    g_cond_init(&builder->finished);
    for (int i = 0; i < jobs; i++)
        g_async_queue_push(builder->idle_compilers, g_new0(struct worker, 1));
    return builder;
}

void builder_free(struct builder *builder)
{
    g_thread_pool_free(builder->threads, FALSE, TRUE);
    g_async_queue_unref(builder->idle_compilers);
    g_hash_table_unref(builder->cache);
    g_mutex_clear(&builder->mutex);
    g_cond_clear(&builder->finished);
    g_free(builder);
}

struct build *builder_start(struct builder *builder, const struct tt_problem *problem,
                            const struct config *config, enum build_goal goal)
{
    struct build *build = g_new0(struct build, 1);
    struct compile_request *request = &build->request;
    build->builder = builder;
    build->goal = goal;
    request->problem = *problem;
    request->form = goal == BUILD_IR ? CODE_IR : CODE_ASSEMBLY;
    request->job = config ? COMPILE_PRODUCT : COMPILE_CHECKS;
    if (config)
        request->config = *config;
    g_thread_pool_push(builder->threads, build, NULL);
    return build;
}

GBytes *builder_wait(struct build *build, struct tt_error *error)
{
    struct builder *builder = build->builder;
    g_mutex_lock(&builder->mutex);
    while (!build->done)
        g_cond_wait(&builder->finished, &builder->mutex);
    g_mutex_unlock(&builder->mutex);
    GBytes *binary = build->binary;
    if (!binary && error)
        *error = build->error;
    g_free(build);
    return binary;
}
