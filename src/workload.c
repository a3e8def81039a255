#include "src/workload.h"

struct workload {
    GPtrArray *items;
    GHashTable *by_problem; /* from an item's problem to the item */
};

static void item_free(gpointer data)
{
    struct workload_item *item = data;
    g_free(item->group);
    g_free(item);
}

struct workload *workload_new(void)
{
    struct workload *workload = g_new(struct workload, 1);
    workload->items = g_ptr_array_new_with_free_func(item_free);
    workload->by_problem = g_hash_table_new(problem_hash, problem_equal);
    return workload;
}

void workload_free(struct workload *workload)
{
    g_hash_table_unref(workload->by_problem);
    g_ptr_array_unref(workload->items);
    g_free(workload);
}

bool workload_add(struct workload *workload, const struct tt_problem *problem, const char *group,
                  int64_t weight, struct tt_error *error)
{
    struct workload_item *item = g_hash_table_lookup(workload->by_problem, problem);
    if (!item) {
        if (workload->items->len == WORKLOAD_MAX_PROBLEMS) {
            return tt_fail(error, TT_BAD_INPUT,
                           "there are more than %d distinct problems; split the workload",
                           WORKLOAD_MAX_PROBLEMS);
        }
        item = g_new0(struct workload_item, 1);
        item->problem = *problem;
        g_ptr_array_add(workload->items, item);
        g_hash_table_insert(workload->by_problem, &item->problem, item);
    }
    if (!item->group && group && *group)
        item->group = g_strdup(group);
    item->weight = weight_sum(item->weight, weight);
    return true;
}

void workload_allow_any_fp8(struct workload *workload, const struct tt_problem *problem)
{
    ((struct workload_item *)g_hash_table_lookup(workload->by_problem, problem))->any_fp8 = true;
}

void workload_settle_fp8(struct workload *workload, const struct target *target)
{
    if (!tt_dtype_is_fnuz(target_fp8(target)))
        return;
    g_autoptr(GPtrArray) all = workload->items;
    workload->items = g_ptr_array_new_with_free_func(item_free);
    g_hash_table_remove_all(workload->by_problem);
    for (guint i = 0; i < all->len; i++) {
        struct workload_item *item = all->pdata[i];
        if (item->any_fp8)
            problem_make_fnuz(&item->problem);
        workload_add(workload, &item->problem, item->group, item->weight, NULL);
    }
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

void workload_retain(struct workload *workload, GHashTable *problems)
{
    g_autoptr(GPtrArray) all = workload->items;
    workload->items = g_ptr_array_new_with_free_func(item_free);
    g_ptr_array_set_free_func(all, NULL);
    for (guint i = 0; i < all->len; i++) {
        struct workload_item *item = all->pdata[i];
        if (g_hash_table_contains(problems, &item->problem)) {
            g_ptr_array_add(workload->items, item);
        } else {
            g_hash_table_remove(workload->by_problem, &item->problem);
            item_free(item);
        }
    }
}
