/* The bundle's file, and the choice of a winner for each M. */
#include "kernels/runtime/bundle.h"
#include "search/cases.h"
#include "search/coverage.h"
#include "tests/unit/support.h"

enum { HEADER_BYTES = 40, VERSION_AT = 16, CHECKSUM_AT = 32 };

static const struct target *hopper(void)
{
    return target_find("sm_90", nullptr);
}

static struct plan draw(GRand *random, const struct tt_problem *problem)
{
    struct plan plan;
    assert_true(cases_draw(random, hopper(), problem, &(struct pins){}, &plan, nullptr));
    return plan;
}

static GByteArray *encode(const struct plan *plan)
{
    struct tt_bundle bundle = {
        .gpu = {"sm_90", 132, 50 << 20},
        .binary_count = 1,
        .kernel_count = 1,
        .stretch_count = 1,
        .binaries = &(struct tt_blob){"a binary", 8},
        .kernels = &(struct tt_bundled_kernel){plan->problem, plan->recipe, 0},
        .stretches = &(struct tt_stretch){1, 9, 0, true},
        .table = {"{}", 2},
    };
    GByteArray *bytes =
        g_byte_array_set_size(g_byte_array_new(), (guint)tt_bundle_encode(&bundle, nullptr));
    assert_int_equal(tt_bundle_encode(&bundle, bytes->data), bytes->len);
    return bytes;
}

/* From a copy of just that size, so that ASan sees a read beyond it. */
static struct tt_error refusal(const guint8 *bytes, size_t size)
{
    g_autofree guint8 *copy = memcpy(g_malloc(size + !size), bytes, size);
    struct tt_bundle bundle;
    struct tt_error error = {};
    tt_bundle_decode(&bundle, copy, size, &error);
    tt_bundle_clear(&bundle);
    return error;
}

static void test_every_recipe_survives(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 100; i++) {
        const struct plan plan = draw(random, nullptr);
        g_autoptr(GByteArray) bytes = encode(&plan);
        struct tt_bundle bundle;
        assert_true(tt_bundle_decode(&bundle, bytes->data, bytes->len, nullptr));
        assert_true(tt_problem_equal(&bundle.kernels->problem, &plan.problem));
        assert_memory_equal(&bundle.kernels->recipe, &plan.recipe, sizeof plan.recipe);
        assert_string_equal(bundle.binaries->data, "a binary");
        assert_string_equal(bundle.table.data, "{}");
        assert_true(bundle.stretches->last_m == 9 && bundle.stretches->vendor_is_faster);
        tt_bundle_clear(&bundle);
    }
}

static void test_any_damage_is_refused(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const struct plan plan = draw(random, nullptr);
    g_autoptr(GByteArray) bytes = encode(&plan);
    for (guint at = 0; at < bytes->len; at++) {
        assert_int_equal(refusal(bytes->data, at).status, TT_BAD_INPUT);
        for (int bit = 0; bit < 8; bit++) {
            bytes->data[at] ^= (guint8)(1U << bit);
            assert_int_equal(refusal(bytes->data, bytes->len).status, TT_BAD_INPUT);
            bytes->data[at] ^= (guint8)(1U << bit);
        }
    }
    bytes->data[VERSION_AT]++;
    const struct tt_error error = refusal(bytes->data, bytes->len);
    assert_contains(error.message, "another version");
}

/* As a writer with other launch code would leave it: the checksum holds, and a digest differs. */
static void test_other_launch_code_is_refused(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    const struct plan plan = draw(random, nullptr);
    g_autoptr(GByteArray) bytes = encode(&plan);
    const guint words_after_digest = 7;
    bytes->data[bytes->len - 8 * (words_after_digest + 1)]++;
    uint64_t sum = 0, word = 0;
    for (guint at = HEADER_BYTES; at < bytes->len; at += 8) {
        memcpy(&word, bytes->data + at, 8);
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    memcpy(bytes->data + CHECKSUM_AT, &sum, 8);
    const struct tt_error error = refusal(bytes->data, bytes->len);
    assert_contains(error.message, "another version");
}

enum { WINNERS = 4, MOST_M = 3000 };

static void check_coverage(const struct db_entry entries[WINNERS], const GArray *stretches)
{
    const struct db_entry *server[MOST_M + 1] = {};
    for (guint i = 0; i < stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);
        const struct db_entry *entry = stretch->entry;
        for (int64_t m = stretch->first_m; m <= stretch->last_m; m++) {
            assert_true(m >= 1 && (m <= entry->winner.verified_m || m == entry->key.problem.m));
            assert_null(server[m]);
            server[m] = entry;
        }
    }
    for (const struct db_entry *entry = entries; entry < entries + WINNERS; entry++) {
        assert_ptr_equal(server[entry->key.problem.m], entry);
        for (int64_t m = 1; m <= entry->winner.verified_m; m++)
            assert_non_null(server[m]);
    }
}

static void test_coverage_is_what_was_verified(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 20; round++) {
        struct db_entry entries[WINNERS];
        g_autoptr(GPtrArray) list = g_ptr_array_new();
        for (int i = 0; i < WINNERS; i++) {
            const int m = WINNERS * g_rand_int_range(random, 0, 200) + i + 1;
            const struct tt_problem problem = tt_problem_dense(m, 512, 512, TT_BF16, "nt");
            entries[i] = (struct db_entry){
                .key = {hopper()->typical, problem, TIMING_CHAINED},
                .winner = {.config = draw(random, &problem).config,
                           .time.us = g_rand_double_range(random, 5, 10),
                           .verified_m =
                               g_rand_int(random) % 4 ? g_rand_int_range(random, m, MOST_M) : 0},
            };
            g_ptr_array_add(list, &entries[i]);
        }
        g_autoptr(GArray) stretches = coverage_of(list);
        check_coverage(entries, stretches);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_recipe_survives),
        cmocka_unit_test(test_any_damage_is_refused),
        cmocka_unit_test(test_other_launch_code_is_refused),
        cmocka_unit_test(test_coverage_is_what_was_verified),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
