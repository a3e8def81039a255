/*
 * wgmma, with both operands in shared memory.
 *
 * To LLVM the instruction returns its sums at once, but they are not there until a wait. So here
 * the sums stay in a tile on the side, and the registers get tickets for them: NaNs that name the
 * tile and the register. A later wgmma takes tickets as they are. Only the empty assembly that
 * ties registers to a wait exchanges them for sums; a kernel without it computes NaNs.
 */
#include "kernels/sim/floats.h"
#include "kernels/sim/operation.h"
#include "kernels/sim/ptx/descriptor.h"

#include <math.h>
#include <string.h>

enum { ROWS = 64, COLUMN_STEP = 8, MOST_TILES = 256 };
enum { TICKET = 0x7fd50000, TICKET_BITS = 0xffff, TILE_SHIFT = 8 };

/* The operands that follow the accumulators. Integers have no signs; only 16 bits transpose. */
enum { A, B, ACCUMULATE, A_SIGN, B_SIGN, A_TRANSPOSED, B_TRANSPOSED, CONTROLS };

/* An operation's variant has the types of A and B. */
static enum tt_dtype input_type(const struct sim_site *site, int input)
{
    const int variant = site->operation->variant;
    return (enum tt_dtype)(input == A ? variant / TT_DTYPE_COUNT : variant % TT_DTYPE_COUNT);
}

static int control_count(const struct sim_site *site)
{
    const enum tt_dtype dtype = input_type(site, A);
    return !tt_dtype_precision(dtype)   ? A_SIGN
           : tt_dtype_bits(dtype) == 16 ? CONTROLS
                                        : A_TRANSPOSED;
}

struct tile {
    int columns;
    int in_flight;   /* instructions that add to it */
    int uncollected; /* sums; with none left, the tile is free */
    bool integers;
    double sums[]; /* which also holds every s32 */
};

struct sim_wgmma {
    struct sim_queue queue;
    bool fenced; /* since the registers were last used by other instructions */
    struct tile *tiles[MOST_TILES];
};

struct multiplication {
    struct sim_async async;
    struct tile *tile;
    float sign;
    struct sim_operand a, b;
};

static struct sim_wgmma *state_of(const struct sim_thread *thread)
{
    struct sim_warp *first = (thread - thread->index % SIM_WARPGROUP_LANES)->warp;
    if (!first->wgmma)
        first->wgmma = sim_scratch(thread->sim, sizeof *first->wgmma);
    return first->wgmma;
}

/* PTX ISA, "Register Fragments": each warp has 16 rows, and each four lanes two rows, 8 apart. */
static double *sum_of(struct tile *tile, const struct sim_thread *thread, uint32_t index)
{
    const uint32_t warp = thread->index % SIM_WARPGROUP_LANES / SIM_WARP_LANES;
    const uint32_t lane = thread->index % SIM_WARP_LANES;
    const uint32_t row = 16 * warp + lane / 4 + (index & 2 ? 8 : 0);
    const uint32_t column = COLUMN_STEP * (index / 4) + 2 * (lane % 4) + index % 2;
    return &tile->sums[row * tile->columns + column];
}

/* Tickets */

static uint32_t ticket_for(uint32_t tile, uint32_t index)
{
    return TICKET | tile << TILE_SHIFT | index;
}

static bool is_ticket(union sim_word word)
{
    return (word.u32 & ~TICKET_BITS) == TICKET;
}

static uint32_t ticket_tile(union sim_word ticket)
{
    return (ticket.u32 & TICKET_BITS) >> TILE_SHIFT;
}

static uint32_t ticket_index(union sim_word ticket)
{
    return ticket.u32 % (1U << TILE_SHIFT);
}

static struct tile *tile_of(const struct sim_thread *thread, union sim_word ticket)
{
    struct tile *tile = state_of(thread)->tiles[ticket_tile(ticket)];
    if (!tile || tile->uncollected == 0 || (int)ticket_index(ticket) >= tile->columns / 2)
        sim_fault(thread, "uses an accumulator from before the assembly that follows its wait");
    return tile;
}

static void collect(struct sim_thread *thread, union sim_word *operands)
{
    for (int i = 0; i < thread->site->operand_count; i++) {
        if (!is_ticket(operands[i]))
            continue;
        struct tile *tile = tile_of(thread, operands[i]);
        if (tile->in_flight > 0)
            sim_fault(thread, "reads an accumulator while its wgmma is in flight; "
                              "wgmma.commit_group and wgmma.wait_group must come first");
        const double sum = *sum_of(tile, thread, ticket_index(operands[i]));
        if (tile->integers)
            operands[i].u32 = (uint32_t)(int64_t)sum;
        else
            operands[i].f32 = isnan(sum) ? NAN : (float)sum;
        tile->uncollected--;
        state_of(thread)->fenced = false;
    }
}

