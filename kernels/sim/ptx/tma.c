/*
 * TMA copies of flat boxes, from a matrix or a batch of them. In shared memory a box is dense, row
 * after row, and then swizzled by address. A kernel's tensor map is a pointer to the launch's
 * struct tt_tensor_map.
 */
#include "kernels/sim/ptx/tma.h"

#include "kernels/runtime/integers.h"
#include "kernels/sim/operation.h"
#include "kernels/sim/ptx/mbarrier.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { GLOBAL_ALIGNMENT = 16, SHARED_ALIGNMENT = 128, MOST_BOX_EXTENT = 256 };

static int element_bytes(const struct tt_tensor_map *map)
{
    return tt_dtype_bits(map->matrix.dtype) / 8;
}

static int row_bytes(const struct tt_tensor_map *map)
{
    return map->box.columns * element_bytes(map);
}

static uint32_t box_bytes(const struct tt_tensor_map *map)
{
    return map->box.rows * row_bytes(map);
}

static uint32_t span(const struct tt_tensor_map *map)
{
    return map->box.swizzle ? map->box.swizzle : SIM_SHARED_UNIT;
}

static bool within(int64_t value, int64_t most)
{
    return value >= 1 && value <= most;
}

static bool check_matrix(const struct tt_tensor_map *map, struct tt_error *error)
{
    const struct tt_matrix *matrix = &map->matrix;
    const int64_t stride = matrix->ld * element_bytes(map);
    if (map->address % GLOBAL_ALIGNMENT)
        return tt_fail(error, TT_KERNEL, "its address is not aligned to %d bytes",
                       GLOBAL_ALIGNMENT);
    if (!within(matrix->rows, INT64_C(1) << 32) || !within(matrix->columns, INT64_C(1) << 32))
        return tt_fail(error, TT_KERNEL, "its extents are not from 1 to 2^32");
    if (stride % GLOBAL_ALIGNMENT || !within(stride, (INT64_C(1) << 40) - 1) ||
        matrix->ld < matrix->columns)
        return tt_fail(error, TT_KERNEL,
                       "its stride, %" PRId64 " bytes, is not a multiple of %d from a row's length "
                       "to below 2^40",
                       stride, GLOBAL_ALIGNMENT);
    return true;
}

static bool check_box(const struct tt_tensor_map *map, struct tt_error *error)
{
    const struct tt_box *box = &map->box;
    if (!within(box->rows, MOST_BOX_EXTENT) || !within(box->columns, MOST_BOX_EXTENT))
        return tt_fail(error, TT_KERNEL, "its box is %dx%d, but extents go from 1 to %d", box->rows,
                       box->columns, MOST_BOX_EXTENT);
    if (row_bytes(map) % SIM_SHARED_UNIT)
        return tt_fail(error, TT_KERNEL, "its box's rows have %d bytes, not a multiple of %d",
                       row_bytes(map), SIM_SHARED_UNIT);
    if (box->swizzle != 0 && box->swizzle != 32 && box->swizzle != 64 && box->swizzle != 128)
        return tt_fail(error, TT_KERNEL, "there is no swizzle of %d bytes", box->swizzle);
    /* The driver allows narrower rows too, but the manuals do not say how those are laid out. */
    if (box->swizzle && row_bytes(map) != box->swizzle)
        return tt_fail(error, TT_KERNEL, "its box's rows have %d bytes, but its swizzle spans %d",
                       row_bytes(map), box->swizzle);
    return true;
}

bool sim_tensor_map_check(const struct tt_tensor_map *map, struct tt_error *error)
{
    return check_matrix(map, error) && check_box(map, error);
}

/* A box at its place in the matrix, which it may overhang on any side. */
struct box {
    const struct tt_tensor_map *map;
    int64_t left, top, matrix;
    int operands; /* that named it */
};

static const struct tt_tensor_map *map_of(const struct sim_thread *thread, union sim_word operand)
{
    const struct tt_launch *launch = thread->sim->launch;
    for (int i = 0; i < launch->map_count; i++) {
        if (operand.pointer == &launch->maps[i])
            return &launch->maps[i];
    }
    sim_fault(thread, "its operand is not one of the kernel's tensor maps");
    return nullptr;
}

