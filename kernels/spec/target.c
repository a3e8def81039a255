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
    .registers = 65536, .thread_registers = 255, .shared_memories = 1,                     \
    .shared_bytes = (shared_kib) * 1024, .banks = BANKS_IN_ORDER

#define SINCE_SM80(cluster) \
    .shared_bytes_reserved = 1024, .async_copy_sizes = CP_ASYNC, .max_cluster = (cluster)

#define AMD(id, set, version, lanes, shared_kib)                                         \
    .name = #id, .typical.target = #id, .isa = ISA_##set, .triple = "amdgcn-amd-amdhsa", \
    .cpu = #id, .features = "", .gluon_version = (version), .warp_threads = (lanes),     \
    .max_threads = 1024, .shared_bytes = (shared_kib) * 1024

#define CDNA(id, set, version, shared_kib) \
    AMD(id, set, version, 64, shared_kib), .max_cluster = 1, .shared_memories = 1
#define UNIFIED_REGISTERS .registers = 131072, .thread_registers = 512

/* A multiprocessor is a workgroup processor, as HIP counts them: four SIMDs. */
#define RDNA(id, set, version, simd_kib)                                   \
    AMD(id, set, version, 32, 64), .max_cluster = 1, .shared_memories = 2, \
        .registers = (simd_kib) * 1024, .thread_registers = 256
#define RDNA3(id, simd_kib) \
    RDNA(id, GFX1100, 1, simd_kib), .banks = BANKS_INTERLEAVED, .rates = {1024, 0, 512, 8}
#define RDNA4(id) RDNA(id, GFX1200, 2, 192), .banks = BANKS_IN_ORDER, .rates = {2048, 0, 512, 8}

/* A card's published figures. */
#define CARD(units, mhz, l2_mib, memory_gib, gb_per_second)                             \
    .typical.multiprocessors = (units), .typical.l2_bytes = INT64_C(l2_mib) << 20,      \
    .typical.memory_bytes = INT64_C(memory_gib) << 30, .typical.clock_hz = (mhz) * 1e6, \
    .typical.bytes_per_second = (gb_per_second) * 1e9, .typical.resident_clusters[1] = (units)

/* How many clusters of 2 to 8 CTAs it runs at once. */
#define CLUSTERS(...) .typical.resident_clusters[2] = __VA_ARGS__
#define EVEN_CLUSTERS(n) CLUSTERS((n) / 2, (n) / 3, (n) / 4, (n) / 5, (n) / 6, (n) / 7, (n) / 8)

/*
 * docs/targets.md names the sources and the typical cards. The H100's figures are measured: its
 * mma.sync alone reaches 2,731 operations a cycle, but nearer 2,048 beside ldmatrix.
 */
