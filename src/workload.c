#include "src/workload.h"

struct workload {
    GPtrArray *items;
    GHashTable *by_problem; /* from an item's problem to the item */
    GStringChunk *groups;
};

struct workload *workload_new(void)
{
    struct workload *workload = g_new(struct workload, 1);
    workload->items = g_ptr_array_new_with_free_func(g_free);
    workload->by_problem = g_hash_table_new(problem_hash, problem_equal);
    workload->groups = g_string_chunk_new(1024);
    return workload;
}

void workload_free(struct workload *workload)
{
    g_hash_table_unref(workload->by_problem);
    g_ptr_array_unref(workload->items);
    g_string_chunk_free(workload->groups);
    g_free(workload);
}

bool workload_add(struct workload *workload, const struct workload_item *item,
                  struct tt_error *error)
{
    struct workload_item *own = g_hash_table_lookup(workload->by_problem, &item->problem);
    if (!own) {
        if (workload->items->len == WORKLOAD_MAX_PROBLEMS) {
            return tt_fail(error, TT_BAD_INPUT,
                           "there are more than %d distinct problems; split the workload",
                           WORKLOAD_MAX_PROBLEMS);
        }
        own = g_new0(struct workload_item, 1);
        own->problem = item->problem;
        g_ptr_array_add(workload->items, own);
        g_hash_table_insert(workload->by_problem, &own->problem, own);
    }
    if (!own->group && item->group && *item->group)
        own->group = g_string_chunk_insert_const(workload->groups, item->group);
    own->weight = weight_sum(own->weight, item->weight);
    own->any_fp8 |= item->any_fp8;
    return true;
}

size_t workload_count(const struct workload *workload)
{
    return workload->items->len;
}

const struct workload_item *workload_item(const struct workload *workload, size_t index)
{
    g_assert(index < workload->items->len);
    return workload->items->pdata[index];
}

/* Empties the workload, and returns the items that it had. */
static GPtrArray *take_items(struct workload *workload)
{
    GPtrArray *items = workload->items;
    workload->items = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_remove_all(workload->by_problem);
    return items;
}

void workload_settle_fp8(struct workload *workload, const struct target *target)
{
    if (!tt_dtype_is_fnuz(target_fp8(target)))
        return;
    g_autoptr(GPtrArray) items = take_items(workload);
    for (guint i = 0; i < items->len; i++) {
        struct workload_item *item = items->pdata[i];
        if (item->any_fp8)
            problem_make_fnuz(&item->problem);
        workload_add(workload, item, nullptr);
    }
}

void workload_retain(struct workload *workload, const bool *keep)
{
    g_autoptr(GPtrArray) items = take_items(workload);
    for (guint i = 0; i < items->len; i++) {
        if (keep[i])
            workload_add(workload, items->pdata[i], nullptr);
    }
}