/* Starting an instruction */

static uint32_t free_tile(const struct sim_thread *group, int columns)
{
    struct tile **tiles = state_of(group)->tiles;
    uint32_t number = 0;
    while (tiles[number] && (tiles[number]->uncollected || tiles[number]->columns != columns)) {
        if (++number == MOST_TILES)
            sim_fault(group, "the sums of %d instructions were never read", MOST_TILES);
    }
    if (!tiles[number])
        tiles[number] =
            sim_scratch(group->sim, sizeof(struct tile) + sizeof(double) * ROWS * columns);
    tiles[number]->columns = columns;
    tiles[number]->uncollected = ROWS * columns;
    return number;
}

/* Moves the registers, or zeros, to a new tile. */
static struct tile *begin_tile(struct sim_thread *group, int columns, bool accumulate)
{
    if (!state_of(group)->fenced)
        sim_fault(group, "wgmma.fence must come first");
    const uint32_t number = free_tile(group, columns);
    struct tile *tile = state_of(group)->tiles[number];
    tile->integers = tt_dtype_precision(input_type(group->site, A)) == 0;
    for (struct sim_thread *thread = group; thread < group + SIM_WARPGROUP_LANES; thread++) {
        for (int i = 0; i < columns / 2; i++) {
            const union sim_word old = thread->operands[i];
            *sum_of(tile, thread, i) = !accumulate ? 0 : tile->integers ? (double)old.s32 : old.f32;
            thread->operands[i].u32 = ticket_for(number, i);
        }
    }
    return tile;
}

/* Instructions follow one another without a wait only on the same registers, in the same shape. */
static struct tile *continue_tile(const struct sim_thread *group, int columns)
{
    struct tile *tile = tile_of(group, group->operands[0]);
    const uint32_t number = ticket_tile(group->operands[0]);
    bool same = tile->columns == columns;
    for (int lane = 0; lane < SIM_WARPGROUP_LANES; lane++) {
        for (int i = 0; i < columns / 2; i++)
            same &= group[lane].operands[i].u32 == ticket_for(number, i);
    }
    if (!same)
        sim_fault(group, "its accumulators are not those of one earlier wgmma, in their order");
    return tile;
}

/* Finishing one */

enum { MOST_K = SIM_OPERAND_K_BYTES };

/* Adds a * b to COLUMN_STEP columns. For 8-bit integers, these float sums are still exact. */
static void multiply_strip(double *sums, int columns, int depth, const float a[ROWS][MOST_K],
                           const float b[MOST_K][COLUMN_STEP])
{
    for (int row = 0; row < ROWS; row++, sums += columns) {
        float part[COLUMN_STEP] = {};
        for (int k = 0; k < depth; k++) {
#pragma GCC unroll 8
            for (int column = 0; column < COLUMN_STEP; column++)
                part[column] += a[row][k] * b[k][column];
        }
        for (int column = 0; column < COLUMN_STEP; column++)
            sums[column] += part[column];
    }
}

static void multiply(const struct multiplication *multiplication)
{
    struct tile *tile = multiplication->tile;
    const struct sim_site *site = multiplication->async.site;
    const enum tt_dtype a_type = input_type(site, A), b_type = input_type(site, B);
    const int size = tt_dtype_bits(a_type) / 8, depth = SIM_OPERAND_K_BYTES / size;
    float a[ROWS][MOST_K], b[MOST_K][COLUMN_STEP];
    for (int row = 0; row < ROWS; row++) {
        for (int k = 0; k < depth; k++)
            a[row][k] =
                multiplication->sign *
                sim_from_input(sim_operand_element(&multiplication->a, size, row, k), a_type);
    }
    for (int left = 0; left < tile->columns; left += COLUMN_STEP) {
        for (int k = 0; k < depth; k++) {
            for (int i = 0; i < COLUMN_STEP; i++)
                b[k][i] = sim_from_input(sim_operand_element(&multiplication->b, size, left + i, k),
                                         b_type);
        }
        multiply_strip(&tile->sums[left], tile->columns, depth, a, b);
    }
}

