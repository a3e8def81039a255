/*
 * Progress on standard error: a bar with an estimate on a terminal, plain lines in a log. While
 * there is a bar, g_printerr() writes above it.
 */
#pragma once

#include <glib.h>

struct progress {
    size_t done, total;
    double limit_s; /* the work ends after this long at the latest; the caller may set it */
    gint64 started, last_line; /* monotonic microseconds */
    size_t done_unworked;      /* before the first status, which says nothing about the pace */
    bool on_terminal;
    char status[160];
};

struct progress progress_begin(size_t total);

/* Counts one more item. Its line goes above the bar, or into the log; null prints no line. */
void progress_step(struct progress *progress, const char *line);

/* Says what is going on: beside the bar, or in a log that has been silent for a while. */
void progress_status(struct progress *progress, const char *status);

/* Removes the bar. */
void progress_end(const struct progress *progress);
