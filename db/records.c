#include "db/records.h"

#include "kernels/runtime/integers.h"
#include "kernels/version.h"

#include <string.h>

static const char *const timing_names[TIMING_COUNT + 1] = {"chained", "separated", "hot"};
static const char *const effort_names[EFFORT_COUNT + 1] = {"none", "quick", "default",
                                                           "exhaustive"};
static const char *const outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_OK] = "ok",
    [OUTCOME_NOT_BUILT] = "not-built",
    [OUTCOME_WRONG] = "wrong",
    [OUTCOME_OUT_OF_BOUNDS] = "out-of-bounds",
    [OUTCOME_INACCURATE] = "inaccurate",
    [OUTCOME_UNREPEATABLE] = "unrepeatable",
    [OUTCOME_EARLY_READ] = "early-read",
    [OUTCOME_FAULT] = "fault",
    [OUTCOME_TIMEOUT] = "timeout",
    [OUTCOME_OTHER_ORDER] = "other-order",
};

const char *timing_name(enum timing timing)
{
    return timing_names[timing];
}

int timing_rank(enum timing timing)
{
    static const int ranks[] = {[TIMING_SEPARATED] = 0, [TIMING_CHAINED] = 1, [TIMING_HOT] = 2};
    return ranks[timing];
}

const char *effort_name(enum effort effort)
{
    return effort_names[effort];
}

const char *outcome_name(enum outcome outcome)
{
    return outcome_names[outcome];
}

/* The position of `text` in a list that ends with null, or -1. */
static int find_name(const char *what, const char *const *names, const char *text,
                     struct tt_error *error)
{
    for (int i = 0; names[i]; i++) {
        if (g_ascii_strcasecmp(text, names[i]) == 0)
            return i;
    }
    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    tt_fail(error, TT_BAD_INPUT, "%s is '%s': give one of %s", what, text, choices);
    return -1;
}

bool timing_parse(const char *text, enum timing *timing, struct tt_error *error)
{
    const int found = find_name("timing", timing_names, text, error);
    if (found >= 0)
        *timing = (enum timing)found;
    return found >= 0;
}

bool effort_parse(const char *text, enum effort *effort, struct tt_error *error)
{
    const int found = find_name("effort", &effort_names[EFFORT_QUICK], text, error);
    if (found >= 0)
        *effort = (enum effort)(EFFORT_QUICK + found);
    return found >= 0;
}

struct gpu gpu_identity(const struct gpu *gpu)
{
    struct gpu identity = {
        .simulated = gpu->simulated,
        .multiprocessors = gpu->multiprocessors,
        .l2_bytes = gpu->l2_bytes,
        .memory_bytes = tt_round_up(gpu->memory_bytes, INT64_C(8) << 30),
    };
    g_strlcpy(identity.target, gpu->target, sizeof identity.target);
    return identity;
}

char *gpu_label(const struct gpu *gpu)
{
    if (gpu->simulated)
        return g_strconcat("sim:", gpu->target, nullptr);
    return g_strdup_printf("%s-%dsm-%gMiB-%dGiB", gpu->target, gpu->multiprocessors,
                           (double)gpu->l2_bytes / (1 << 20),
                           (int)(gpu_identity(gpu).memory_bytes >> 30));
}

bool run_versions_equal(const struct run *a, const struct run *b)
{
    return strcmp(a->generator, b->generator) == 0 && strcmp(a->llvm, b->llvm) == 0 &&
           strcmp(a->driver, b->driver) == 0;
}

bool run_is_stale(const struct run *run, const char *driver)
{
    struct run now = {};
    g_strlcpy(now.generator, version_generator(), sizeof now.generator);
    g_strlcpy(now.llvm, version_llvm(), sizeof now.llvm);
    g_strlcpy(now.driver, driver, sizeof now.driver);
    return !run_versions_equal(run, &now);
}
