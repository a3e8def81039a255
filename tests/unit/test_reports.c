/* Tables and geometric means. */
#include "reports/means.h"
#include "reports/table.h"
#include "tests/unit/support.h"

static void columns_align_by_width_on_screen(void **)
{
    static const struct column columns[] = {
        {"name", ALIGN_LEFT}, {"unused", ALIGN_LEFT}, {"n", ALIGN_RIGHT}, {"note", ALIGN_LEFT}};
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    table_add_row(table);
    table_set(table, 0, "行列積");
    table_set(table, 2, "%d", 5);
    table_add_row(table);
    table_set(table, 0, "é");
    table_set(table, 2, "%d", 123);
    table_set(table, 3, "two\nlines");

    char text[256] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    table_print(table, out);
    fclose(out);
    table_free(table);
    assert_string_equal(text, "name      n  note\n"
                              "行列積    5\n"
                              "é       123  two lines\n");
}

static GArray *add(GArray *rows, const char *group, double time, double vendor)
{
    const struct row row = {.group = group, .time.us = time, .vendor.us = vendor};
    return g_array_append_val(rows, row);
}

static void means_are_geometric_and_count_losses(void **)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    add(rows, "mid", 1, 8);
    add(rows, "decode", 1, 2);
    add(rows, "mid", 2, 1);
    add(rows, "mid", 1, 0); /* no vendor time */
    add(rows, nullptr, 1, 2);

    char text[512] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    means_print(rows, out);
    fclose(out);
    assert_string_equal(
        text, "\n"
              "group   problems  geomean speed-up  least   most  note\n"
              "mid            2             2.000  0.500  8.000  vendor is faster on 1\n"
              "decode         1             2.000  2.000  2.000\n"
              "all            4             2.000  0.500  8.000  vendor is faster on 1\n");
}

static void no_mean_is_empty_or_repeated(void **)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    g_autoptr(GArray) none = means_by_group(add(rows, "mid", 1, 0));
    assert_int_equal(none->len, 0);
    g_autoptr(GArray) one = means_by_group(add(rows, "mid", 1, 2));
    assert_int_equal(one->len, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_align_by_width_on_screen),
        cmocka_unit_test(means_are_geometric_and_count_losses),
        cmocka_unit_test(no_mean_is_empty_or_repeated),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
