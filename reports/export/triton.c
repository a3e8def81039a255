/* The keywords of triton.Config, for the user's own tl.dot kernel. */
#include "reports/export/dot.h"
#include "reports/export/shortlist.h"

static bool expresses(struct instance instance)
{
    return instance.config->split_k == 1 && dot_expresses(instance);
}

static json_t *spell(struct instance instance)
{
    json_t *constants = dot_block_sizes(instance.config);
    dot_add_amd_options(constants, instance);
    return json_pack("{s:o,s:i,s:i}", "kwargs", constants, "num_warps", dot_warps(instance.config),
                     "num_stages", dot_stages(instance.config));
}

static bool write_configs(const struct export_request *request, GString *out,
                          struct tt_error *error)
{
    return shortlists_write(request, &export_triton, spell, out, error);
}

static const struct consumer triton = {"Triton", dot_takes, expresses};
const struct export_format export_triton = {.write = write_configs, .consumer = &triton};
