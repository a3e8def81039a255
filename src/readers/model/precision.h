/* The types in which a model computes, from its dtype and its quantization_config. */
#pragma once

#include "src/readers/intake.h"
#include "src/readers/model/hf_config.h"

struct precision {
    enum tt_dtype dtype; /* of activations, and of weights that are not quantised */

    bool quantises_attention, quantises_mlp; /* never the router or the output head */
    enum tt_dtype quantised;                 /* both inputs of those products */
    uint32_t scales;                         /* their epilogue */
    char obstacle[80];                       /* why no problem can express them; else empty */
};

/* With --dtype, the model is taken as converted to that type. Fails through the config's error. */
struct precision precision_read(const struct hf_config *config, struct intake *intake);
