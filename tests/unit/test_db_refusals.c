/* Databases that cannot be used, and disks that cannot be written. */
#include "tests/unit/support_db.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static GString *read_data(const struct scratch *scratch)
{
    g_autofree char *data = nullptr;
    gsize size = 0;
    assert_true(g_file_get_contents(scratch->data_file, &data, &size, nullptr));
    return g_string_new_len(data, (gssize)size);
}

/* Closes the database, and replaces the `size` bytes of `part` wherever its file has them. */
static void alter(struct scratch *scratch, const char *part, size_t size, const char *with)
{
    scratch_close(scratch);
    g_autoptr(GString) data = read_data(scratch);
    const char *end = data->str + data->len;
    for (char *at = data->str; (at = memmem(at, end - at, part, size)); at++)
        memmove(at, with, size);
    assert_true(g_file_set_contents(scratch->data_file, data->str, (gssize)data->len, nullptr));
}

static void assert_refused_untouched(struct scratch *scratch, const char *message)
{
    g_autoptr(GString) before = read_data(scratch);
    for (enum db_access access = DB_READ; access <= DB_WRITE; access++) {
        struct tt_error error = {};
        assert_null(db_open(scratch->folder, access, &error));
        assert_int_equal(error.status, TT_ENVIRONMENT);
        assert_contains(error.message, message);
        assert_contains(error.message, scratch->folder);
    }
    g_autoptr(GString) after = read_data(scratch);
    assert_true(g_string_equal(before, after));
}

static void a_truncated_file_is_refused(void **state)
{
    struct scratch *scratch = *state;
    assert_true(commit_samples(scratch->db, 1, 0, 10000, nullptr));
    scratch_close(scratch);
    for (off_t size = 500000; size > 0; size /= 3) {
        assert_int_equal(truncate(scratch->data_file, size), 0);
        assert_refused_untouched(scratch, "is damaged");
    }
    assert_int_equal(truncate(scratch->data_file, 0), 0);
    assert_refused_untouched(scratch, "data.mdb is truncated");
}

static void a_newer_format_is_refused(void **state)
{
    static const char ours[] = "tiletune format\0\0\0\2", newer[] = "tiletune format\0\0\0\3";
    alter(*state, ours, sizeof ours - 1, newer);
    assert_refused_untouched(*state, "use a newer tiletune");
}

static void another_programs_lmdb_is_refused(void **state)
{
    alter(*state, "tiletune", 8, "somebody");
    assert_refused_untouched(*state, "is damaged");
}

static void an_altered_record_is_noticed(void **state)
{
    struct scratch *scratch = *state;
    assert_true(commit_samples(scratch->db, 1, 0, 1, nullptr));
    alter(scratch, "580.1", 5, "580.7");
    scratch_reopen(scratch, DB_WRITE);
    assert_false(db_run(scratch->db, sample_run.id, &(struct run){}, &scratch->error));
    assert_int_equal(scratch->error.status, TT_ENVIRONMENT);
    assert_contains(scratch->error.message, "is damaged");
    assert_false(commit_samples(scratch->db, 1, 1, 1, nullptr));
}

static void a_full_disk_fails_the_commit_and_nothing_else(void **state)
{
    struct scratch *scratch = *state;
    assert_true(commit_samples(scratch->db, 1, 0, 10, nullptr));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, usual.rlim_max});
    const bool committed = commit_samples(scratch->db, 1, 10, 5000, &scratch->error);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_false(committed);
    assert_int_equal(scratch->error.status, TT_ENVIRONMENT);
    assert_contains(scratch->error.message, "make room");
    assert_int_equal(count_trials(scratch->db, 1), 10);
    assert_true(commit_samples(scratch->db, 1, 10, 5000, nullptr));
}

static void a_folder_that_cannot_be_made_is_named(void **state)
{
    struct scratch *scratch = *state;
    g_autofree char *inside_a_file = g_build_filename(scratch->data_file, "db", nullptr);
    assert_null(db_open(inside_a_file, DB_WRITE, &scratch->error));
    assert_int_equal(scratch->error.status, TT_ENVIRONMENT);
    assert_contains(scratch->error.message, inside_a_file);
    assert_contains(scratch->error.message, "--db");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_truncated_file_is_refused),
        scratch_test(a_newer_format_is_refused),
        scratch_test(another_programs_lmdb_is_refused),
        scratch_test(an_altered_record_is_noticed),
        scratch_test(a_full_disk_fails_the_commit_and_nothing_else),
        scratch_test(a_folder_that_cannot_be_made_is_named),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
