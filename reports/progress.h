/* Progress on standard error: a bar with an estimate on a terminal, plain lines in a log. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct progress {
    size_t done, total;
    gint64 started; /* monotonic microseconds */
    bool on_terminal;
};

struct progress progress_begin(size_t total);

/* Counts one more item. Its line goes above the bar, or into the log; NULL prints no line. */
void progress_step(struct progress *progress, const char *line);

/* Removes the bar. */
void progress_end(const struct progress *progress);
