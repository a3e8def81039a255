#include "kernels/spec/target.h"

#include <glib.h>

static const struct target targets[] = {
    {
        .name = "sm_90",
        .triple = "nvptx64-nvidia-cuda",
        .cpu = "sm_90a",
        .features = "+ptx81",
        .shared_bytes = 227 * 1024,
        .shared_bytes_reserved = 1024,
        .registers = 65536,
        .max_threads = 1024,
        .max_cluster = 8,
        /* An H100 SXM. */
        .typical = {.target = "sm_90",
                    .multiprocessors = 132,
                    .l2_bytes = 50 << 20,
                    .memory_bytes = 80LL << 30,
                    .clock_hz = 1.98e9,
                    .bytes_per_second = 3.352e12,
                    .resident_clusters = {0, 132, 66, 39, 30, 22, 17, 15, 15}},
    },
};

const struct target *target_find(const char *name, struct tt_error *error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_ascii_strcasecmp(name, targets[i].name) == 0 ||
            g_ascii_strcasecmp(name, targets[i].cpu) == 0)
            return &targets[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", targets[i].name);
    }
    tt_fail(error, TT_BAD_INPUT, "unknown target '%s'; the targets are %s", name, known->str);
    return NULL;
}
