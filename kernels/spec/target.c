#include "kernels/spec/target.h"

#include <glib.h>
#include <string.h>

#define BYTES(n) (UINT32_C(1) << (n))
#define CP_ASYNC (BYTES(4) | BYTES(8) | BYTES(16))
#define DIRECT_TO_LDS (BYTES(1) | BYTES(2) | BYTES(4))

/* The lanes whose 16-byte reads are served together; see struct banks. */
#define BANKS_IN_ORDER {32, {1, 2, 4}}
#define BANKS_INTERLEAVED {32, {1, 2, 20}}

#define NVIDIA(id, set, llvm_name, ptx, shared_kib)                                        \
    .name = #id, .typical.target = #id, .isa = ISA_##set, .triple = "nvptx64-nvidia-cuda", \
    .cpu = #llvm_name, .features = "+ptx" #ptx, .warp_threads = 32, .max_threads = 1024,   \
    .registers = 65536, .thread_registers = 255, .shared_bytes = (shared_kib) * 1024,      \
    .banks = BANKS_IN_ORDER

#define SINCE_SM80(cluster) \
    .shared_bytes_reserved = 1024, .async_copy_sizes = CP_ASYNC, .max_cluster = (cluster)

#define AMD(id, set, version, lanes, shared_kib)                                         \
    .name = #id, .typical.target = #id, .isa = ISA_##set, .triple = "amdgcn-amd-amdhsa", \
    .cpu = #id, .features = "", .gluon_version = (version), .warp_threads = (lanes),     \
    .max_threads = 1024, .shared_bytes = (shared_kib) * 1024

#define CDNA(id, set, version, shared_kib) \
    AMD(id, set, version, 64, shared_kib), .max_cluster = 1, .registers = 131072

/* A multiprocessor is a workgroup processor, as HIP counts them: four SIMDs. */
#define RDNA(id, set, version) \
    AMD(id, set, version, 32, 64), .max_cluster = 1, .registers = 196608, .thread_registers = 256

/* The last arguments are the clusters of two and more CTAs that run at once. */
#define TYPICAL(count, l2_mib, memory_gib, gigahertz, gigabytes_per_second, ...)                \
    .typical.multiprocessors = (count), .typical.l2_bytes = (int64_t)(l2_mib) << 20,            \
    .typical.memory_bytes = (int64_t)(memory_gib) << 30, .typical.clock_hz = (gigahertz) * 1e9, \
    .typical.bytes_per_second = (gigabytes_per_second) * 1e9,                                   \
    .typical.resident_clusters = {0, (count), __VA_ARGS__}

/*
 * The H100's figures are measured. The other typical devices follow their makers' data sheets, and
 * their resident clusters are upper bounds.
 */