/* From the operands [map, {column, row}], or [map, {column, row, matrix}]. */
static struct box box_of(const struct sim_thread *thread, const union sim_word *operands)
{
    const int dimensions = thread->site->numbers[0];
    const struct box box = {map_of(thread, operands[0]), operands[1].s32, operands[2].s32,
                            dimensions > 2 ? operands[3].s32 : 0, 1 + dimensions};
    if (dimensions != (box.map->matrix.batch > 1 ? 3 : 2))
        sim_fault(thread, "its tensor map does not have %d dimensions", dimensions);
    if (box.left * element_bytes(box.map) % GLOBAL_ALIGNMENT)
        sim_fault(thread, "the box starts at column %" PRId64 ", which is not aligned to %d bytes",
                  box.left, GLOBAL_ALIGNMENT);
    return box;
}

/*
 * Copies the part of the box that is inside the matrix, from or to its dense `image`. The manuals
 * do not say so, but an H100 stores whole units, even where a row ends inside one.
 */
static void copy_box(struct sim_thread *thread, struct box box, uint8_t *image,
                     enum sim_access access)
{
    const struct tt_tensor_map *map = box.map;
    const int64_t size = element_bytes(map), left = MAX(box.left, 0);
    const int64_t columns =
        tt_round_up(map->matrix.columns, access == SIM_WRITE ? SIM_SHARED_UNIT / size : 1);
    const int64_t bytes = (MIN(box.left + map->box.columns, columns) - left) * size;
    const int64_t bottom = MIN(box.top + map->box.rows, map->matrix.rows);
    if (box.matrix < 0 || box.matrix >= map->matrix.batch)
        return;
    const int64_t first = box.matrix * map->matrix.rows * map->matrix.ld + left;
    for (int64_t row = MAX(box.top, 0); bytes > 0 && row < bottom; row++) {
        uint8_t *line = image + (row - box.top) * row_bytes(map) + (left - box.left) * size;
        void *global =
            sim_global(thread, map->address + (first + row * map->matrix.ld) * size, bytes, access);
        memcpy(access == SIM_WRITE ? global : line, access == SIM_WRITE ? line : global, bytes);
    }
}

static void prefetch_map(struct sim_thread *thread, union sim_word *operands)
{
    map_of(thread, operands[0]);
}

static void prefetch_box(struct sim_thread *thread, union sim_word *operands)
{
    box_of(thread, operands);
}

/* Loads */

enum { TO_ONE, TO_MANY };

/* To nearest, with ties to even. */
static void round_to_tf32(uint8_t *image, uint32_t bytes)
{
    const int dropped = tt_dtype_precision(TT_F32) - tt_dtype_precision(TT_TF32);
    for (uint8_t *element = image; element < image + bytes; element += sizeof(float)) {
        union sim_word word = {};
        memcpy(&word, element, sizeof(float));
        if (isfinite(word.f32))
            word.u32 += (1U << (dropped - 1)) - 1 + (word.u32 >> dropped & 1);
        word.u32 = word.u32 >> dropped << dropped;
        memcpy(element, &word, sizeof(float));
    }
}

static void load(struct sim_thread *thread, union sim_word *operands)
{
    enum { DESTINATION, BOX };
    enum { BARRIER, RECEIVERS };
    const struct box box = box_of(thread, &operands[BOX]);
    const union sim_word *rest = &operands[BOX + box.operands];
    const struct sim_place to = sim_cluster_place(thread, operands[DESTINATION].u32);
    const struct sim_place barrier = sim_cluster_place(thread, rest[BARRIER].u32);
    const uint32_t bytes = box_bytes(box.map);
    sim_require_alignment(thread, to.address, SHARED_ALIGNMENT);
    sim_shared(thread, to, bytes, SIM_WRITE); /* which also keeps the image within the stack */

    uint8_t *image = memset(g_alloca(bytes), 0, bytes);
    copy_box(thread, box, image, SIM_READ);
    if (box.map->matrix.dtype == TT_TF32)
        round_to_tf32(image, bytes);
    if (thread->site->operation->variant == TO_ONE) {
        sim_mbarrier_send(thread, barrier, to, image, bytes, span(box.map));
        return;
    }
    for (uint32_t mask = rest[RECEIVERS].u32; mask; mask &= mask - 1) {
        const uint32_t rank = __builtin_ctz(mask);
        sim_mbarrier_send(thread, sim_peer_place(thread, barrier, rank),
                          sim_peer_place(thread, to, rank), image, bytes, span(box.map));
    }
}

