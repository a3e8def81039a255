#include "kernels/runtime/bundle.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

static const char magic[16] = "tiletune bundle";

/* Raise the version when the words below change. */
enum { VERSION = 1, WORD_BYTES = 8, HEADER_BYTES = sizeof magic + 3 * (size_t)WORD_BYTES };

#define PROBLEM_WITHOUT_M(X, problem)                                                           \
    X((problem)->n), X((problem)->k), X((problem)->batch), X((problem)->ld[TT_A]),              \
        X((problem)->ld[TT_B]), X((problem)->ld[TT_C]), X((problem)->dtype[TT_A]),              \
        X((problem)->dtype[TT_B]), X((problem)->dtype[TT_C]), X((problem)->accumulator),        \
        X((problem)->transposed[TT_A]), X((problem)->transposed[TT_B]), X((problem)->epilogue), \
        X((problem)->batch_invariant)

#define BOX(X, box) X((box)->columns), X((box)->rows), X((box)->swizzle), X((box)->reads_ahead)

#define RECIPE(X, recipe)                                                                       \
    X((recipe)->threads), X((recipe)->shared_bytes), X((recipe)->cluster), X((recipe)->tile_m), \
        X((recipe)->tile_n), X((recipe)->persistent), X((recipe)->map_count),                   \
        BOX(X, &(recipe)->boxes[TT_A]), BOX(X, &(recipe)->boxes[TT_B]),                         \
        BOX(X, &(recipe)->boxes[TT_C]), X((recipe)->repack[TT_A]), X((recipe)->repack[TT_B]),   \
        X((recipe)->parts), X((recipe)->overlaps)

static_assert(sizeof(struct tt_problem) == 88 && sizeof(struct tt_recipe) == 92,
              "a new member belongs in the lists above");

/* ---- Digests */

/* Each step is a bijection, so a change to any one word changes the result. */
static uint64_t mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 32;
}

#define MIX(value) (digest = mix(digest, (uint64_t)(value)))

uint64_t tt_digest_without_m(const struct tt_problem *problem)
{
    uint64_t digest = 0;
    PROBLEM_WITHOUT_M(MIX, problem);
    return digest;
}

static uint64_t mix_launch(uint64_t digest, const struct tt_launch *launch)
{
    MIX(launch->ctas), MIX(launch->threads), MIX(launch->shared_bytes), MIX(launch->cluster);
    MIX(launch->overlaps);
    for (const struct tt_tensor_map *map = launch->maps; map < launch->maps + launch->map_count;
         map++) {
        MIX(map->address), MIX(map->matrix.rows), MIX(map->matrix.columns), MIX(map->matrix.ld);
        MIX(map->matrix.dtype), MIX(map->matrix.batch), BOX(MIX, &map->box);
    }
    for (int i = 0; i < launch->word_count; i++)
        MIX(launch->words[i]);
    return digest;
}

/* Of the launches for one row and for the kernel's own M, with made-up addresses. */
static uint64_t launch_digest(const struct tt_bundled_kernel *kernel)
{
    enum { RESIDENT_CLUSTERS = 7 };
    struct tt_call call = {.operands = {16, 32, 48}, .workspace = 64, .alpha = 2, .beta = 3};
    for (int array = 0; array < TT_ARRAY_COUNT; array++)
        call.arrays[array] = UINT64_C(128) << array;
    struct tt_problem problems[] = {kernel->problem, kernel->problem};
    problems[0].m = 1;
    uint64_t digest = 0;
    for (enum tt_pass pass = 0; pass < TT_PASS_COUNT; pass++) {
        for (int i = 0; i < 2 && tt_recipe_runs(&kernel->recipe, pass); i++) {
            const struct tt_launch launch =
                tt_recipe_bind(&kernel->recipe, pass, &problems[i], &call, RESIDENT_CLUSTERS);
            digest = mix_launch(digest, &launch);
        }
    }
    return mix(digest, tt_workspace_bytes(&kernel->recipe, &kernel->problem));
}

