#include "db/trees.h"

GByteArray *key_of_device(const struct gpu *gpu)
{
    const struct gpu identity = gpu_identity(gpu);
    return record_new(RECORD_IDENTITY, &identity);
}

GByteArray *key_of_problem(const struct db_key *key)
{
    return record_append(key_of_device(&key->gpu), RECORD_PROBLEM, key);
}

GByteArray *key_of_run(uint64_t id)
{
    return record_new(RECORD_RUN_ID, &id);
}

GByteArray *key_of_binary(struct digest digest)
{
    return digest_append(g_byte_array_new(), digest);
}

GByteArray *key_of_trials(struct span problem)
{
    return digest_append(g_byte_array_new(), digest_of(problem));
}

bool tree_get(struct txn *txn, enum tree tree, struct span key, enum record record, void *object)
{
    struct span value;
    return txn_get(txn, tree, key, &value) && record_take(&value, record, object);
}

void tree_put(struct txn *txn, enum tree tree, struct span key, enum record record,
              const void *object)
{
    g_autoptr(GByteArray) value = record_new(record, object);
    txn_put(txn, tree, key, span_of(value));
}

bool tree_get_run(struct txn *txn, uint64_t id, struct stored_run *stored)
{
    g_autoptr(GByteArray) key = key_of_run(id);
    stored->run.id = id;
    return tree_get(txn, TREE_RUNS, span_of(key), RECORD_RUN, stored);
}

struct stored_run tree_named_run(struct txn *txn, uint64_t id)
{
    struct stored_run stored = {};
    if (!tree_get_run(txn, id, &stored))
        txn_report_damage(txn);
    return stored;
}

int tree_compare_runs(struct txn *txn, uint64_t a, uint64_t b)
{
    if (a == b)
        return 0;
    const struct stored_run x = tree_named_run(txn, a), y = tree_named_run(txn, b);
    return stored_run_compare(&x, &y);
}

void tree_update_device(struct txn *txn, struct span identity, struct span device)
{
    struct db_device stored = {}, offered = {};
    record_take(&(struct span){device.data, device.size}, RECORD_DEVICE, &offered);
    if (!tree_get(txn, TREE_DEVICES, identity, RECORD_DEVICE, &stored) ||
        tree_compare_runs(txn, stored.latest.id, offered.latest.id) <= 0)
        txn_put(txn, TREE_DEVICES, identity, device);
}

int tree_config_count(struct txn *txn, struct span problem)
{
    struct totals totals = {};
    tree_get(txn, TREE_PROBLEMS, problem, RECORD_TOTALS, &totals);
    return totals.configs;
}

void tree_set_totals(struct txn *txn, struct span problem, int configs)
{
    const struct totals totals = {configs, txn_get(txn, TREE_WINNERS, problem, &(struct span){})};
    tree_put(txn, TREE_PROBLEMS, problem, RECORD_TOTALS, &totals);
}

void tree_note_change(struct txn *txn, struct span problem)
{
    const uint64_t now = txn_number(txn);
    tree_put(txn, TREE_CHANGES, problem, RECORD_CHANGE, &now);
}