static const struct target targets[] = {
    /* T4 */
    {NVIDIA(sm_75, SM75, sm_75, 81, 64), .max_cluster = 1, TYPICAL(40, 4, 16, 1.59, 320, 0)},
    /* A100 SXM */
    {NVIDIA(sm_80, SM80, sm_80, 81, 163), SINCE_SM80(1), TYPICAL(108, 40, 80, 1.41, 2039, 0)},
    /* RTX 3090 */
    {NVIDIA(sm_86, SM80, sm_86, 81, 99), SINCE_SM80(1), TYPICAL(82, 6, 24, 1.70, 936, 0)},
    /* Jetson AGX Orin */
    {NVIDIA(sm_87, SM80, sm_87, 81, 163), SINCE_SM80(1), TYPICAL(16, 4, 64, 1.30, 205, 0)},
    /* RTX 4090 */
    {NVIDIA(sm_89, SM89, sm_89, 87, 99), SINCE_SM80(1), TYPICAL(128, 72, 24, 2.52, 1008, 0)},
    /* H100 SXM */
    {NVIDIA(sm_90, SM90, sm_90a, 84, 227), SINCE_SM80(8),
     TYPICAL(132, 50, 80, 1.98, 3352, 66, 39, 30, 22, 17, 15, 15)},
    /* B200 */
    {NVIDIA(sm_100, SM100, sm_100a, 87, 227), SINCE_SM80(8),
     TYPICAL(148, 126, 180, 1.96, 7700, 74, 49, 37, 29, 24, 21, 18)},
    /* B300 */
    {NVIDIA(sm_103, SM103, sm_103a, 88, 227), SINCE_SM80(8),
     TYPICAL(148, 126, 270, 2.03, 7700, 74, 49, 37, 29, 24, 21, 18)},
    /* RTX 5090 */
    {NVIDIA(sm_120, SM120, sm_120a, 87, 99), SINCE_SM80(8),
     TYPICAL(170, 96, 32, 2.41, 1792, 85, 56, 42, 34, 28, 24, 21)},

    /* MI100, whose sums must lie in the accumulation half of the registers */
    {CDNA(gfx908, GFX908, 1, 64), .thread_registers = 256, .banks = BANKS_INTERLEAVED,
     .async_copy_sizes = DIRECT_TO_LDS, TYPICAL(120, 8, 32, 1.50, 1229, 0)},
    /* MI210 */
    {CDNA(gfx90a, GFX90A, 2, 64), .thread_registers = 512, .banks = BANKS_INTERLEAVED,
     .async_copy_sizes = DIRECT_TO_LDS, TYPICAL(104, 8, 64, 1.70, 1638, 0)},
    /* MI300X, with the L2 of all its chiplets */
    {CDNA(gfx942, GFX942, 3, 64), .thread_registers = 512, .banks = BANKS_INTERLEAVED,
     .async_copy_sizes = DIRECT_TO_LDS, TYPICAL(304, 32, 192, 2.10, 5300, 0)},
    /* MI355X */
    {CDNA(gfx950, GFX950, 4, 160), .thread_registers = 512, .banks = {64, {1, 2, 12, 20}},
     .async_copy_sizes = DIRECT_TO_LDS | BYTES(12) | BYTES(16),
     TYPICAL(256, 32, 288, 2.40, 8000, 0)},
    /* RX 7900 XTX */
    {RDNA(gfx1100, GFX1100, 1), .banks = BANKS_INTERLEAVED, TYPICAL(48, 6, 24, 2.50, 960, 0)},
    /* RX 7800 XT */
    {RDNA(gfx1101, GFX1100, 1), .banks = BANKS_INTERLEAVED, TYPICAL(30, 4, 16, 2.43, 624, 0)},
    /* Radeon 8060S */
    {RDNA(gfx1151, GFX1100, 1), .banks = BANKS_INTERLEAVED, TYPICAL(20, 2, 64, 2.90, 256, 0)},
    /* RX 9060 XT */
    {RDNA(gfx1200, GFX1200, 2), .banks = BANKS_IN_ORDER, TYPICAL(16, 4, 16, 3.13, 320, 0)},
    /* RX 9070 XT */
    {RDNA(gfx1201, GFX1200, 2), .banks = BANKS_IN_ORDER, TYPICAL(32, 8, 16, 2.97, 640, 0)},
    /* No data sheet is at hand: the typical device is a guess. */
    {AMD(gfx1250, GFX1250, 3, 32, 320), .max_cluster = 16, .registers = 131072,
     .thread_registers = 1024, .banks = {64, {1, 2, 4, 8}}, .async_copy_sizes = BYTES(1) | CP_ASYNC,
     TYPICAL(256, 64, 432, 2.40, 19600, 128, 85, 64, 51, 42, 36, 32)},
};

const struct target *target_next(const struct target *previous)
{
    const struct target *next = previous ? previous + 1 : targets;
    return next < targets + G_N_ELEMENTS(targets) ? next : NULL;
}

const struct target *target_find(const char *name, struct tt_error *error)
{
    g_autofree char *plain = g_strndup(name, strcspn(name, ":"));
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct target *row = NULL; (row = target_next(row));) {
        if (g_ascii_strcasecmp(plain, row->name) == 0 || g_ascii_strcasecmp(plain, row->cpu) == 0)
            return row;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", row->name);
    }
    tt_fail(error, TT_BAD_INPUT, "unknown target '%.60s'; the targets are %s", name, known->str);
    return NULL;
}
