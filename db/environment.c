#include "db/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* LMDB fits its table of readers to the file: this is room for about a thousand. */
enum { LOCK_FILE_BYTES = 64 << 10 };

/*
 * lmdb.h warns that opening can fail while another process opens or closes, so those take turns.
 * Returns a descriptor for end_turn(). Where folders cannot be locked, there are no turns.
 */
static int take_turn(const char *folder)
{
    const int turn = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (turn >= 0 && flock(turn, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return turn;
}

static void end_turn(int turn)
{
    if (turn >= 0)
        close(turn);
}

/* LMDB would map a sparse lock file, and on a full disk die of SIGBUS when it touches it. */
static int allocate_lock_file(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "lock.mdb", nullptr);
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return errno;
    const bool is_short = lseek(file, 0, SEEK_END) < LOCK_FILE_BYTES;
    const int code = is_short ? posix_fallocate(file, 0, LOCK_FILE_BYTES) : 0;
    close(file);
    return code;
}

static int data_file(MDB_env *env)
{
    int file = -1;
    mdb_env_get_fd(env, &file);
    return file;
}

/* The length of the data file; 0 if that cannot be told. */
static size_t data_bytes(MDB_env *env)
{
    struct stat status;
    return fstat(data_file(env), &status) == 0 ? (size_t)status.st_size : 0;
}

/* Reading a mapped page beyond the end of the file would raise SIGBUS. */
static int check_length(MDB_env *env)
{
    MDB_envinfo info;
    MDB_stat tree;
    mdb_env_info(env, &info);
    mdb_env_stat(env, &tree);
    return info.me_last_pgno < data_bytes(env) / tree.ms_psize ? 0 : ENVIRONMENT_TRUNCATED;
}

static int open_files(MDB_env *env, const char *folder, enum store_access access)
{
    const bool writable = access == STORE_WRITE;
    /* NOMETASYNC halves the flushes. NOSYNC would let a power cut corrupt all earlier results. */
    unsigned flags = MDB_NOTLS | (writable ? MDB_NOMETASYNC : MDB_RDONLY);
    int code = access == STORE_READ_UNLOCKED ? ENOLCK : allocate_lock_file(folder);
    if (code && writable)
        return code;
    if (code)
        flags |= MDB_NOLOCK; /* a read-only copy, somebody else's database, or a full disk */

    code = mdb_env_open(env, folder, flags, 0666);
    if (code)
        return code;
    /* LMDB marks its other descriptors, but lets children inherit this one. */
    if (fcntl(data_file(env), F_SETFD, FD_CLOEXEC) != 0)
        return errno;
    code = check_length(env);
    return code ? code : mdb_reader_check(env, nullptr);
}

/* Aborts as LMDB would, but without a line of its own before the one from db_crash_cause(). */
static void on_failed_assertion([[maybe_unused]] MDB_env *env, [[maybe_unused]] const char *message)
{
    abort();
}

/*
 * LMDB would create the file and then write its header, and a kill in between would leave what
 * passes for a truncated database. If this fails, LMDB has its own try, and finds the reason.
 */
static void create_data_file(const char *path)
{
    g_autofree char *draft = g_strconcat(path, ".new", nullptr);
    MDB_env *env = nullptr;
    if (mdb_env_create(&env) != 0)
        return;
    unlink(draft);
    if (mdb_env_open(env, draft, MDB_NOSUBDIR | MDB_NOLOCK, 0666) == 0 &&
        mdb_env_sync(env, true) == 0)
        renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE);
    mdb_env_close(env);
    unlink(draft);
}

static int open_in_turn(const char *folder, enum store_access access, unsigned trees, MDB_env **env)
{
    g_autofree char *path = g_build_filename(folder, "data.mdb", nullptr);
    struct stat status = {};
    const bool is_new = stat(path, &status) != 0;
    if (is_new && errno != ENOENT)
        return errno;
    if (!is_new && status.st_size == 0)
        return ENVIRONMENT_TRUNCATED;
    if (is_new && access != STORE_WRITE)
        return ENVIRONMENT_ABSENT;
    if (is_new)
        create_data_file(path);

    int code = mdb_env_create(env);
    if (code)
        return code;
    mdb_env_set_maxdbs(*env, trees);
    mdb_env_set_assert(*env, on_failed_assertion);
    code = open_files(*env, folder, access);
    if (code)
        g_clear_pointer(env, mdb_env_close);
    if (code == ENOSPC && is_new)
        unlink(path); /* half a header would pass for a damaged database */
    return code;
}

int environment_open(const char *folder, enum store_access access, unsigned trees, MDB_env **env)
{
    if (access == STORE_WRITE && g_mkdir_with_parents(folder, 0777) != 0)
        return errno;
    const int turn = take_turn(folder);
    const int code = open_in_turn(folder, access, trees, env);
    end_turn(turn);
    return code;
}

void environment_close(MDB_env *env)
{
    const char *folder = nullptr;
    mdb_env_get_path(env, &folder);
    const int turn = take_turn(folder);
    mdb_env_close(env);
    end_turn(turn);
}

size_t environment_map_bytes(MDB_env *env)
{
    MDB_envinfo info;
    mdb_env_info(env, &info);
    return info.me_mapsize;
}

int environment_cover_map(MDB_env *env)
{
    struct stat status;
    if (fstat(data_file(env), &status) != 0)
        return errno;
    const off_t map_bytes = (off_t)environment_map_bytes(env);
    return status.st_size >= map_bytes || ftruncate(data_file(env), map_bytes) == 0 ? 0 : errno;
}

static bool fail_damaged(struct tt_error *error, const char *folder, const char *symptom)
{
    return tt_fail(error, TT_ENVIRONMENT,
                   "the database %s is damaged (%s); restore it from a copy, or name another "
                   "with --db",
                   folder, symptom);
}

bool environment_fail(struct tt_error *error, const char *folder, int code)
{
    switch (code) {
    case ENVIRONMENT_ABSENT:
        return tt_fail(error, TT_NEGATIVE,
                       "there is no database in %s; run 'tiletune tune' first, or name one with "
                       "--db",
                       folder);
    case ENVIRONMENT_TRUNCATED:
        return fail_damaged(error, folder, "data.mdb is truncated");
    case MDB_INVALID:
    case MDB_VERSION_MISMATCH:
        return fail_damaged(error, folder, "data.mdb has no valid header");
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
    case MDB_INCOMPATIBLE:
    case MDB_NOTFOUND:
    case MDB_CURSOR_FULL:
    case MDB_BAD_TXN:
        return fail_damaged(error, folder, "a record is missing or altered");
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
    case EIO: /* also LMDB's word for a write that stopped short */
        return tt_fail(error, TT_ENVIRONMENT,
                       "cannot write to the database %s: %s; if the disk is full, make room and "
                       "repeat the command",
                       folder, g_strerror(code));
    default:
        return tt_fail(error, TT_ENVIRONMENT,
                       "cannot use the database %s: %s; name a folder that you can write to with "
                       "--db or TILETUNE_DB",
                       folder, mdb_strerror(code));
    }
}
