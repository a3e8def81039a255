#include "reports/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

static void erase_bar(const struct progress *progress)
{
    if (progress->on_terminal)
        fputs("\r\033[K", stderr);
}

static void draw_bar(const struct progress *progress)
{
    if (!progress->on_terminal)
        return;
    char bar[BAR_WIDTH + 1] = "";
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = i * progress->total < progress->done * BAR_WIDTH ? '#' : '-';
    fprintf(stderr, "[%s] %zu/%zu", bar, progress->done, progress->total);
    if (progress->done == 0)
        return;
    const gint64 elapsed = g_get_monotonic_time() - progress->started;
    const long left =
        elapsed / (long)progress->done * (long)(progress->total - progress->done) / G_USEC_PER_SEC;
    fprintf(stderr, ", about %ld:%02ld left", left / 60, left % 60);
}

struct progress progress_begin(size_t total)
{
    const struct progress progress = {
        .total = total, .started = g_get_monotonic_time(), .on_terminal = isatty(STDERR_FILENO)};
    draw_bar(&progress);
    return progress;
}

void progress_step(struct progress *progress, const char *line)
{
    progress->done++;
    erase_bar(progress);
    if (line)
        fprintf(stderr, "[%zu/%zu %.1f s] %s\n", progress->done, progress->total,
                (double)(g_get_monotonic_time() - progress->started) / G_USEC_PER_SEC, line);
    draw_bar(progress);
}

void progress_end(const struct progress *progress)
{
    erase_bar(progress);
}