/*
 * Stores. The source may be read at any time until the wait, so it must be the same at both ends.
 */

struct store {
    struct sim_async async;
    struct box box;
    uint32_t source;
    uint8_t image[];
};

static struct sim_queue *stores_of(struct sim_thread *thread)
{
    if (!thread->stores)
        thread->stores = sim_scratch(thread->sim, sizeof *thread->stores);
    return thread->stores;
}

static void read_source(const struct sim_thread *thread, const struct store *store, uint32_t offset,
                        void *unit)
{
    sim_shared_read_fenced(thread, sim_swizzle(store->source + offset, span(store->box.map)), unit);
}

static void finish_store(struct sim_thread *issuer, struct sim_async *async)
{
    const struct store *store = (const struct store *)async;
    for (uint32_t offset = 0; offset < box_bytes(store->box.map); offset += SIM_SHARED_UNIT) {
        uint8_t unit[SIM_SHARED_UNIT];
        read_source(issuer, store, offset, unit);
        if (memcmp(unit, store->image + offset, sizeof unit) != 0)
            sim_fault(issuer, "its source at shared offset %u changed while it was in flight",
                      store->source - SIM_SHARED_BASE);
    }
    sim_wake(issuer->stores);
}

static void store(struct sim_thread *thread, union sim_word *operands)
{
    const struct box box = box_of(thread, operands);
    const uint32_t source = operands[box.operands].u32, bytes = box_bytes(box.map);
    sim_require_alignment(thread, source, SHARED_ALIGNMENT);
    if (box.left < 0 || box.top < 0)
        sim_fault(thread, "a store cannot start before the matrix");
    struct store *store = g_malloc(sizeof *store + bytes);
    *store = (struct store){.box = box, .source = source};
    sim_issue(thread, stores_of(thread), &store->async, finish_store);
    for (uint32_t offset = 0; offset < bytes; offset += SIM_SHARED_UNIT)
        read_source(thread, store, offset, store->image + offset);
    copy_box(thread, box, store->image, SIM_WRITE);
}

static void commit_stores(struct sim_thread *thread, union sim_word *)
{
    stores_of(thread)->commits++;
}

static void wait_for_stores(struct sim_thread *thread, union sim_word *operands)
{
    sim_wait_for_groups(thread->sim, stores_of(thread), operands[0].u32);
}

static void fence(struct sim_thread *thread, union sim_word *)
{
    sim_shared_fence(thread);
}

#define LOAD "cp.async.bulk.tensor.#d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define STORE "cp.async.bulk.tensor.#d.global.shared::cta.bulk_group"

const struct sim_operation sim_ptx_tma_operations[] = {
    {"prefetch.tensormap [%]", prefetch_map, SIM_BY_THREAD, 0},
    {"cp.async.bulk.prefetch.tensor.#d.L2.global [%, {...}]", prefetch_box, SIM_BY_THREAD, 0},
    {LOAD " [%], [%, {...}], [%]", load, SIM_BY_THREAD, TO_ONE},
    {"cp.async.bulk.tensor.#d.shared::cta.global.mbarrier::complete_tx::bytes [%], [%, {...}], [%]",
     load, SIM_BY_THREAD, TO_ONE},
    {LOAD ".multicast::cluster [%], [%, {...}], [%], %", load, SIM_BY_THREAD, TO_MANY},
    {STORE " [%, {...}], [%]", store, SIM_BY_THREAD, 0},
    {"cp.async.bulk.commit_group", commit_stores, SIM_BY_THREAD, 0},
    {"cp.async.bulk.wait_group.read %", wait_for_stores, SIM_BY_THREAD, 0},
    {"fence.proxy.async.shared::cta", fence, SIM_BY_THREAD, 0},
    {},
};
