/* The keywords of triton.Config, for the user's own tl.dot kernel. */
#include "reports/export/dot.h"
#include "reports/export/shortlist.h"

static json_t *spell(struct instance instance)
{
    json_t *constants = dot_block_sizes(instance.config);
    dot_add_amd_options(constants, instance);
    return json_pack("{s:o,s:i,s:i}", "kwargs", constants, "num_warps", dot_warps(instance.config),
                     "num_stages", dot_stages(instance.config));
}

static const struct consumer triton = {"Triton", dot_takes, dot_expresses_unsplit};
const struct export_format export_triton = {shortlists_write, &triton, .spell = spell};
