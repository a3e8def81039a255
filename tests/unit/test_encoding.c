/* The bytes of records: fixed for ever, and open to additions. */
#include "db/encoding.h"
#include "tests/unit/support_db.h"

#define SPAN(text) ((struct span){(const uint8_t *)(text), sizeof(text)})

/* The final zero of each string literal is the record's own. */
static void assert_encodes(enum record record, const void *object, struct span expected)
{
    g_autoptr(GByteArray) bytes = record_append(g_byte_array_new(), record, object);
    assert_int_equal(bytes->len, expected.size);
    assert_memory_equal(bytes->data, expected.data, expected.size);
}

static void stored_bytes_never_change(void **)
{
    const struct db_key key = sample_key(16);
    assert_encodes(RECORD_PROBLEM, &key,
                   SPAN("\1\1\x10\2\2\x10\0\3\2\x10\0\4\1\1\5\1\1\6\1\1\7\1\1\x08\1\3\x0a\1\1"
                        "\x0b\2\x10\0\x0c\2\x10\0\x0d\2\x10\0"));
    const struct gpu identity = gpu_identity(&key.gpu);
    assert_encodes(RECORD_IDENTITY, &identity,
                   SPAN("\1\5sm_90\3\1\x84\4\4\3\x20\0\0\5\5\x14\0\0\0\0"));
    assert_encodes(RECORD_CONFIG, &(struct config){.family = FAMILY_MMA, .block = {0, 256, 64}},
                   SPAN("\1\1\1\x12\2\1\0\x13\1\x40"));
    assert_encodes(RECORD_TRIAL,
                   &(struct trial){.outcome = OUTCOME_WRONG, .time.us = 1.5, .reason = "no"},
                   SPAN("\1\1\2\2\x08\x3f\xf8\0\0\0\0\0\0\4\2no"));
}

static void an_epilogue_is_part_of_the_key(void **)
{
    assert_encodes(RECORD_PROBLEM, &(struct db_key){.problem.epilogue = TT_BIAS | TT_GELU},
                   SPAN("\x0f\1\xa0"));
    struct span later_step = SPAN("\x0f\4\x80\0\0\0");
    assert_false(record_take(&later_step, RECORD_PROBLEM, &(struct db_key){}));
}

static void assert_survives_at_its_limits(uint32_t unused_knobs)
{
    struct trial trial = {.run = UINT64_MAX, .outcome = OUTCOME_FAULT, .time = {0.1, 0.1}};
    memset(trial.reason, 'x', sizeof trial.reason - 1);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        const int most = knob_info(knob)->most;
        if (!(unused_knobs & KNOB_BIT(knob)))
            config_set(&trial.config, knob, (const int[]){most, most - 1, most - 2});
    }
    g_autoptr(GByteArray) bytes = record_append(g_byte_array_new(), RECORD_CONFIG, &trial.config);
    struct span rest = span_of(bytes);
    struct config config = {};
    assert_true(record_take(&rest, RECORD_CONFIG, &config));
    assert_true(config_equal(&config, &trial.config));

    record_append(record_append(bytes, RECORD_RUN_ID, &trial.run), RECORD_TRIAL, &trial);
    assert_in_range(sizeof(struct digest) + bytes->len, 0, 299);
}

/* A plan refuses the knobs that belong to the other maker. */
static void a_config_at_its_limits_survives_in_under_300_bytes(void **)
{
    assert_survives_at_its_limits(KNOB_BIT(KNOB_TRANSPOSED) | KNOB_BIT(KNOB_WAVES_PER_SIMD) |
                                  KNOB_BIT(KNOB_CHIPLETS) | KNOB_BIT(KNOB_INTERLEAVE));
    assert_survives_at_its_limits(KNOB_BIT(KNOB_PINGPONG) | KNOB_BIT(KNOB_PREFETCH) |
                                  KNOB_BIT(KNOB_TRIGGER) | KNOB_BIT(KNOB_CLUSTER));
}

static void a_later_field_of_a_result_is_passed_over(void **)
{
    struct span bytes = SPAN("\x63\3new\4\2no");
    struct trial trial = {};
    assert_true(record_take(&bytes, RECORD_TRIAL, &trial));
    assert_string_equal(trial.reason, "no");
    assert_int_equal(bytes.size, 0);
}

static void a_later_knob_field_or_type_is_not_mistaken(void **)
{
    struct span knob = SPAN("\xf1\1\1"), field = SPAN("\x63\1\1"), type = SPAN("\5\1\x63");
    assert_false(record_take(&knob, RECORD_CONFIG, &(struct config){}));
    assert_false(record_take(&field, RECORD_PROBLEM, &(struct db_key){}));
    assert_false(record_take(&type, RECORD_PROBLEM, &(struct db_key){}));
}

static void a_record_that_is_cut_short_is_not_understood(void **)
{
    const struct stored_run stored = {sample_run, 7};
    g_autoptr(GByteArray) bytes = record_append(g_byte_array_new(), RECORD_RUN, &stored);
    for (size_t size = 0; size <= bytes->len; size++) {
        struct span part = {bytes->data, size};
        assert_int_equal(record_take(&part, RECORD_RUN, &(struct stored_run){}),
                         size == bytes->len);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_bytes_never_change),
        cmocka_unit_test(an_epilogue_is_part_of_the_key),
        cmocka_unit_test(a_config_at_its_limits_survives_in_under_300_bytes),
        cmocka_unit_test(a_later_field_of_a_result_is_passed_over),
        cmocka_unit_test(a_later_knob_field_or_type_is_not_mistaken),
        cmocka_unit_test(a_record_that_is_cut_short_is_not_understood),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
