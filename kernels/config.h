/*
 * A config: the knobs that choose one kernel for a problem. One table drives all that names them.
 */
#pragma once

#include "kernels/runtime/error.h"

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

/* Databases store these numbers: append only. */
enum family {
    FAMILY_WGMMA,
    FAMILY_MMA,
    FAMILY_TCGEN05,
    FAMILY_MFMA,
    FAMILY_WMMA,
    FAMILY_SIMT,
    FAMILY_COUNT
};

/* How operands reach shared memory: by a producer's TMA, or by all threads' own copies. */
enum loader { LOADER_TMA, LOADER_ASYNC, LOADER_REGISTERS, LOADER_COUNT };

enum knob_kind { KNOB_KIND_NUMBERS, KNOB_KIND_FLAG, KNOB_KIND_WORD };

/*
 * X(ID, key, kind, numbers in a value, least, most, help)
 *
 * Databases store a knob by its position here: append only, and let a value of zero mean what
 * kernels did before the knob existed.
 */
#define KNOBS(X)                                                                                  \
    X(FAMILY, family, WORD, 1, 0, FAMILY_COUNT - 1, "family of matrix instructions")              \
    X(INSTR_SHAPE, instr_shape, NUMBERS, 3, 1, 1024,                                              \
      "M,N,K of one instruction; for simt, of its lanes")                                         \
    X(WARPS_PER_CTA, warps_per_cta, NUMBERS, 2, 1, 64,                                            \
      "compute warps along M,N; one warpgroup is 4,1")                                            \
    X(TILES_PER_WARP, tiles_per_warp, NUMBERS, 2, 1, 64,                                          \
      "adjacent instruction tiles that a warp owns along M,N")                                    \
    X(BLOCK, block, NUMBERS, 3, 1, 1024, "the CTA's tile, M,N,K")                                 \
    X(SWIZZLE, swizzle, NUMBERS, 1, 0, 1024,                                                      \
      "shared-memory swizzle in bytes: 0, 32, 64, 128; 256 with 64 banks")                        \
    X(SWAP, swap, FLAG, 1, 0, 1, "exchange the operands and compute the transposed product")      \
    X(STAGES, stages, NUMBERS, 1, 1, 32, "K tiles that shared memory holds")                      \
    X(CLUSTER, cluster, NUMBERS, 2, 1, 64, "CTAs along M,N that share their loads by multicast")  \
    X(SPLIT_K, split_k, NUMBERS, 1, 1, 64, "CTAs that divide K among them")                       \
    X(GROUP_M, group_m, NUMBERS, 1, 1, 64, "tile order: rows of tiles that are walked together")  \
    X(PINGPONG, pingpong, FLAG, 1, 0, 1, "two sets of compute warps take turns at the tiles")     \
    X(STORE_SLOTS, store_slots, NUMBERS, 1, 0, 8,                                                 \
      "store buffers a warp or warpgroup; 0 stores from registers")                               \
    X(PREFETCH, prefetch, NUMBERS, 1, 0, 256,                                                     \
      "K tiles fetched into L2 while the previous kernel ends")                                   \
    X(TRIGGER, trigger, NUMBERS, 1, 0, 100,                                                       \
      "percent of the last tile loaded before the next kernel may start; 0 is at entry")          \
    X(LOADER, loader, WORD, 1, 0, LOADER_COUNT - 1,                                               \
      "tma, async (cp.async, direct-to-LDS) or registers")                                        \
    X(REALIGN, realign, FLAG, 1, 0, 1, "load unaligned rows in narrow pieces, without repacking") \
    X(REDUCE_PASS, reduce_pass, FLAG, 1, 0, 1,                                                    \
      "a second kernel adds split_k's parts, not a cluster")                                      \
    X(TRANSPOSED, transposed, FLAG, 1, 0, 1, "AMD: a thread's sums lie in a row, not a column")   \
    X(WAVES_PER_SIMD, waves_per_simd, NUMBERS, 1, 0, 16,                                          \
      "AMD: waves that must fit a SIMD's registers; 0 asks for none")                             \
    X(CHIPLETS, chiplets, NUMBERS, 1, 0, 16,                                                      \
      "tile order: XCDs that each get a run of tiles; 0 for none")                                \
    X(INTERLEAVE, interleave, FLAG, 1, 0, 1,                                                      \
      "AMD: adjacent tiles take turns at the rows of an operand that is contiguous along M or N")

enum knob {
#define X(id, key, kind, length, least, most, help) KNOB_##id,
    KNOBS(X)
#undef X
        KNOB_COUNT
};

enum { KNOB_MAX_LENGTH = 3 };

/* Indices into the knobs that have several numbers. */
enum axis { AXIS_M, AXIS_N, AXIS_K };

/* M for N, and N for M. */
static inline enum axis axis_across(enum axis axis)
{
    return axis == AXIS_M ? AXIS_N : AXIS_M;
}

#define KNOB_FIELD_1(key) int key;
#define KNOB_FIELD_2(key) int key[2];
#define KNOB_FIELD_3(key) int key[3];

/* Plain data with no padding: it can be hashed and compared as bytes. */
struct config {
#define X(id, key, kind, length, least, most, help) KNOB_FIELD_##length(key)
    KNOBS(X)
#undef X
};

#define KNOB_BIT(knob) (UINT32_C(1) << (knob))
constexpr uint32_t KNOBS_ALL = KNOB_BIT(KNOB_COUNT) - 1;

/* Some of a config: the knobs that the user named. The others are free. */
struct pins {
    struct config values;
    uint32_t knobs; /* KNOB_BITs */
};

struct knob_info {
    const char *key, *help;
    enum knob_kind kind;
    int length, least, most;
    size_t offset;
    const char *const *words; /* the values of a KNOB_KIND_WORD, ending with null */
};

const struct knob_info *knob_info(enum knob knob);
const char *family_name(enum family family);

/* One value, read and written. Tables of other keys use these too. Fails with TT_BAD_INPUT. */
bool knob_parse(const struct knob_info *info, const char *text, int *values,
                struct tt_error *error);
void knob_append(GString *text, const struct knob_info *info, const int *values);

/* The knob's `length` numbers. */
const int *config_get(const struct config *config, enum knob knob);
void config_set(struct config *config, enum knob knob, const int *values);

/* The KNOB_BITs of the knobs in which two configs differ. */
uint32_t config_differences(const struct config *a, const struct config *b);

/* For GHashTables whose keys point to configs. */
guint config_hash(gconstpointer config);
gboolean config_equal(gconstpointer a, gconstpointer b);

/* The KNOB_BITs worth showing: all, but AMD's where NVIDIA's families have them at zero. */
uint32_t config_telling_knobs(const struct config *config);

/* "key=value" words for the given KNOB_BITs, as pins_parse() reads them. The caller frees it. */
char *config_to_text(const struct config *config, uint32_t shown);

/* An object with every knob. The caller owns the reference. */
json_t *config_to_json(const struct config *config);

/* Adds "key=value" words, separated by spaces. Fails with TT_BAD_INPUT. */
bool pins_parse(struct pins *pins, const char *words, struct tt_error *error);

static inline bool pins_have(const struct pins *pins, enum knob knob)
{
    return (pins->knobs & KNOB_BIT(knob)) != 0;
}

/* Whether `config` has the pinned values. */
bool pins_allow(const struct pins *pins, const struct config *config);
