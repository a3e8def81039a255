/* tiletune db: looks after the database. */
#include "reports/inventory.h"
#include "src/commands.h"
#include "src/selection.h"

#include <sys/stat.h>

/* ---- db info */

static const struct usage info_usage = {
    .doc = "Show the database's size, and what it holds for each device. Needs no GPU.\v"
           "Examples:\n"
           "  tiletune db info\n"
           "  tiletune db info --db results --json",
    .takes = TAKES_DB | TAKES_JSON,
};

static bool info(struct invocation *call, struct tt_error *error)
{
    struct db *db = db_open(call->db, DB_READ, error);
    const bool done = db && inventory_print(db, call->db, call->json, stdout, error);
    db_close(db);
    return done;
}

/* ---- db merge */

static const struct usage merge_usage = {
    .arguments = "DIR...",
    .doc = "Add the trials, winners and binaries of other databases to this one. The order does "
           "not matter, and merging again changes nothing.\v"
           "Examples:\n"
           "  tiletune db merge from-cluster\n"
           "  tiletune db merge --db all node1 node2 node3",
    .takes = TAKES_WORDS | TAKES_DB,
};

static bool is_same_folder(const char *a, const char *b)
{
    struct stat x, y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* A mistyped name should fail before anything is created or changed. */
static bool check_sources(char **folders, struct tt_error *error)
{
    for (; *folders; folders++) {
        if (g_file_test(*folders, G_FILE_TEST_IS_REGULAR))
            return tt_fail(error, TT_BAD_INPUT, "%s is a file; name the database's folder",
                           *folders);
        struct db *source = db_open(*folders, DB_READ, error);
        if (!source && error->status == TT_NEGATIVE)
            return tt_fail(error, TT_NEGATIVE, "there is no database to merge in %s", *folders);
        if (!source)
            return false;
        db_close(source);
    }
    return true;
}

static bool merge_one(struct db *db, const char *folder, struct tt_error *error)
{
    struct db *source = db_open(folder, DB_READ, error);
    size_t changed = 0;
    const bool done = source && db_merge(db, source, &changed, error);
    db_close(source);
    if (done)
        printf("%s: new results for %zu problem%s\n", folder, changed, changed == 1 ? "" : "s");
    return done;
}

static bool merge(struct invocation *call, struct tt_error *error)
{
    if (!*call->words)
        return tt_fail(error, TT_BAD_INPUT, "db merge needs the folders of other databases");
    struct db *db =
        check_sources(call->words, error) ? db_open(call->db, DB_WRITE, error) : nullptr;
    bool done = db != nullptr;
    for (char **folder = call->words; done && *folder; folder++)
        done = is_same_folder(*folder, call->db) || merge_one(db, *folder, error);
    done = done && db_publish(db, error);
    db_close(db);
    return done;
}

/* ---- db forget */

static const struct usage forget_usage = {
    .arguments = "PROBLEMS",
    .doc = "Delete the trials and winners of these problems, on one device and in one timing "
           "regime, so that 'tune' starts afresh.\v"
           "Examples:\n"
           "  tiletune db forget 16x4096x4096\n"
           "  tiletune db forget model.csv --device H100 --timing separated",
    .takes = NEEDS_PROBLEMS | TAKES_DB | TAKES_DEVICE | TAKES_TIMING,
};

/* Lists the named problems that have results. If none has, fails as a query for them would. */
static bool list_stored(const struct invocation *call, GArray *keys, struct tt_error *error)
{
    struct selection selection;
    bool done = selection_open(&selection, call, error);
    for (guint i = 0; done && i < selection.entries->len; i++) {
        const struct db_entry *entry = &g_array_index(selection.entries, struct db_entry, i);
        if (entry->trials > 0 || entry->has_winner)
            g_array_append_val(keys, entry->key);
    }
    if (done && keys->len == 0)
        done = selection_require_winners(&selection, error) ||
               tt_error_prefix(error, "nothing to forget");
    selection_clear(&selection);
    return done;
}

static bool forget(struct invocation *call, struct tt_error *error)
{
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(struct db_key));
    struct db *db = list_stored(call, keys, error) ? db_open(call->db, DB_WRITE, error) : nullptr;
    const bool done = db && db_forget(db, keys, error) && db_publish(db, error);
    db_close(db);
    if (done) {
        g_autofree char *label = gpu_label(&g_array_index(keys, struct db_key, 0).gpu);
        printf("Forgot %u of %zu problems on %s\n", keys->len, workload_count(call->workload),
               label);
    }
    return done;
}

/* ---- Choosing */

static const struct usage usage = {
    .arguments = "info\nmerge DIR...\nforget PROBLEMS",
    .doc = "Describe the database, merge others into it, or delete problems' results. Each action "
           "has its own --help.\v"
           "Examples:\n"
           "  tiletune db info\n"
           "  tiletune db merge from-cluster\n"
           "  tiletune db forget 16x4096x4096",
    .takes = TAKES_WORDS,
};

static const struct {
    const char *name;
    const struct usage *usage;
    bool (*run)(struct invocation *call, struct tt_error *error);
} actions[] = {
    {"db info", &info_usage, info},
    {"db merge", &merge_usage, merge},
    {"db forget", &forget_usage, forget},
};

bool cmd_db(struct invocation *call, struct tt_error *error)
{
    g_autofree char *name = g_strconcat("db ", call->argv[1], nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (strcmp(name, actions[i].name) != 0)
            continue;
        call->argc--;
        *++call->argv = (char *)actions[i].name; /* help and messages name both words */
        return invocation_parse(call, actions[i].usage, nullptr, error) &&
               actions[i].run(call, error);
    }
    return invocation_parse(call, &usage, nullptr, error) &&
           tt_fail(error, TT_BAD_INPUT,
                   "db must be followed by info, merge or forget; see 'tiletune db --help'");
}
