#include "tests/unit/support_db.h"

#include <stdio.h>
#include <sys/stat.h>

int scratch_setup(void **state)
{
    struct scratch *scratch = *state = g_new0(struct scratch, 1);
    scratch->folder = g_dir_make_tmp("tiletune-XXXXXX", NULL);
    scratch->data_file = g_build_filename(scratch->folder, "data.mdb", NULL);
    scratch_reopen(scratch, DB_WRITE);
    return 0;
}

int scratch_teardown(void **state)
{
    struct scratch *scratch = *state;
    g_autofree char *lock_file = g_build_filename(scratch->folder, "lock.mdb", NULL);
    scratch_close(scratch);
    remove(lock_file);
    remove(scratch->data_file);
    const int result = remove(scratch->folder);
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
    g_autoptr(GArray) trials = db_trials(db, &key, NULL);
    return trials ? (int)trials->len : -1;
}