static uint64_t word_at(const char *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static uint64_t checksum(const char *bytes, size_t size)
{
    uint64_t digest = 0;
    for (size_t at = HEADER_BYTES; at + WORD_BYTES <= size; at += WORD_BYTES)
        MIX(word_at(bytes + at));
    return digest;
}

/* ---- One walk over the members reads, writes or measures the file */

struct walk {
    const char *from; /* when reading */
    char *to;         /* when writing */
    size_t at, size;
    bool broken, foreign;
};

/* Returns where the bytes are now, which is null if the file lacks them. */
static const void *move_bytes(struct walk *walk, const void *data, size_t size)
{
    walk->broken |= walk->from && size > walk->size - walk->at;
    if (walk->broken)
        return nullptr;
    if (walk->to)
        memcpy(walk->to + walk->at, data, size);
    walk->at += size;
    return walk->from ? walk->from + walk->at - size : data;
}

static uint64_t move_word(struct walk *walk, uint64_t word)
{
    const uint64_t stored = htole64(word);
    const void *place = move_bytes(walk, &stored, sizeof stored);
    return place ? word_at(place) : 0;
}

#define MOVE(member) ((member) = (typeof(member))move_word(walk, (uint64_t)(member)))

static void move_blob(struct walk *walk, struct tt_blob *blob)
{
    static const char zeros[WORD_BYTES] = {};
    MOVE(blob->size);
    blob->data = move_bytes(walk, blob->data, blob->size);
    const char *end = move_bytes(walk, zeros, WORD_BYTES - blob->size % WORD_BYTES);
    walk->broken |= end && *end;
}

/* Moves the count, and returns the array: a new one when reading. */
static void *move_array(struct walk *walk, void *array, size_t *count, size_t item_bytes)
{
    MOVE(*count);
    if (!walk->from)
        return array;
    array = *count <= walk->size / WORD_BYTES ? calloc(*count + 1, item_bytes) : nullptr;
    walk->broken |= !array;
    *count = array ? *count : 0;
    return array;
}

static bool is_between(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

/* Whether the launch code can work with it. */
static bool is_usable(const struct tt_bundled_kernel *kernel)
{
    const struct tt_problem *problem = &kernel->problem;
    const struct tt_recipe *recipe = &kernel->recipe;
    bool usable = recipe->tile_m > 0 && recipe->tile_n > 0 &&
                  is_between(recipe->cluster, 1, TT_MAX_CLUSTER) &&
                  is_between(recipe->map_count, 0, TT_OPERAND_COUNT) &&
                  is_between(problem->accumulator, 0, TT_DTYPE_COUNT - 1);
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++)
        usable &= is_between(problem->dtype[operand], 0, TT_DTYPE_COUNT - 1);
    return usable;
}

static void move_kernel(struct walk *walk, struct tt_bundled_kernel *kernel, size_t binary_count)
{
    MOVE(kernel->problem.m), PROBLEM_WITHOUT_M(MOVE, &kernel->problem);
    RECIPE(MOVE, &kernel->recipe), MOVE(kernel->binary);
    walk->broken |= kernel->binary >= binary_count || !is_usable(kernel);
    const uint64_t digest = walk->broken ? 0 : launch_digest(kernel);
    walk->foreign |= move_word(walk, digest) != digest;
}

static void move_bundle(struct walk *walk, struct tt_bundle *bundle)
{
    struct tt_gpu_model *gpu = &bundle->gpu;
    const char *target = move_bytes(walk, gpu->target, sizeof gpu->target);
    if (walk->from && !walk->broken)
        memmove(gpu->target, target, sizeof gpu->target - 1);
    MOVE(gpu->multiprocessors), MOVE(gpu->l2_bytes);

    bundle->binaries =
        move_array(walk, bundle->binaries, &bundle->binary_count, sizeof *bundle->binaries);
    for (size_t i = 0; i < bundle->binary_count; i++)
        move_blob(walk, &bundle->binaries[i]);

    bundle->kernels =
        move_array(walk, bundle->kernels, &bundle->kernel_count, sizeof *bundle->kernels);
    for (size_t i = 0; i < bundle->kernel_count; i++)
        move_kernel(walk, &bundle->kernels[i], bundle->binary_count);

    bundle->stretches =
        move_array(walk, bundle->stretches, &bundle->stretch_count, sizeof *bundle->stretches);
    for (size_t i = 0; i < bundle->stretch_count; i++) {
        struct tt_stretch *stretch = &bundle->stretches[i];
        MOVE(stretch->first_m), MOVE(stretch->last_m), MOVE(stretch->kernel);
        MOVE(stretch->vendor_is_faster);
        walk->broken |= stretch->kernel >= bundle->kernel_count;
    }
    move_blob(walk, &bundle->table);
}

size_t tt_bundle_encode(struct tt_bundle *bundle, void *bytes)
{
    struct walk body = {.to = bytes, .at = HEADER_BYTES}, header = {.to = bytes};
    move_bundle(&body, bundle);
    move_bytes(&header, magic, sizeof magic);
    move_word(&header, VERSION);
    move_word(&header, body.at);
    move_word(&header, bytes ? checksum(bytes, body.at) : 0);
    return body.at;
}

bool tt_bundle_decode(struct tt_bundle *bundle, const void *bytes, size_t size,
                      struct tt_error *error)
{
    static const char other_version[] =
        "it is from another version of tiletune; use that version's library, or tune and export "
        "with this one";
    *bundle = (struct tt_bundle){};
    struct walk walk = {.from = bytes, .size = size};
    if (!move_bytes(&walk, nullptr, sizeof magic) || memcmp(bytes, magic, sizeof magic) != 0)
        return tt_fail(error, TT_BAD_INPUT,
                       "it is not a bundle; 'tiletune export --format bundle' writes one");
    if (move_word(&walk, 0) != VERSION && !walk.broken)
        return tt_fail(error, TT_BAD_INPUT, other_version);
    const bool whole = move_word(&walk, 0) == size && move_word(&walk, 0) == checksum(bytes, size);
    if (whole)
        move_bundle(&walk, bundle);
    if (!whole || walk.broken || walk.at != size)
        return tt_fail(error, TT_BAD_INPUT, "it is damaged; copy or export it again");
    return !walk.foreign || tt_fail(error, TT_BAD_INPUT, other_version);
}

void tt_bundle_clear(struct tt_bundle *bundle)
{
    free(bundle->binaries);
    free(bundle->kernels);
    free(bundle->stretches);
    *bundle = (struct tt_bundle){};
}
