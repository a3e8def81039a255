/* A loop whose turns run at the same time. */
#pragma once

#include <stddef.h>

/* Calls `turn` for each number below `count`, each on a thread of its own, and waits for all. */
void parallel_for(size_t count, void (*turn)(size_t number, void *data), void *data);
