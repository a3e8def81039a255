/* A database on a network file system, among hosts that share nothing else. */
#include "db/snapshot.h"
#include "tests/unit/support_db.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Stands in for libc's: every folder called "nfs-home" is on NFS. */
int statfs(const char *file, struct statfs *buf)
{
    *buf =
        (struct statfs){.f_type = strstr(file, "/nfs-home") ? NFS_SUPER_MAGIC : EXT4_SUPER_MAGIC};
    return access(file, F_OK);
}

static char *make_folder(const struct scratch *scratch, const char *name)
{
    char *path = g_build_filename(scratch->folder, name, nullptr);
    assert_int_equal(g_mkdir_with_parents(path, 0700), 0);
    return path;
}

/* A host is a TMPDIR. */
static struct db *open_on(struct scratch *scratch, int host, enum db_access access)
{
    g_autofree char *name = g_strdup_printf("host%d", host);
    g_autofree char *local = make_folder(scratch, name);
    g_autofree char *home = make_folder(scratch, "nfs-home");
    g_autofree char *folder = g_build_filename(home, "not", "yet", nullptr);
    g_setenv("TMPDIR", local, TRUE);
    struct db *db = db_open(folder, access, &scratch->error);
    if (!db)
        fail_msg("%s", scratch->error.message);
    return db;
}

static int count_trials_on(struct scratch *scratch, int host, int m)
{
    struct db *db = open_on(scratch, host, DB_READ);
    const int count = count_trials(db, m);
    db_close(db);
    return count;
}

static struct db_footprint footprint_of(struct db *db)
{
    struct db_footprint footprint;
    assert_true(db_footprint(db, &footprint, nullptr));
    return footprint;
}

/* In the child, a failed assertion must not go on to the teardown and the other tests. */
static pid_t fork_child(void)
{
    const pid_t child = fork();
    if (child == 0)
        g_setenv("CMOCKA_TEST_ABORT", "1", TRUE);
    return child;
}

static void the_file_systems_type_decides(void **state)
{
    struct scratch *scratch = *state;
    struct db *db = open_on(scratch, 1, DB_WRITE);
    assert_true(footprint_of(db).is_shared);
    assert_false(footprint_of(scratch->db).is_shared);
    db_close(db);
}

static void others_see_what_was_published(void **state)
{
    struct db *db = open_on(*state, 1, DB_WRITE);
    commit_final(db, 1, 1, 5);
    assert_int_equal(count_trials_on(*state, 2, 1), 0);
    assert_true(db_publish(db, nullptr) && db_publish(db, nullptr));
    assert_int_equal(footprint_of(db).snapshots, 1);
    assert_int_equal(count_trials_on(*state, 2, 1), 1);

    commit_final(db, 1, 1, 6);
    db_close(db);
    struct db *other = open_on(*state, 2, DB_READ);
    assert_int_equal(winning_number(other, 1), 6);
    db_close(other);
}

/* Commits one trial, and dies without closing. */
static void die_on(struct scratch *scratch, int host, const char *interval)
{
    const pid_t child = fork_child();
    if (child == 0) {
        g_setenv("TILETUNE_DB_PUBLISH", interval, TRUE);
        _exit(!commit_samples(open_on(scratch, host, DB_WRITE), 1, 0, 1, nullptr));
    }
    assert_child_succeeds(child);
}

static void a_commit_publishes_once_the_interval_is_over(void **state)
{
    die_on(*state, 1, "0");
    assert_int_equal(count_trials_on(*state, 2, 1), 1);
}

static void the_next_writer_on_a_host_publishes_what_a_killed_one_left(void **state)
{
    die_on(*state, 1, "3600");
    assert_int_equal(count_trials_on(*state, 2, 1), 0);
    db_close(open_on(*state, 1, DB_WRITE));
    assert_int_equal(count_trials_on(*state, 2, 1), 1);
}

static void forgetting_and_restoring_reach_every_host(void **state)
{
    struct scratch *scratch = *state;
    struct db *db = open_on(scratch, 1, DB_WRITE);
    commit_final(db, 1, 1, 0);
    assert_true(db_merge(scratch->db, db, &(size_t){}, nullptr) && db_publish(db, nullptr));
    assert_int_equal(count_trials_on(scratch, 2, 1), 1);

    forget_sample(db, 1);
    assert_true(db_publish(db, nullptr));
    assert_int_equal(count_trials_on(scratch, 2, 1) + count_trials_on(scratch, 3, 1), 0);

    assert_true(db_merge(db, scratch->db, &(size_t){}, nullptr));
    db_close(db);
    assert_int_equal(count_trials_on(scratch, 2, 1) + count_trials_on(scratch, 4, 1), 2);
}

