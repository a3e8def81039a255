/*
 * application BUNDLE: uses the installed library as an application would, from several threads.
 * Thread T launches Mx4096x4096 for every M up to ROWS on the stream T, with C at 16 * M.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tiletune.h>

enum { THREADS = 8, ROWS = 200 };

// NOLINTBEGIN(readability-identifier-naming,performance-no-int-to-ptr)
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);

static struct tiletune_bundle *bundle;

/* Returns NULL, or what went wrong. Each thread also provokes a refusal, to see its own reason. */
static void *work(void *stream)
{
    const bool odd = (uintptr_t)stream % 2;
    for (int64_t m = 1; m <= ROWS; m++) {
        const struct tiletune_problem problem = {.m = m, .n = 4096, .k = 4096};
        const struct tiletune_problem refused = {.m = odd ? -m : m};
        const struct tiletune_operands operands = {
            .a = (void *)16, .b = (void *)16, .c = (void *)(16 * m)};
        if (tiletune_launch(bundle, &refused, &operands, stream) == TILETUNE_OK ||
            tiletune_launch(bundle, &problem, &operands, stream) != TILETUNE_OK)
            return (void *)"a launch had the wrong status";
        if (!strstr(tiletune_reason(), odd ? "negative" : "no kernel"))
            return (void *)"a thread saw another's reason";
    }
    return NULL;
}

int main(int argc, char **argv)
{
    void *context = NULL;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    if (tiletune_open(argv[argc - 1], 0, &bundle) != TILETUNE_OK)
        return puts(tiletune_reason()), 1;
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    int status = 0;
    for (int i = 0; i < THREADS; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        if (failure)
            status = 1, puts(failure);
    }
    tiletune_close(bundle);
    return status;
}
// NOLINTEND(readability-identifier-naming,performance-no-int-to-ptr)
