/* What a model's config.json does not say: how the model is run. */
#pragma once

#include <glib.h>

enum { SERVING_MAX_TP = 1 << 16 };

/* Start from {}, which says that no option was given. */
struct serving {
    GArray *tokens; /* of int: the values of M */
    int tp;         /* GPUs that share each layer; 0 counts as 1 */
    bool unfused;   /* as Transformers runs the projections, not as servers do */
};
