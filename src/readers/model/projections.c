#include "src/readers/model/projections.h"

#include "kernels/runtime/integers.h"
#include "src/readers/first_failure.h"

#include <inttypes.h>

/* vLLM and SGLang pad the vocabulary before they divide it. */
enum { VOCABULARY_MULTIPLE = 64 };

/* A block of layers whose projections are being added. */
struct block {
    struct intake *intake;
    const struct architecture *model;
    const struct precision *precision;
    struct tt_error *error; /* keeps the first failure, after which nothing is added */

    const char *prefix; /* of the projections' names */
    int64_t layers;
    enum tt_dtype dtype;
    bool is_quantised, is_kn;
    const char *obstacle; /* Null if the projections can be problems */
};

static bool has(const struct block *block, enum trait trait)
{
    return (block->model->traits & trait) != 0;
}

static bool is_unfused(const struct block *block)
{
    return block->intake->serving->unfused;
}

static int64_t gpus(const struct block *block)
{
    return MAX(block->intake->serving->tp, 1);
}

/* One GPU's part of `size`. */
static int64_t share(const struct block *block, int64_t size, const char *what)
{
    if (size % gpus(block) != 0) {
        tt_fail(first_failure(block->error), TT_BAD_INPUT,
                "--tp %" PRId64 " does not divide the %" PRId64 " %s", gpus(block), size, what);
    }
    return size / gpus(block);
}

/* The fields that the model implies, but for those that options give. */
static struct problem_draft draft_of(const struct block *block, bool has_bias)
{
    struct problem_draft draft = *block->intake->options;
    struct tt_problem *values = &draft.values;
    if (!problem_draft_has(&draft, FIELD_DTYPE))
        values->dtype[TT_A] = values->dtype[TT_B] =
            block->is_quantised ? block->precision->quantised : block->dtype;
    draft.any_fp8 |= !problem_draft_has(&draft, FIELD_DTYPE); /* servers convert the weights */
    if (!problem_draft_has(&draft, FIELD_LAYOUT))
        values->transposed[TT_B] = !block->is_kn;
    if (!problem_draft_has(&draft, FIELD_EPILOGUE))
        values->epilogue =
            (has_bias ? TT_BIAS : 0) | (block->is_quantised ? block->precision->scales : 0);
    if (!problem_draft_has(&draft, FIELD_OUT) && block->is_quantised) {
        values->dtype[TT_C] = block->dtype;
        draft.given |= FIELD_BIT(FIELD_OUT);
    }
    draft.given |= FIELDS_SHAPE | FIELD_BIT(FIELD_DTYPE) | FIELD_BIT(FIELD_LAYOUT);
    return draft;
}

static void leave_out(const struct block *block, const char *obstacle)
{
    intake_leave_out(block->intake, block->layers * block->intake->serving->tokens->len, obstacle);
}

static void add(const struct block *block, const char *name, int64_t n, int64_t k, bool has_bias)
{
    if (block->layers == 0 || block->error->status != TT_OK)
        return;
    g_autofree char *group = g_strconcat(block->prefix, name, nullptr);
    g_autofree char *label = g_strdup_printf("%s (n=%" PRId64 " k=%" PRId64 ")", group, n, k);
    if (MIN(n, k) < 1 || MAX(n, k) > TT_MAX_DIMENSION) {
        tt_fail(block->error, TT_BAD_INPUT, "%s has a size outside 1 to %d", label,
                TT_MAX_DIMENSION);
        return;
    }
    if (block->obstacle) {
        g_autofree char *obstacle = g_strconcat(block->obstacle, " in ", label, nullptr);
        leave_out(block, obstacle);
        return;
    }
    struct problem_draft draft = draft_of(block, has_bias);
    draft.values.n = n;
    draft.values.k = k;
    const GArray *tokens = block->intake->serving->tokens;
    for (guint i = 0; i < tokens->len && block->error->status == TT_OK; i++) {
        draft.values.m = g_array_index(tokens, int, i);
        intake_add(block->intake, &draft, group, block->layers, block->error);
    }
}

/* With more GPUs than key-value heads, each has a copy of one. */
static int64_t own_kv_heads(const struct block *block)
{
    const int64_t heads = block->model->kv_heads;
    return gpus(block) % heads == 0 ? 1 : share(block, heads, "key-value heads");
}

static void add_attention(const struct block *block, int64_t heads)
{
    const struct architecture *model = block->model;
    const int64_t q = heads * model->head_dim * (has(block, TRAIT_GATED_ATTENTION) ? 2 : 1);
    const int64_t kv = own_kv_heads(block) * model->head_dim;
    const bool has_bias = has(block, TRAIT_QKV_BIAS);
    if (is_unfused(block) && !has(block, TRAIT_FUSED_QKV)) {
        add(block, "q", q, model->hidden, has_bias);
        add(block, "k_v", kv, model->hidden, has_bias);
        add(block, "k_v", kv, model->hidden, has_bias);
    } else {
        add(block, "qkv", q + 2 * kv, model->hidden, has_bias);
    }
    add(block, "o", model->hidden, heads * model->head_dim, has(block, TRAIT_O_BIAS));
}

