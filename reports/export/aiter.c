/*
 * The tables of AITER's gemm_a16w16, as aiter/ops/triton/utils/gemm_config_utils.py reads them: a
 * file for each N and K, which holds one config for each range of M.
 */
#include "kernels/layout/distribution.h"
#include "kernels/runtime/integers.h"
#include "reports/export/dot.h"
#include "reports/export/listing.h"
#include "reports/export/shortlist.h"

#include <inttypes.h>

static bool takes(const struct target *target, const struct tt_problem *problem,
                  struct tt_error *error)
{
    const enum tt_dtype type = problem->dtype[TT_A];
    if (!target_is(target, ISA_GFX942 | ISA_GFX950 | ISA_GFX1250))
        return tt_fail(error, TT_NEGATIVE, "AITER has tables only for gfx942, gfx950 and gfx1250");
    if ((type != TT_F16 && type != TT_BF16) || problem->dtype[TT_B] != type ||
        problem->transposed[TT_A] || !problem->transposed[TT_B] || problem->batch > 1 ||
        (problem->epilogue & ~(TT_BIAS | TT_ACTIVATIONS)))
        return tt_fail(error, TT_NEGATIVE,
                       "AITER's gemm_a16w16 takes f16 or bf16 in layout nt, with no batch and at "
                       "most a bias and an activation");
    return true;
}

/* There it runs a Gluon kernel, with fields of its own. */
static bool runs_gluon(const struct target *target)
{
    return target_is(target, ISA_GFX1250);
}

/* The kernel pads each row of a stage, and cuts the stages down to the K tiles. */
static bool suits_gluon_kernel(struct instance instance)
{
    enum { INSTRUCTION_K = 32, PADDING = 8 };
    const struct config *config = instance.config;
    const int depth = config->block[AXIS_K];
    const int padded_bytes = dot_stage_bytes(instance) / depth * (depth + PADDING);
    return config->split_k == 1 && depth >= INSTRUCTION_K &&
           config->stages <= tt_ceil_div(instance.problem->k, depth) &&
           config->stages * padded_bytes <= instance.target->shared_bytes;
}

/* Its loader deals out whole K tiles, and changes a config that does not come out right. */
static bool keeps_split(const struct config *config, int64_t k)
{
    const int64_t part = tt_ceil_div(k, config->split_k), depth = config->block[AXIS_K];
    return depth <= part && tt_ceil_div(k, tt_round_up(part, depth)) == config->split_k;
}

static bool expresses(struct instance instance)
{
    return dot_expresses(instance) &&
           (runs_gluon(instance.target) ? suits_gluon_kernel(instance)
                                        : keeps_split(instance.config, instance.problem->k));
}

static json_t *spell(struct instance instance)
{
    const struct config *config = instance.config;
    if (runs_gluon(instance.target))
        return json_pack("{s:i,s:i,s:i,s:i,s:i,s:s}", "BLOCK_M", config->block[AXIS_M], "BLOCK_N",
                         config->block[AXIS_N], "BLOCK_K", config->block[AXIS_K], "NUM_BUFFERS",
                         config->stages, "num_warps", dot_warps(config), "kernel_type",
                         "bandwidth_bound");
    json_t *entry = dot_block_sizes(config);
    json_object_update_new(entry, json_pack("{s:i,s:i,s:n,s:i}", "num_warps", dot_warps(config),
                                            "num_stages", dot_stages(config), "cache_modifier",
                                            "NUM_KSPLIT", config->split_k));
    dot_add_amd_options(entry, instance);
    return entry;
}

/* The loader looks only for these bounds: 1, 4, 8, 16 and so on. The caller frees it. */
static char *range_of(int64_t m)
{
    enum { LAST_BOUND = 8192 };
    if (m > LAST_BOUND)
        return g_strdup_printf("M_GEQ_%d", LAST_BOUND);
    return g_strdup_printf("M_LEQ_%d", m == 1 ? 1 : MAX(power_of_two_above((int)m), 4));
}

static char *key_of(const struct tt_problem *problem)
{
    g_autofree char *range = range_of(problem->m);
    return g_strdup_printf("%" PRId64 " %" PRId64 " %s", problem->n, problem->k, range);
}

static int compare_m(gconstpointer first, gconstpointer second)
{
    const int64_t a = ((const struct shortlist *)first)->key->problem.m;
    const int64_t b = ((const struct shortlist *)second)->key->problem.m;
    return (a > b) - (a < b);
}

/* A file hides all of AITER's default, so its largest M so far also serves "any" other. */
static void add_range(json_t *files, const char *prefix, struct instance instance)
{
    const struct tt_problem *problem = instance.problem;
    g_autofree char *name = g_strdup_printf("%sGEMM-A16W16-N=%" PRId64 "-K=%" PRId64 ".json",
                                            prefix, problem->n, problem->k);
    g_autofree char *range = range_of(problem->m);
    if (!json_object_get(files, name))
        json_object_set_new(files, name, json_object());
    json_t *file = json_object_get(files, name);
    json_object_del(file, "any");
    json_object_set_new(file, range, spell(instance));
    json_object_set_new(file, "any", spell(instance));
}

static bool write_files(const struct export_request *request, GString *out, struct tt_error *error)
{
    g_autoptr(GArray) lists = shortlists_choose(request, key_of, error);
    if (!lists)
        return false;
    g_array_sort(lists, compare_m);
    /* The nested files go into a folder that already names the target. */
    g_autofree char *prefix = request->format == &export_aiter_nested
                                  ? g_strdup("")
                                  : g_strconcat(request->device->gpu.target, "-", nullptr);
    json_auto_t *files = json_object();
    for (guint i = 0; i < lists->len; i++)
        add_range(files, prefix, shortlist_instance(&g_array_index(lists, struct shortlist, i), 0));
    struct listing listing = listing_begin_object(out);
    const char *name = nullptr;
    json_t *file = nullptr;
    json_object_foreach (files, name, file)
        listing_set(&listing, name, json_incref(file));
    listing_end(&listing);
    return true;
}

static const struct consumer aiter = {"AITER", takes, expresses};
const struct export_format export_aiter = {write_files, &aiter, .is_folder = true};
const struct export_format export_aiter_nested = {write_files, &aiter, .is_folder = true};
