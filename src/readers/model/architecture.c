#include "src/readers/model/architecture.h"

#include <string.h>

enum {
    MAX_LAYERS = 4096,
    ATTENTION_BIASES = TRAIT_QKV_BIAS | TRAIT_O_BIAS,
    ALL_BIASES = ATTENTION_BIASES | TRAIT_MLP_BIAS,
};

/* What a model's code fixes, so that its config does not say. */
static const struct model_type {
    const char *names; /* each between spaces */
    unsigned traits;
    unsigned never; /* traits that no key turns on */
    int head_dim;   /* the default, if it is not hidden_size over the heads */
    int shared_experts;
} model_types[] = {
    {" llama mistral ministral mixtral granite olmo2 qwen3_moe qwen3_vl_moe ", .traits = 0},
    {" qwen2 qwen2_vl qwen2_5_vl ", .traits = TRAIT_QKV_BIAS},
    {" qwen2_moe ", .traits = TRAIT_QKV_BIAS | TRAIT_GATED_SHARED_EXPERT},
    {" qwen3 qwen3_vl ", .head_dim = 128},
    {" qwen3_next qwen3_5 qwen3_5_moe ",
     .traits = TRAIT_GATED_ATTENTION | TRAIT_GATED_SHARED_EXPERT, .head_dim = 256},
    {" gemma gemma2 gemma3 ", .head_dim = 256},
    {" llama4 ", .head_dim = 128, .shared_experts = 1},
    {" deepseek_v2 deepseek_v3 kimi_k2 ", .traits = TRAIT_F32_ROUTER},
    {" glm4 ", .traits = TRAIT_QKV_BIAS | TRAIT_FUSED_GATE_UP, .never = TRAIT_O_BIAS},
    {" glm4_moe ", .traits = TRAIT_F32_ROUTER, .never = TRAIT_O_BIAS},
    {" gpt_oss ", .traits = ATTENTION_BIASES | TRAIT_ROUTER_BIAS, .head_dim = 64},
    {" phi3 ", .traits = TRAIT_FUSED_QKV | TRAIT_FUSED_GATE_UP},
    {" starcoder2 ", .traits = ALL_BIASES | TRAIT_UNGATED_MLP},
    {" gpt_neox ", .traits = ALL_BIASES | TRAIT_UNGATED_MLP | TRAIT_FUSED_QKV},
    {" gpt2 ", .traits = ALL_BIASES | TRAIT_UNGATED_MLP | TRAIT_FUSED_QKV | TRAIT_KN_WEIGHTS},
};

static const struct model_type *find_type(const struct hf_config *config, struct intake *intake)
{
    const char *name = json_string_value(hf_inherited(config, "model_type"));
    if (!name)
        name = "";
    const size_t length = strlen(name) - (g_str_has_suffix(name, "_text") ? strlen("_text") : 0);
    g_autofree char *word = g_strdup_printf(" %.*s ", (int)length, name);
    for (size_t i = 0; i < G_N_ELEMENTS(model_types); i++) {
        if (strstr(model_types[i].names, word))
            return &model_types[i];
    }
    intake_note(intake, "model_type '%.60s' is unknown, and read as a Llama; check the shapes",
                name);
    return &model_types[0];
}

static unsigned read_traits(const struct hf_config *config, const struct model_type *type)
{
    static const struct {
        const char *keys;
        unsigned trait;
    } switches[] = {
        {"qkv_bias attention_bias use_bias", TRAIT_QKV_BIAS},
        {"attention_out_bias attention_bias use_bias", TRAIT_O_BIAS},
        {"mlp_bias use_bias", TRAIT_MLP_BIAS},
        {"attn_output_gate", TRAIT_GATED_ATTENTION},
    };
    unsigned traits = type->traits;
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        const unsigned trait = switches[i].trait;
        traits =
            hf_flag(config, switches[i].keys, traits & trait) ? traits | trait : traits & ~trait;
    }
    return traits & ~type->never;
}

