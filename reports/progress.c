#include "reports/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr int bar_width = 20;
constexpr double most_silent_s = 30;

static double seconds_since(gint64 moment)
{
    return (double)(g_get_monotonic_time() - moment) / G_USEC_PER_SEC;
}

/* INFINITY while there is no telling. */
static double seconds_left(const struct progress *progress)
{
    const double elapsed = seconds_since(progress->started);
    const size_t worked = progress->done - progress->done_unworked;
    const double at_this_pace =
        worked ? elapsed / (double)worked * (double)(progress->total - progress->done) : INFINITY;
    return fmax(fmin(at_this_pace, progress->limit_s - elapsed), 0);
}

static void append_outlook(GString *line, const struct progress *progress)
{
    const double left = ceil(seconds_left(progress));
    if (isfinite(left))
        g_string_append_printf(line, " %ld:%02ld:%02ld left", (long)left / 3600,
                               (long)left / 60 % 60, (long)left % 60);
    if (*progress->status)
        g_string_append_printf(line, "  %s", progress->status);
}

static void print_over_bar(const char *text)
{
    fprintf(stderr, "\r\033[K%s", text);
}

static void draw_bar(const struct progress *progress)
{
    if (!progress->on_terminal)
        return;
    const double part = fmax((double)progress->done / (double)progress->total,
                             seconds_since(progress->started) / progress->limit_s);
    g_autoptr(GString) line = g_string_new("[");
    for (int i = 0; i < bar_width; i++)
        g_string_append_c(line, i + 1 <= part * bar_width ? '#' : '-');
    g_string_append_printf(line, "] %zu/%zu", progress->done, progress->total);
    append_outlook(line, progress);

    /* A line that wraps cannot be erased. */
    struct winsize window = {};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        g_string_truncate(line, window.ws_col - 1);
    print_over_bar(line->str);
}

static void print_line(struct progress *progress, const char *line)
{
    progress_end(progress);
    fprintf(stderr, "[%zu/%zu %.1f s] %s\n", progress->done, progress->total,
            seconds_since(progress->started), line);
    progress->last_line = g_get_monotonic_time();
}

struct progress progress_begin(size_t total)
{
    const gint64 now = g_get_monotonic_time();
    const struct progress progress = {.total = total,
                                      .limit_s = INFINITY,
                                      .started = now,
                                      .last_line = now,
                                      .on_terminal = isatty(STDERR_FILENO)};
    if (progress.on_terminal)
        g_set_printerr_handler(print_over_bar);
    draw_bar(&progress);
    return progress;
}

void progress_step(struct progress *progress, const char *line)
{
    progress->done++;
    if (line)
        print_line(progress, line);
    draw_bar(progress);
}

void progress_status(struct progress *progress, const char *status)
{
    if (!*progress->status)
        progress->done_unworked = progress->done;
    g_strlcpy(progress->status, status, sizeof progress->status);
    if (!progress->on_terminal && seconds_since(progress->last_line) > most_silent_s) {
        g_autoptr(GString) line = g_string_new(nullptr);
        append_outlook(line, progress);
        print_line(progress, g_strchug(line->str));
    }
    draw_bar(progress);
}

void progress_end(const struct progress *progress)
{
    if (progress->on_terminal)
        print_over_bar("");
}
