#include "tests/unit/support_db.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

int scratch_setup(void **state)
{
    struct scratch *scratch = *state = g_new0(struct scratch, 1);
    scratch->folder = g_dir_make_tmp("tiletune-XXXXXX", nullptr);
    scratch->data_file = g_build_filename(scratch->folder, "data.mdb", nullptr);
    scratch->siblings = g_ptr_array_new_with_free_func((GDestroyNotify)db_close);
    scratch_reopen(scratch, DB_WRITE);
    return 0;
}

static int remove_entry(const char *path, const struct stat *, [[maybe_unused]] int type,
                        struct FTW *)
{
    return remove(path);
}

int scratch_teardown(void **state)
{
    struct scratch *scratch = *state;
    scratch_close(scratch);
    g_ptr_array_unref(scratch->siblings);
    const int result = nftw(scratch->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_free(scratch->data_file);
    g_free(scratch->folder);
    g_free(scratch);
    return result;
}

void scratch_close(struct scratch *scratch)
{
    g_clear_pointer(&scratch->db, db_close);
}

void scratch_reopen(struct scratch *scratch, enum db_access access)
{
    scratch_close(scratch);
    scratch->db = db_open(scratch->folder, access, &scratch->error);
    if (!scratch->db)
        fail_msg("%s", scratch->error.message);
}

struct db *scratch_sibling(struct scratch *scratch)
{
    g_autofree char *folder = g_strdup_printf("%s/%u", scratch->folder, scratch->siblings->len);
    struct db *db = db_open(folder, DB_WRITE, nullptr);
    assert_non_null(db);
    g_ptr_array_add(scratch->siblings, db);
    return db;
}

int64_t scratch_bytes(const struct scratch *scratch)
{
    struct stat status;
    assert_int_equal(stat(scratch->data_file, &status), 0);
    return status.st_blocks * 512;
}

const struct run sample_run = {
    .id = UINT64_C(0xfedcba9876543210),
    .date = 1700000000,
    .gpu_name = "NVIDIA H100 80GB HBM3",
    .gpu_uuid = "GPU-0123",
    .power_limit_w = 700,
    .generator = "0123456789ab",
    .llvm = "22.1.0",
    .driver = "580.1",
};

struct db_key sample_key(int m)
{
    return (struct db_key){
        .gpu = {"sm_90", false, 132, 50 << 20, INT64_C(81008) << 20, 1.98e9, 3.35e12, {0, 132, 66}},
        .problem = tt_problem_dense(m, 4096, 4096, TT_BF16, "nt"),
    };
}

struct trial sample_trial(int number)
{
    return (struct trial){
        .config = {.instr_shape = {64, 256, 16},
                   .warps_per_cta = {8, 1},
                   .tiles_per_warp = {1, 1},
                   .block = {1 + number / 256, 1 + number % 256, 64},
                   .swizzle = 128,
                   .stages = 4,
                   .cluster = {2, 1},
                   .split_k = 1},
        .run = sample_run.id,
        .time = {10.1 + number, 0.01},
    };
}

bool commit_samples(struct db *db, int m, int first, int count, struct tt_error *error)
{
    g_autofree struct trial *trials = g_new(struct trial, count);
    for (int i = 0; i < count; i++)
        trials[i] = sample_trial(first + i);
    const struct db_key key = sample_key(m);
    const struct db_update update = {.run = &sample_run, .trials = trials, .trial_count = count};
    return db_commit(db, &key, &update, error);
}

int count_trials(struct db *db, int m)
{
    const struct db_key key = sample_key(m);
    g_autoptr(GArray) trials = db_trials(db, &key, nullptr);
    return trials ? (int)trials->len : -1;
}

void commit_final(struct db *db, int m, int run_number, int number)
{
    const struct db_key key = sample_key(m);
    const struct run run = {run_number, .date = run_number / 3, .power_limit_w = run_number % 2};
    struct trial trial = sample_trial(number);
    trial.run = run.id;
    const struct winner winner = {trial.config, run.id, EFFORT_DEFAULT, .time = trial.time};
    g_autoptr(GBytes) binary = g_bytes_new(&number, sizeof number);
    assert_true(
        db_commit(db, &key, &(struct db_update){&run, &trial, 1, &winner, binary, false}, nullptr));
}

int winning_number(struct db *db, int m)
{
    const struct db_key key = sample_key(m);
    struct winner winner;
    if (!db_winner(db, &key, &winner, nullptr))
        return -1;
    return (winner.config.block[0] - 1) * 256 + winner.config.block[1] - 1;
}

void forget_sample(struct db *db, int m)
{
    const struct db_key key = sample_key(m);
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof key);
    assert_true(db_forget(db, g_array_append_val(keys, key), nullptr));
}

static void describe_entry(GString *text, struct db *db, const struct db_entry *entry)
{
    g_autoptr(GBytes) binary = db_winner_binary(db, &entry->key, nullptr);
    g_string_append_printf(text, "\nm=%d: %d configs; winner %x of run %d, binary %x;",
                           (int)entry->key.problem.m, entry->trials,
                           config_hash(&entry->winner.config), (int)entry->winner.run,
                           binary ? g_bytes_hash(binary) : 0);
    g_autoptr(GArray) trials = db_trials(db, &entry->key, nullptr);
    for (guint i = 0; i < trials->len; i++) {
        const struct trial *trial = &g_array_index(trials, struct trial, i);
        g_string_append_printf(text, " %d:%x:%g", (int)trial->run, config_hash(&trial->config),
                               trial->time.us);
    }
}

static char *describe(struct db *db)
{
    g_autoptr(GArray) devices = db_devices(db, nullptr);
    assert_int_equal(devices->len, 1);
    const struct db_device *device = &g_array_index(devices, struct db_device, 0);
    g_autoptr(GArray) entries = db_entries(db, &device->gpu, nullptr);
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "latest run %d", (int)device->latest.id);
    for (guint i = 0; i < entries->len; i++)
        describe_entry(text, db, &g_array_index(entries, struct db_entry, i));
    return g_string_free(text, FALSE);
}

void assert_same_results(struct db *a, struct db *b)
{
    g_autofree char *first = describe(a), *second = describe(b);
    assert_string_equal(first, second);
}

void assert_child_succeeds(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}
