#include "search/fleet.h"

#include "search/halt.h"
#include "search/parallel.h"

struct opening {
    struct lab_options options;
    struct lab *lab;
    struct tt_error error;
};

/* Null if no lab has such a GPU. */
static GPtrArray *find_kind(const struct fleet *fleet, const struct gpu *gpu)
{
    g_autofree char *wanted = gpu_label(gpu);
    for (guint i = 0; i < fleet->kinds->len; i++) {
        GPtrArray *kind = fleet->kinds->pdata[i];
        g_autofree char *label = gpu_label(&lab_device(kind->pdata[0])->gpu);
        if (g_str_equal(label, wanted))
            return kind;
    }
    return nullptr;
}

static bool enlist(struct fleet *fleet, struct lab *lab)
{
    if (!lab)
        return false;
    GPtrArray *kind = find_kind(fleet, &lab_device(lab)->gpu);
    if (!kind) {
        kind = g_ptr_array_new();
        g_ptr_array_add(fleet->kinds, kind);
    }
    g_ptr_array_add(kind, lab);
    g_ptr_array_add(fleet->labs, lab);
    return true;
}

static void open_one(size_t number, void *openings)
{
    struct opening *opening = &((struct opening *)openings)[number];
    opening->lab = lab_open(&opening->options, &opening->error);
}

static bool open_all(struct fleet *fleet, struct lab_options options, struct tt_error *error)
{
    g_autoptr(GArray) list = remote_list_devices(error);
    if (!list)
        return false;
    const struct device_info *infos = (const struct device_info *)list->data;
    g_autofree struct opening *openings = g_new0(struct opening, list->len);
    options.gpu.impatient =
        true; /* two runs that each waited for the other's GPUs would never end */
    for (guint i = 0; i < list->len; i++) {
        openings[i].options = options;
        openings[i].options.gpu.device = infos[i].id;
    }
    parallel_for(list->len, open_one, openings);
    for (guint i = 0; i < list->len; i++)
        enlist(fleet, openings[i].lab);
    if (!halt_check(error))
        return false;
    for (guint i = 0; i < list->len; i++) {
        if (openings[i].lab)
            continue;
        g_printerr("Leaving out %s\n", openings[i].error.message);
        /* A GPU that can never be tuned, such as a processor's own, is no gap. */
        if (!find_kind(fleet, &infos[i].gpu) && target_find(infos[i].gpu.target, nullptr))
            tt_fail(&fleet->gap, TT_ENVIRONMENT, "nothing was tuned for the %s: %s", infos[i].name,
                    openings[i].error.message);
    }
    return fleet->labs->len || tt_fail(error, TT_ENVIRONMENT, "none of the GPUs can be used");
}

bool fleet_open(struct fleet *fleet, struct lab_options options, struct tt_error *error)
{
    *fleet = (struct fleet){
        .builder = builder_new(options.jobs),
        .labs = g_ptr_array_new(),
        .kinds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
    };
    options.builder = fleet->builder;
    return g_strcmp0(options.gpu.device, "all") == 0 ? open_all(fleet, options, error)
                                                     : enlist(fleet, lab_open(&options, error));
}

static void close_one(size_t number, void *labs)
{
    lab_close(((GPtrArray *)labs)->pdata[number]);
}

/*
 * A driver takes a while to tear a context down, and the budget has no time for one after another.
 */
void fleet_close(struct fleet *fleet)
{
    parallel_for(fleet->labs->len, close_one, fleet->labs);
    builder_free(fleet->builder);
    g_ptr_array_unref(fleet->kinds);
    g_ptr_array_unref(fleet->labs);
}

double fleet_seconds(const struct fleet *fleet, enum device_job job)
{
    double seconds = 0;
    for (guint i = 0; i < fleet->labs->len; i++)
        seconds += lab_seconds(fleet->labs->pdata[i], job);
    return seconds;
}
