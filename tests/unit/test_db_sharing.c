/* The database among threads and processes, some of which die. */
#include "db/store.h"
#include "tests/unit/support_db.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 32, COMMITS = 8, BATCH = 60 }; /* several times the first size of the map */

struct writer {
    struct db *db;
    int number;
};

/* Adds its share to one problem, and checks that it never sees part of anybody's commit. */
static gpointer write_share(gpointer data)
{
    const struct writer *writer = data;
    for (int i = 0; i < COMMITS; i++) {
        const int first = (writer->number * COMMITS + i) * BATCH;
        if (!commit_samples(writer->db, 1, first, BATCH, nullptr) ||
            (i == writer->number % COMMITS && count_trials(writer->db, 1) % BATCH != 0))
            return nullptr;
    }
    return data;
}

static void assert_all_shares(struct db *db)
{
    const struct db_key key = sample_key(1);
    struct db_entry entry;
    assert_true(db_entry(db, &key, &entry, nullptr));
    assert_int_equal(entry.trials, WRITERS * COMMITS * BATCH);
    assert_int_equal(count_trials(db, 1), WRITERS * COMMITS * BATCH);
}

static void threads_share_a_handle_while_the_map_grows(void **state)
{
    struct scratch *scratch = *state;
    struct writer writers[WRITERS];
    GThread *threads[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){scratch->db, i};
        threads[i] = g_thread_new("writer", write_share, &writers[i]);
    }
    for (int i = 0; i < WRITERS; i++)
        assert_non_null(g_thread_join(threads[i]));
    assert_all_shares(scratch->db);
}

static pid_t start_writer(const char *folder, int number)
{
    const pid_t child = fork();
    if (child == 0) {
        struct writer writer = {db_open(folder, DB_WRITE, nullptr), number};
        _exit(writer.db && write_share(&writer) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    return child;
}

static void run_writers(const char *folder)
{
    pid_t children[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        children[i] = start_writer(folder, i);
    for (int i = 0; i < WRITERS; i++)
        assert_child_succeeds(children[i]);
}

/*
 * Opens the database again and again until `stop` is closed. It must only grow, by whole commits.
 */
static bool watch(const char *folder, int stop)
{
    for (int seen = 0; poll(&(struct pollfd){stop, POLLIN, 0}, 1, 10) == 0;) {
        struct tt_error error = {};
        struct db *db = db_open(folder, DB_READ, &error);
        const int now = db ? count_trials(db, 1) : 0;
        db_close(db);
        if (error.status == TT_ENVIRONMENT || now < seen || now % BATCH != 0)
            return false;
        seen = now;
    }
    return true;
}

static pid_t start_reader(const char *folder, const int stop[2])
{
    const pid_t child = fork();
    if (child == 0) {
        close(stop[1]);
        _exit(watch(folder, stop[0]) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    return child;
}

static void processes_create_and_fill_one_database_while_others_read(void **state)
{
    struct scratch *scratch = *state;
    scratch_close(scratch);
    unlink(scratch->data_file);
    int stop[2];
    assert_int_equal(pipe(stop), 0);
    const pid_t readers[] = {start_reader(scratch->folder, stop),
                             start_reader(scratch->folder, stop)};
    run_writers(scratch->folder);
    close(stop[0]);
    close(stop[1]);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        assert_child_succeeds(readers[i]);
    scratch_reopen(scratch, DB_READ);
    assert_all_shares(scratch->db);
}

static void a_reader_follows_a_map_that_others_grew(void **state)
{
    struct scratch *scratch = *state;
    scratch_reopen(scratch, DB_READ);
    run_writers(scratch->folder);
    assert_all_shares(scratch->db);
}

/* Runs `victim` until it has written `count` bytes to its pipe, and kills it. */
static void kill_after(void (*victim)(const char *folder, int progress), const char *folder,
                       int count)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        victim(folder, ends[1]);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    char byte = 0;
    while (count > 0 && read(ends[0], &byte, 1) == 1)
        count--;
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    close(ends[0]);
    assert_int_equal(count, 0);
}

static void keep_committing(const char *folder, int progress)
{
    struct db *db = db_open(folder, DB_WRITE, nullptr);
    int next = count_trials(db, 1);
    while (commit_samples(db, 1, next, 10, nullptr) && write(progress, "", 1) == 1)
        next += 10;
}

static void a_killed_writer_loses_no_commit_and_keeps_no_lock(void **state)
{
    struct scratch *scratch = *state;
    for (int commits = 1; commits <= 10; commits++) {
        const int before = count_trials(scratch->db, 1);
        kill_after(keep_committing, scratch->folder, commits);
        assert_true(commit_samples(scratch->db, 2, commits, 1, nullptr));
        const int added = count_trials(scratch->db, 1) - before;
        assert_true(added >= 10 * commits && added % 10 == 0);
    }
}

static void keep_reading(const char *folder, int progress)
{
    const struct txn txn = store_begin_read(store_open(folder, STORE_READ, nullptr));
    if (!txn.failure && write(progress, "", 1) == 1)
        pause();
}

static void a_killed_reader_does_not_bloat_the_file(void **state)
{
    struct scratch *scratch = *state;
    kill_after(keep_reading, scratch->folder, 1);
    for (int i = 0; i < 300; i++) /* would leave 6 MB of pages behind that nobody may reuse */
        assert_true(commit_samples(scratch->db, 1, i, 1, nullptr));
    assert_in_range(scratch_bytes(scratch), 0, 2 << 20);
}

static void children_inherit_none_of_its_files(void **state)
{
    const struct scratch *scratch = *state;
    const char *command[] = {"/bin/ls", "-l", "/proc/self/fd", nullptr};
    g_autofree char *listing = nullptr;
    assert_true(g_spawn_sync(nullptr, (char **)command, nullptr, G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                             nullptr, nullptr, &listing, nullptr, nullptr, nullptr));
    assert_contains(listing, "pipe:");
    assert_null(strstr(listing, scratch->folder));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(processes_create_and_fill_one_database_while_others_read),
        scratch_test(a_reader_follows_a_map_that_others_grew),
        scratch_test(a_killed_writer_loses_no_commit_and_keeps_no_lock),
        scratch_test(a_killed_reader_does_not_bloat_the_file),
        scratch_test(children_inherit_none_of_its_files),
        scratch_test(threads_share_a_handle_while_the_map_grows),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
