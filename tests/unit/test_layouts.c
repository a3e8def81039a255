/* The laws of linear maps, swizzles, fragments and bank conflicts. */
#include "kernels/spec/access.h"
#include "tests/unit/support.h"

static const int modes[] = {0, 32, 64, 128};

static struct linear_map random_map(GRand *random, int inputs, uint32_t mask)
{
    struct linear_map map = {};
    for (int bit = 0; bit < inputs; bit++) {
        /* Sparse entries make dependent ones likely. */
        const uint32_t half = g_rand_int(random) & mask;
        map.basis[bit] = half & g_rand_int(random);
    }
    return map;
}

static void rank_counts_the_different_outputs(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        const struct linear_map map = random_map(random, 7, 0xff);
        bool seen[256] = {};
        int outputs = 0;
        for (uint32_t input = 0; input < 128; input++) {
            outputs += !seen[linear_apply(&map, input)];
            seen[linear_apply(&map, input)] = true;
        }
        assert_int_equal(outputs, 1 << linear_rank(&map));
    }
}

/* The PTX manual's form: address bits from 7 up flip those from 4 up. */
static void a_swizzle_flips_pieces_by_128_byte_lines(void **)
{
    enum { ROWS = 16, COLUMNS = 128, BYTES = 2 };
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        const int width = swizzle_row_bytes(modes[i]);
        const struct linear_map map = swizzle_tile_map(modes[i], ROWS, BYTES);
        for (int element = 0; element < ROWS * COLUMNS; element++) {
            const int row = element / COLUMNS, byte = element % COLUMNS * BYTES;
            const int plain = (byte / width * ROWS + row) * width + byte % width;
            assert_int_equal(linear_apply(&map, LINEAR_AT(row, byte / BYTES)),
                             plain ^ (plain >> 7 << 4 & (width - 16)));
        }
    }
}

/* The most words that one bank gives to the lanes of a group, counted one by one. */
static int count_ways(const struct banks *banks, const struct linear_map *address, int bytes)
{
    const struct linear_map group = banks_group(banks, bytes);
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    int words[64] = {}, most = 0;
    for (int i = 0; i < 1 << linear_rank(&group); i++) {
        const uint32_t start = linear_apply(address, linear_apply(&group, i));
        for (uint32_t word = start / BANK_BYTES; word <= (start + bytes - 1) / BANK_BYTES; word++) {
            words[word % banks->count] += g_hash_table_add(seen, GUINT_TO_POINTER(word));
            most = MAX(most, words[word % banks->count]);
        }
    }
    return most;
}

static void conflicts_equal_a_count_of_every_bank(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (const struct target *target = nullptr; (target = target_next(target));) {
        for (int round = 0; round < 200; round++) {
            const int bytes = 1 << round % 5;
            const struct linear_map address = random_map(random, 6, 0xfff & -bytes);
            assert_int_equal(banks_ways(&target->banks, &address, bytes),
                             count_ways(&target->banks, &address, bytes));
        }
    }
}

static uint64_t wide_group_of(const char *name)
{
    const struct linear_map group = banks_group(&target_find(name, nullptr)->banks, 16);
    uint64_t lanes = 0;
    for (uint32_t i = 0; i < 64; i++)
        lanes |= UINT64_C(1) << linear_apply(&group, i);
    return lanes;
}

static void wide_reads_are_served_in_the_measured_groups(void **)
{
    assert_int_equal(wide_group_of("sm_90"), 0xff);
    assert_int_equal(wide_group_of("gfx1201"), 0xff);
    assert_int_equal(wide_group_of("gfx942"), 0xf0000f);
    assert_int_equal(wide_group_of("gfx1100"), 0xf0000f);
    assert_int_equal(wide_group_of("gfx950"), 0xff0f00f);
}

static void assert_holds_all(struct distribution tile, int rows, int columns)
{
    assert_int_equal(tile.extent[DIM_ROWS], rows);
    assert_int_equal(tile.extent[DIM_COLUMNS], power_of_two_above(columns));
    assert_true(distribution_covers(&tile));
}

static void assert_fragments_are_whole(const struct target *target, const struct instruction *row)
{
    for (int n = row->n_least; n <= row->n_most; n += row->n_step)
        assert_holds_all(fragment_result(target, row, n, false), row->m, n);
    if (target_is(target, ISA_AMD))
        assert_holds_all(fragment_result(target, row, row->n_least, true), row->m, row->n_least);
    assert_holds_all(fragment_operand(target, row, TT_A, row->k_width), row->m, row->k);
    if (!instruction_reads_shared(row))
        assert_holds_all(fragment_operand(target, row, TT_B, row->k_width), row->k, row->n_least);
}

static void every_fragment_holds_its_whole_matrix(void **)
{
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        size_t count = 0;
        const struct instruction *rows = instruction_table(family, &count);
        for (const struct target *target = nullptr; (target = target_next(target));) {
            for (size_t i = 0; i < count; i++) {
                if (rows[i].result && target_is(target, rows[i].isas))
                    assert_fragments_are_whole(target, &rows[i]);
            }
        }
    }
}

/* access_is_hopeless() takes this for granted. */
static void wgmma_has_no_conflicts_in_any_mode(void **)
{
    const struct target *target = target_find("sm_90", nullptr);
    const struct tt_problem problem = tt_problem_dense(1, 1, 1, TT_BF16, "nt");
    const struct instruction *row = instruction_find(target, FAMILY_WGMMA, &problem);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(modes); i++) {
        const struct staged_operand staged = {TT_A, 16, i % 2, row->k_width,
                                              access_tile(row, modes[i / 2], 64, 64, 16)};
        const struct config config = {.block = {64, 64, 64}, .swizzle = modes[i / 2]};
        assert_int_equal(access_operand(target, row, &staged).ways, 1);
        assert_false(access_is_hopeless(target, row, &problem, &config));
    }
}

static bool is_hopeless(const char *name, enum family family, int depth, int swizzle)
{
    const struct target *target = target_find(name, nullptr);
    const struct tt_problem problem = tt_problem_dense(1, 1, 1, TT_F16, "nt");
    const struct config config = {.block = {128, 128, depth}, .swizzle = swizzle};
    return access_is_hopeless(target, instruction_find(target, family, &problem), &problem,
                              &config);
}

static void long_rows_without_a_swizzle_are_hopeless(void **)
{
    assert_true(is_hopeless("sm_80", FAMILY_MMA, 64, 0));
    assert_true(is_hopeless("sm_80", FAMILY_MMA, 32, 0));
    assert_false(is_hopeless("sm_80", FAMILY_MMA, 16, 0));
    assert_false(is_hopeless("sm_80", FAMILY_MMA, 48, 0));
    assert_false(is_hopeless("sm_80", FAMILY_MMA, 64, 32));
    assert_true(is_hopeless("gfx942", FAMILY_MFMA, 64, 0));
    assert_false(is_hopeless("gfx942", FAMILY_MFMA, 64, 128));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rank_counts_the_different_outputs),
        cmocka_unit_test(a_swizzle_flips_pieces_by_128_byte_lines),
        cmocka_unit_test(conflicts_equal_a_count_of_every_bank),
        cmocka_unit_test(wide_reads_are_served_in_the_measured_groups),
        cmocka_unit_test(every_fragment_holds_its_whole_matrix),
        cmocka_unit_test(wgmma_has_no_conflicts_in_any_mode),
        cmocka_unit_test(long_rows_without_a_swizzle_are_hopeless),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
