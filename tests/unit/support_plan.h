/* Plans and spaces for tests, on a typical H100. */
#pragma once

#include "search/space.h"

/* The space of a dense bf16 problem in the default layout, with the given keys pinned. */
struct space hopper_space(int64_t m, int64_t n, int64_t k, const char *keys);