static void finish(struct sim_thread *group, struct sim_async *async)
{
    struct multiplication *multiplication = (struct multiplication *)async;
    sim_operand_confirm(group, &multiplication->a);
    sim_operand_confirm(group, &multiplication->b);
    multiply(multiplication);
    multiplication->tile->in_flight--;
    sim_wake(&state_of(group)->queue);
}

static const union sim_word *controls_of(const struct sim_thread *group, int columns)
{
    if (columns < COLUMN_STEP || columns > SIM_OPERAND_MOST_LINES || columns % COLUMN_STEP)
        sim_fault(group, "there is no shape with N = %d", columns);
    sim_require_operands(group, columns / 2 + control_count(group->site));
    const union sim_word *controls = &group->operands[columns / 2];
    for (int lane = 1; lane < SIM_WARPGROUP_LANES; lane++) {
        for (int i = A; i <= ACCUMULATE; i++) {
            if (group[lane].operands[columns / 2 + i].u64 != controls[i].u64)
                sim_fault(&group[lane], "its descriptors or scale-d differ within the warpgroup");
        }
    }
    return controls;
}

static void start(struct sim_thread *group, union sim_word *operands)
{
    const int columns = group->site->numbers[0];
    const union sim_word *controls = controls_of(group, columns);
    const bool accumulate = controls[ACCUMULATE].u64;
    struct tile *tile = accumulate && is_ticket(operands[0])
                            ? continue_tile(group, columns)
                            : begin_tile(group, columns, accumulate);
    tile->in_flight++;

    struct multiplication *multiplication = g_new(struct multiplication, 1);
    sim_issue(group, &state_of(group)->queue, &multiplication->async, finish);
    multiplication->tile = tile;
    const int count = control_count(group->site);
    multiplication->sign =
        count > A_SIGN ? (float)(controls[A_SIGN].s32 * controls[B_SIGN].s32) : 1;
    sim_operand_read(group, &multiplication->a, controls[A].u64, ROWS,
                     count < CONTROLS || !controls[A_TRANSPOSED].u32);
    sim_operand_read(group, &multiplication->b, controls[B].u64, columns,
                     count < CONTROLS || !controls[B_TRANSPOSED].u32);
}

static void fence(struct sim_thread *group, union sim_word *)
{
    state_of(group)->fenced = true;
}

static void commit(struct sim_thread *group, union sim_word *)
{
    state_of(group)->queue.commits++;
}

static void wait_for_groups(struct sim_thread *group, union sim_word *operands)
{
    sim_wait_for_groups(group->sim, &state_of(group)->queue, operands[0].u32);
}

#define WGMMA(types, more_controls, a, b)                                               \
    {"wgmma.mma_async.sync.aligned.m64n#" types " {...}, %, %, %" more_controls, start, \
     SIM_BY_WARPGROUP, (a) * TT_DTYPE_COUNT + (b)}

const struct sim_operation sim_ptx_wgmma_operations[] = {
    WGMMA("k16.f32.f16.f16", ", %, %, %, %", TT_F16, TT_F16),
    WGMMA("k16.f32.bf16.bf16", ", %, %, %, %", TT_BF16, TT_BF16),
    WGMMA("k8.f32.tf32.tf32", ", %, %", TT_TF32, TT_TF32),
    WGMMA("k32.f32.e4m3.e4m3", ", %, %", TT_E4M3, TT_E4M3),
    WGMMA("k32.f32.e4m3.e5m2", ", %, %", TT_E4M3, TT_E5M2),
    WGMMA("k32.f32.e5m2.e4m3", ", %, %", TT_E5M2, TT_E4M3),
    WGMMA("k32.f32.e5m2.e5m2", ", %, %", TT_E5M2, TT_E5M2),
    WGMMA("k32.s32.s8.s8", "", TT_S8, TT_S8),
    WGMMA("k32.s32.s8.u8", "", TT_S8, TT_U8),
    WGMMA("k32.s32.u8.s8", "", TT_U8, TT_S8),
    WGMMA("k32.s32.u8.u8", "", TT_U8, TT_U8),
    {"wgmma.fence.sync.aligned", fence, SIM_BY_WARPGROUP, 0},
    {"wgmma.commit_group.sync.aligned", commit, SIM_BY_WARPGROUP, 0},
    {"wgmma.wait_group.sync.aligned %", wait_for_groups, SIM_BY_WARPGROUP, 0},
    {"", collect, SIM_BY_THREAD, 0},
    {},
};
