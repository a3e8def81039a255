#include "search/workers/builder.h"

#include "search/halt.h"
#include "search/workers/protocol.h"
#include "search/workers/worker.h"

#include <sched.h>
#include <xxhash.h>

enum {
    MOST_CACHED_BYTES = 256 << 20,
    PATIENCE_S = 120,
    MOST_REQUESTS = 1000, /* to one compiler, so that no leak in a library adds up overnight */
};

struct builder {
    int jobs;
    GThreadPool *threads;
    GAsyncQueue *idle_compilers; /* of struct worker; each starts on first use */
    GMutex mutex;                /* guards the rest, and each build's `done` */
    GCond finished;
    GHashTable *cache; /* from the digest of code to its binary, both GBytes */
    size_t cached_bytes;
    double seconds;
};

struct build {
    struct builder *builder;
    struct compile_request request;
    enum build_goal goal;
    bool done;
    GBytes *binary;
    struct tt_error error;
};

/* A kernel is blamed for a crash only if that repeats in a fresh worker. `code` may be null. */
static GBytes *ask(struct worker *compiler, const struct compile_request *request, GBytes *code,
                   struct tt_error *error)
{
    int crashes = 0;
    if (compiler->requests > MOST_REQUESTS)
        worker_stop(compiler);
    for (int attempt = 0; attempt < WORKER_MOST_ATTEMPTS && crashes < 2; attempt++) {
        if (!halt_check(error) ||
            (!compiler->pid && !worker_start(compiler, WORKER_COMPILER, nullptr, error)))
            return nullptr;
        const struct channel channel = worker_channel(compiler, PATIENCE_S);
        g_autoptr(GPtrArray) blobs = nullptr;
        if (channel_send(channel, request, sizeof *request, &code, 1))
            blobs = channel_receive(channel, error, sizeof *error);
        if (blobs && error->status != TT_HALTED)
            return error->status == TT_OK ? g_bytes_ref(blobs->pdata[0]) : nullptr;
        crashes += worker_stop(compiler) != FATE_KILLED;
    }
    if (crashes == 2)
        tt_fail(error, TT_KERNEL, "it crashed or hung the compiler, twice");
    else
        tt_fail(error, TT_ENVIRONMENT,
                "compilers keep being killed; if memory is short, lower --jobs");
    return nullptr;
}

static GBytes *recall(struct builder *builder, GBytes *digest)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&builder->mutex);
    GBytes *binary = g_hash_table_lookup(builder->cache, digest);
    return binary ? g_bytes_ref(binary) : nullptr;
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

static GBytes *assemble(struct build *build, struct worker *compiler, GBytes *code)
{
    struct builder *builder = build->builder;
    const XXH128_hash_t hash =
        XXH3_128bits(g_bytes_get_data(code, nullptr), g_bytes_get_size(code));
    g_autoptr(GBytes) digest = g_bytes_new(&hash, sizeof hash);
    GBytes *binary = recall(builder, digest);
    if (binary)
        return binary;
    build->request.job = COMPILE_BINARY;
    binary = ask(compiler, &build->request, code, &build->error);
    if (binary)
        remember(builder, digest, binary);
    return binary;
}

static GBytes *make(struct build *build, struct worker *compiler)
{
    g_autoptr(GBytes) code = ask(compiler, &build->request, nullptr, &build->error);
    if (!code || build->goal == BUILD_IR)
        return g_steal_pointer(&code);
    GBytes *binary = assemble(build, compiler, code);
    if (!binary && build->goal == BUILD_BINARY_OR_ASSEMBLY && build->error.status == TT_ENVIRONMENT)
        return g_steal_pointer(&code);
    return binary;
}

static void run_build(gpointer job, gpointer data)
{
    struct build *build = job;
    struct builder *builder = data;
    struct worker *compiler = g_async_queue_pop(builder->idle_compilers);
    const double started = clock_seconds();
    build->binary = make(build, compiler);
    g_async_queue_push_front(builder->idle_compilers, compiler);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&builder->mutex);
    builder->seconds += clock_seconds() - started;
    build->done = true;
    g_cond_broadcast(&builder->finished);
}

static void free_compiler(gpointer compiler)
{
    worker_stop(compiler);
    g_free(compiler);
}

static int usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : BUILDER_MAX_JOBS;
}

struct builder *builder_new(int jobs)
{
    jobs = MIN(jobs ? jobs : usable_cores(), BUILDER_MAX_JOBS);
    struct builder *builder = g_new0(struct builder, 1);
    builder->jobs = jobs;
    builder->threads = g_thread_pool_new(run_build, builder, jobs, FALSE, nullptr);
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

int builder_jobs(const struct builder *builder)
{
    return builder->jobs;
}

double builder_seconds(struct builder *builder)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&builder->mutex);
    return builder->seconds;
}

struct build *builder_start(struct builder *builder, const struct target *target,
                            const struct tt_problem *problem, const struct config *config,
                            enum build_goal goal)
{
    struct build *build = g_new0(struct build, 1);
    struct compile_request *request = &build->request;
    build->builder = builder;
    build->goal = goal;
    g_strlcpy(request->target, target->name, sizeof request->target);
    request->problem = *problem;
    request->form = goal == BUILD_IR ? CODE_IR : CODE_OBJECT;
    request->job = config ? COMPILE_PRODUCT : COMPILE_CHECKS;
    if (config)
        request->config = *config;
    g_thread_pool_push(builder->threads, build, nullptr);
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