static const struct target targets[] = {
    {NVIDIA(sm_75, SM75, sm_75, 81, 64), .max_cluster = 1, .rates = {1024, 0, 128, 4},
     CARD(40, 1590, 4, 16, 320)},
    {NVIDIA(sm_80, SM80, sm_80, 81, 163), SINCE_SM80(1), .rates = {2048, 128, 128, 64},
     CARD(108, 1410, 40, 80, 2039)},
    {NVIDIA(sm_86, SM80, sm_86, 81, 99), SINCE_SM80(1), .rates = {1024, 4, 256, 4},
     CARD(72, 1695, 6, 24, 600)},
    {NVIDIA(sm_87, SM80, sm_87, 81, 163), SINCE_SM80(1), .rates = {2048, 4, 256, 4},
     CARD(16, 1300, 4, 64, 205)},
    {NVIDIA(sm_89, SM89, sm_89, 87, 99), SINCE_SM80(1), .rates = {1024, 4, 256, 4},
     CARD(142, 2520, 96, 48, 864)},
    {NVIDIA(sm_90, SM90, sm_90a, 84, 227), SINCE_SM80(8), .rates = {2048, 256, 256, 128},
     CARD(132, 1980, 50, 80, 3352), CLUSTERS(66, 39, 30, 22, 17, 15, 15)},
    {NVIDIA(sm_100, SM100, sm_100a, 87, 227), SINCE_SM80(8), .rates = {2048, 128, 256, 128},
     CARD(148, 1965, 126, 180, 7700), EVEN_CLUSTERS(148)},
    {NVIDIA(sm_103, SM103, sm_103a, 88, 227), SINCE_SM80(8), .rates = {2048, 4, 256, 4},
     CARD(148, 2030, 126, 270, 7700), EVEN_CLUSTERS(148)},
    {NVIDIA(sm_110, SM100, sm_110a, 90, 227), SINCE_SM80(8), .rates = {2048, 4, 256, 4},
     CARD(20, 1575, 32, 128, 273), EVEN_CLUSTERS(20)},
    {NVIDIA(sm_120, SM120, sm_120a, 87, 99), SINCE_SM80(8), .rates = {1024, 4, 256, 4},
     CARD(170, 2407, 96, 32, 1792), EVEN_CLUSTERS(170)},
    {NVIDIA(sm_121, SM120, sm_121a, 88, 99), SINCE_SM80(8), .rates = {1024, 4, 256, 4},
     CARD(48, 2418, 24, 128, 273), EVEN_CLUSTERS(48)},

    {CDNA(gfx908, GFX908, 1, 64), CARD(120, 1502, 8, 32, 1229), .rates = {1024, 0, 128, 64},
     .registers = 65536, .thread_registers = 256, .sums_apart = true, .banks = BANKS_INTERLEAVED,
     .async_copy_sizes = DIRECT_TO_LDS},
    {CDNA(gfx90a, GFX90A, 2, 64), CARD(104, 1700, 8, 64, 1638), .rates = {1024, 256, 128, 128},
     UNIFIED_REGISTERS, .banks = BANKS_INTERLEAVED, .async_copy_sizes = DIRECT_TO_LDS},
    {CDNA(gfx942, GFX942, 3, 64), CARD(304, 2100, 32, 192, 5300), .rates = {2048, 256, 128, 128},
     .chiplet_multiprocessors = 38, UNIFIED_REGISTERS, .banks = BANKS_INTERLEAVED,
     .async_copy_sizes = DIRECT_TO_LDS},
    {CDNA(gfx950, GFX950, 4, 160), CARD(256, 2400, 32, 288, 8000), .rates = {4096, 128, 128, 128},
     .chiplet_multiprocessors = 32, UNIFIED_REGISTERS, .banks = {64, {1, 2, 12, 20}},
     .async_copy_sizes = DIRECT_TO_LDS | BYTES(12) | BYTES(16)},
    {RDNA3(gfx1100, 192), CARD(48, 2500, 6, 24, 960)},
    {RDNA3(gfx1101, 192), CARD(30, 2430, 4, 16, 624)},
    {RDNA3(gfx1102, 128), CARD(16, 2655, 2, 8, 288)},
    {RDNA3(gfx1103, 128), CARD(6, 2700, 2, 16, 90)},
    {RDNA3(gfx1150, 128), CARD(8, 2900, 2, 16, 120)},
    {RDNA3(gfx1151, 192), CARD(20, 2900, 2, 64, 256)},
    {RDNA4(gfx1200), CARD(16, 3130, 4, 16, 320)},
    {RDNA4(gfx1201), CARD(32, 2970, 8, 16, 640)},
    {AMD(gfx1250, GFX1250, 3, 32, 320), CARD(256, 2400, 32, 432, 19600), .rates = {8192, 0, 512, 8},
     .chiplet_multiprocessors = 32, .shared_memories = 1, .max_cluster = 16, .registers = 131072,
     .thread_registers = 1024, .banks = {64, {1, 2, 4, 8}},
     .async_copy_sizes = BYTES(1) | CP_ASYNC},
};

const struct target *target_next(const struct target *previous)
{
    const struct target *next = previous ? previous + 1 : targets;
    return next < targets + G_N_ELEMENTS(targets) ? next : nullptr;
}

const struct target *target_find(const char *name, struct tt_error *error)
{
    g_autofree char *plain = g_strndup(name, strcspn(name, ":"));
    g_autoptr(GString) known = g_string_new(nullptr);
    for (const struct target *row = nullptr; (row = target_next(row));) {
        if (g_ascii_strcasecmp(plain, row->name) == 0 || g_ascii_strcasecmp(plain, row->cpu) == 0)
            return row;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", row->name);
    }
    tt_fail(error, TT_BAD_INPUT, "unknown target '%.60s'; the targets are %s", name, known->str);
    return nullptr;
}
