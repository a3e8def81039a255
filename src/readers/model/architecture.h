/* The sizes of a transformer, from its config.json and from what its model_type implies. */
#pragma once

#include "src/readers/intake.h"
#include "src/readers/model/hf_config.h"

enum trait {
    TRAIT_QKV_BIAS = 1 << 0,
    TRAIT_O_BIAS = 1 << 1,
    TRAIT_MLP_BIAS = 1 << 2,
    TRAIT_ROUTER_BIAS = 1 << 3,
    TRAIT_UNGATED_MLP = 1 << 4,
    TRAIT_GATED_ATTENTION = 1 << 5, /* q also yields a gate for each head's output */
    TRAIT_GATED_SHARED_EXPERT = 1 << 6,

    /* How Transformers runs the model. Servers run all alike. */
    TRAIT_FUSED_QKV = 1 << 7,
    TRAIT_FUSED_GATE_UP = 1 << 8,
    TRAIT_KN_WEIGHTS = 1 << 9, /* stored as [K,N] */
    TRAIT_F32_ROUTER = 1 << 10,
};

/* Multi-head latent attention, where `kv_rank` is not 0. `q_rank` is 0 if q is made in one step. */
struct latent_attention {
    int64_t q_rank, kv_rank, nope_dim, rope_dim, v_dim;
};

/* A mixture of experts, in `layers` of the layers. `shared_width` is 0 without a shared expert. */
struct mixture {
    int64_t layers, experts, width, shared_width;
};

struct architecture {
    unsigned traits;
    int64_t hidden;
    int64_t vocabulary; /* 0 if the config does not say */
    int64_t layers, attention_layers;
    int64_t heads, kv_heads, head_dim;
    int64_t mlp_width; /* of the layers without experts */
    struct latent_attention latent;
    struct mixture mixture;
};

/* Notes what it does not know. Fails through the config's error. */
struct architecture architecture_read(const struct hf_config *config, struct intake *intake);