static void lose_snapshots(const struct scratch *scratch)
{
    g_autofree char *folder = make_folder(scratch, "nfs-home/not/yet/snapshots");
    g_autoptr(GArray) snapshots = snapshots_list(folder, nullptr);
    for (guint i = 0; i < snapshots->len; i++)
        snapshot_delete(folder, &g_array_index(snapshots, struct snapshot, i));
}

static void a_lost_snapshot_is_published_again(void **state)
{
    struct db *db = open_on(*state, 1, DB_WRITE);
    commit_final(db, 1, 1, 5);
    db_close(db);
    for (int host = 1; host <= 2; host++) { /* one that wrote it, then one that read it */
        lose_snapshots(*state);
        assert_int_equal(count_trials_on(*state, host, 1), 1);
        assert_int_equal(count_trials_on(*state, host + 1, 1), 0);
        db_close(open_on(*state, host, DB_WRITE));
        assert_int_equal(count_trials_on(*state, host + 1, 1), 1);
    }
}

static void a_folded_snapshot_is_not_published_again(void **state)
{
    struct db *db = open_on(*state, 1, DB_WRITE);
    commit_final(db, 1, 1, 5);
    db_close(db);
    db = open_on(*state, 2, DB_WRITE);
    for (int m = 2; m <= 40; m++) {
        commit_final(db, m, 2, 5);
        assert_true(db_publish(db, nullptr));
    }
    const int snapshots = footprint_of(db).snapshots;
    assert_in_range(snapshots, 1, 20);
    db_close(db);
    db = open_on(*state, 1, DB_WRITE);
    assert_int_equal(footprint_of(db).snapshots, snapshots);
    db_close(db);
}

static void a_data_file_that_is_copied_in_is_published(void **state)
{
    struct scratch *scratch = *state;
    commit_final(scratch->db, 1, 1, 5);
    scratch_close(scratch);
    db_close(open_on(scratch, 1, DB_WRITE));
    g_autofree char *copy = g_build_filename(scratch->folder, "nfs-home/not/yet/data.mdb", nullptr);
    assert_int_equal(rename(scratch->data_file, copy), 0);
    assert_int_equal(count_trials_on(scratch, 1, 1), 1);
    for (int host = 1; host <= 2; host++) {
        struct db *db = open_on(scratch, host, DB_WRITE);
        assert_int_equal(footprint_of(db).snapshots, 1);
        db_close(db);
    }
    assert_int_equal(unlink(copy), 0);
    assert_int_equal(count_trials_on(scratch, 3, 1), 1);
}

enum { HOSTS = 8, ROUNDS = 25 };

/* Publishes often, and looks from new hosts at whether anything it published has gone. */
static bool publish_and_look(struct scratch *scratch, int host)
{
    struct db *db = open_on(scratch, host, DB_WRITE);
    for (int round = 1; round <= ROUNDS; round++) {
        commit_final(db, host, host, round);
        if (!db_publish(db, nullptr) ||
            (round % 8 == 0 && count_trials_on(scratch, 100 * host + round, host) != round))
            return false;
    }
    return true;
}

static void hosts_fold_snapshots_at_once_and_lose_nothing(void **state)
{
    pid_t children[HOSTS];
    for (int i = 0; i < HOSTS; i++) {
        children[i] = fork_child();
        if (children[i] == 0)
            _exit(!publish_and_look(*state, i + 1));
    }
    for (int i = 0; i < HOSTS; i++)
        assert_child_succeeds(children[i]);

    struct db *db = open_on(*state, 0, DB_WRITE);
    assert_in_range(footprint_of(db).snapshots, 1, 32);
    for (int m = 1; m <= HOSTS; m++) {
        assert_int_equal(count_trials(db, m), ROUNDS);
        assert_int_equal(winning_number(db, m), ROUNDS);
    }
    db_close(db);
}

int main(void)
{
    g_get_tmp_dir(); /* remembers the real one, for the scratch folders */
    const struct CMUnitTest tests[] = {
        scratch_test(the_file_systems_type_decides),
        scratch_test(others_see_what_was_published),
        scratch_test(a_commit_publishes_once_the_interval_is_over),
        scratch_test(the_next_writer_on_a_host_publishes_what_a_killed_one_left),
        scratch_test(forgetting_and_restoring_reach_every_host),
        scratch_test(a_lost_snapshot_is_published_again),
        scratch_test(a_folded_snapshot_is_not_published_again),
        scratch_test(a_data_file_that_is_copied_in_is_published),
        scratch_test(hosts_fold_snapshots_at_once_and_lose_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