/* Hybrid models have linear attention or state spaces in some layers. */
static int64_t count_attention_layers(const struct hf_config *config, int64_t layers)
{
    const json_t *kinds = hf_member(config->text, "layer_types");
    if (!json_is_array(kinds))
        return layers / hf_size(config, "full_attention_interval", 1);
    int64_t count = 0;
    for (int64_t i = 0; i < layers; i++) {
        const char *kind = json_string_value(json_array_get(kinds, (size_t)i));
        count += !kind || (strstr(kind, "attention") && !strstr(kind, "linear"));
    }
    return count;
}

static struct latent_attention read_latent_attention(const struct hf_config *config)
{
    struct latent_attention latent = {.kv_rank = hf_size(config, "kv_lora_rank", 0)};
    if (latent.kv_rank > 0) {
        latent.q_rank = hf_size(config, "q_lora_rank", 0);
        latent.nope_dim = hf_size(config, "qk_nope_head_dim", HF_REQUIRED);
        latent.rope_dim = hf_size(config, "qk_rope_head_dim", 0);
        latent.v_dim = hf_size(config, "v_head_dim", HF_REQUIRED);
    }
    return latent;
}

static bool lists(const json_t *numbers, int64_t number)
{
    for (size_t i = 0; i < MIN(json_array_size(numbers), MAX_LAYERS); i++) {
        if (json_number_value(json_array_get(numbers, i)) == (double)number)
            return true;
    }
    return false;
}

static int64_t count_expert_layers(const struct hf_config *config, int64_t layers)
{
    const int64_t first = hf_size(config, "first_k_dense_replace", 0);
    const int64_t period = hf_size(config, "moe_layer_freq", 1);
    const int64_t step = hf_size(config, "decoder_sparse_step interleave_moe_layer_step", 1);
    const json_t *dense = hf_member(config->text, "mlp_only_layers");
    int64_t count = 0;
    for (int64_t i = first; i < layers; i++)
        count += i % period == 0 && (i + 1) % step == 0 && !lists(dense, i);
    return count;
}

static struct mixture read_mixture(const struct hf_config *config, const struct model_type *type,
                                   int64_t layers)
{
    struct mixture mixture = {
        .experts = hf_size(config, "num_local_experts num_experts n_routed_experts", 0)};
    if (mixture.experts > 0) {
        mixture.layers = count_expert_layers(config, layers);
        mixture.width = hf_size(config, "moe_intermediate_size intermediate_size", HF_REQUIRED);
        mixture.shared_width = hf_size(config, "shared_expert_intermediate_size", 0);
        if (mixture.shared_width == 0)
            mixture.shared_width =
                mixture.width * hf_size(config, "n_shared_experts", type->shared_experts);
    }
    return mixture;
}

struct architecture architecture_read(const struct hf_config *config, struct intake *intake)
{
    const struct model_type *type = find_type(config, intake);
    struct architecture model = {.traits = read_traits(config, type)};
    model.hidden = hf_size(config, "hidden_size n_embd", HF_REQUIRED);
    model.heads = hf_size(config, "num_attention_heads n_head", HF_REQUIRED);
    model.layers = hf_size(config, "num_hidden_layers n_layer", HF_REQUIRED);
    if (model.layers > MAX_LAYERS) {
        tt_fail(config->error, TT_BAD_INPUT, "the model has more than %d layers", MAX_LAYERS);
        return model;
    }
    model.vocabulary = hf_size(config, "vocab_size", 0);
    model.kv_heads = hf_size(config, "num_key_value_heads", model.heads);
    model.head_dim =
        hf_size(config, "head_dim", type->head_dim ? type->head_dim : model.hidden / model.heads);
    model.attention_layers = count_attention_layers(config, model.layers);
    model.latent = read_latent_attention(config);
    model.mixture = read_mixture(config, type, model.layers);
    if (model.mixture.layers < model.layers) {
        model.mlp_width =
            hf_size(config, "intermediate_size_mlp intermediate_size n_inner",
                    model.traits & TRAIT_UNGATED_MLP ? 4 * model.hidden : HF_REQUIRED);
    }
    if (hf_member(config->root, "vision_config audio_config"))
        intake_note(intake, "only the language model is read, not the encoders beside it");
    return model;
}