/* Every GPU has all of the projections into the latent spaces, and its heads of the others. */
static void add_latent_attention(const struct block *block, int64_t heads)
{
    const struct latent_attention *latent = &block->model->latent;
    const int64_t hidden = block->model->hidden;
    const int64_t q = heads * (latent->nope_dim + latent->rope_dim);
    const int64_t kv_a = latent->kv_rank + latent->rope_dim;
    const bool has_bias = has(block, TRAIT_QKV_BIAS);
    if (latent->q_rank == 0) {
        add(block, "q", q, hidden, false);
        add(block, "kv_a", kv_a, hidden, has_bias);
    } else if (is_unfused(block)) {
        add(block, "q_a", latent->q_rank, hidden, has_bias);
        add(block, "kv_a", kv_a, hidden, has_bias);
    } else {
        add(block, "qkv_a", latent->q_rank + kv_a, hidden, has_bias);
    }
    if (latent->q_rank > 0)
        add(block, "q_b", q, latent->q_rank, false);
    add(block, "kv_b", heads * (latent->nope_dim + latent->v_dim), latent->kv_rank, false);
    add(block, "o", hidden, heads * latent->v_dim, has(block, TRAIT_O_BIAS));
}

static void add_mlp(const struct block *block, int64_t width)
{
    const int64_t hidden = block->model->hidden;
    const bool has_bias = has(block, TRAIT_MLP_BIAS);
    if (has(block, TRAIT_UNGATED_MLP)) {
        add(block, "up", width, hidden, has_bias);
    } else if (is_unfused(block) && !has(block, TRAIT_FUSED_GATE_UP)) {
        add(block, "gate_up", width, hidden, has_bias);
        add(block, "gate_up", width, hidden, has_bias);
    } else {
        add(block, "gate_up", 2 * width, hidden, has_bias);
    }
    add(block, "down", hidden, width, has_bias);
}

/* `layers` of the model's inner layers. */
static struct block inner(struct block block, const char *prefix, int64_t layers, bool is_quantised)
{
    block.prefix = prefix;
    block.layers = layers;
    block.is_quantised = is_quantised;
    block.is_kn = is_unfused(&block) && has(&block, TRAIT_KN_WEIGHTS);
    block.obstacle =
        is_quantised && *block.precision->obstacle ? block.precision->obstacle : nullptr;
    return block;
}

static void add_attention_layers(const struct block *whole)
{
    const struct architecture *model = whole->model;
    struct block block =
        inner(*whole, "", model->attention_layers, whole->precision->quantises_attention);
    const int64_t heads = share(&block, model->heads, "attention heads");
    if (model->latent.kv_rank > 0)
        add_latent_attention(&block, heads);
    else
        add_attention(&block, heads);
    block.layers = model->layers - model->attention_layers;
    if (block.layers > 0)
        leave_out(&block, "layers that have something else in place of attention");
}

static void add_expert_layers(const struct block *whole)
{
    const struct mixture *mixture = &whole->model->mixture;
    const int64_t hidden = whole->model->hidden;
    struct block router = inner(*whole, "", mixture->layers, false);
    if (is_unfused(whole) && has(whole, TRAIT_F32_ROUTER))
        router.dtype = TT_F32;
    add(&router, "router", mixture->experts, hidden, has(whole, TRAIT_ROUTER_BIAS));

    /* The router decides each expert's M anew at every step, and one kernel runs them all. */
    struct block experts = inner(*whole, "expert_", mixture->layers, false);
    experts.obstacle = "grouped experts";
    add_mlp(&experts, tt_ceil_div(mixture->width, gpus(whole)));

    if (mixture->shared_width == 0)
        return;
    const struct block shared =
        inner(*whole, "shared_", mixture->layers, whole->precision->quantises_mlp);
    add_mlp(&shared, share(whole, mixture->shared_width, "columns of the shared expert"));
    if (has(whole, TRAIT_GATED_SHARED_EXPERT))
        add(&router, "shared_router", 1, hidden, false);
}

static void add_head(const struct block *whole)
{
    const int64_t padded =
        tt_round_up(whole->model->vocabulary, is_unfused(whole) ? 1 : VOCABULARY_MULTIPLE);
    if (padded > 0)
        add(whole, "lm_head", tt_ceil_div(padded, gpus(whole)), whole->model->hidden, false);
    else
        leave_out(whole, "lm_head, since the config has no vocab_size");
}

bool projections_add(struct intake *intake, const struct architecture *model,
                     const struct precision *precision, struct tt_error *error)
{
    const struct block whole = {
        intake, model, precision, error, .prefix = "", .layers = 1, .dtype = precision->dtype};
    const struct block dense =
        inner(whole, "", model->layers - model->mixture.layers, precision->quantises_mlp);
    add_attention_layers(&whole);
    add_mlp(&dense, share(&dense, model->mlp_width, "columns of the MLP"));
    if (model->mixture.layers > 0)
        add_expert_layers(&whole);
    add_head(&whole);
    return error->status == TT_OK;
}
