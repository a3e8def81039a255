#include "src/readers/model/precision.h"

#include "src/readers/first_failure.h"

#include <string.h>

static const char block_scales[] = "block-scaled fp8";

static bool says(const json_t *object, const char *key, const char *word)
{
    return g_ascii_strcasecmp(hf_word(object, key), word) == 0;
}

static enum tt_dtype read_dtype(const struct hf_config *config, struct intake *intake)
{
    const char *name = json_string_value(hf_inherited(config, "dtype torch_dtype"));
    enum tt_dtype dtype = TT_BF16;
    if (!name)
        intake_note(intake, "the config names no type, so it is bf16; --dtype gives another");
    else if (!tt_dtype_parse(name, &dtype) || tt_dtype_precision(dtype) == 0)
        tt_fail(first_failure(config->error), TT_BAD_INPUT,
                "the model's type is '%.60s'; give --dtype", name);
    return dtype;
}

/* The epilogue step for one operand of a compressed-tensors scheme, or 0 if there is none. */
static uint32_t scale_step(const json_t *operand, const char *by_vector, uint32_t vector_step)
{
    if (json_number_value(hf_member(operand, "num_bits")) != 8 ||
        json_is_false(hf_member(operand, "symmetric")))
        return 0;
    if (says(operand, "strategy", by_vector))
        return vector_step;
    return says(operand, "strategy", "tensor") ? TT_SCALE : 0;
}

/* Returns the obstacle, or null. */
static const char *read_compressed_tensors(const json_t *quantisation, struct precision *precision)
{
    const json_t *groups = hf_member(quantisation, "config_groups");
    if (json_object_size(groups) != 1)
        return "a mix of quantisation schemes";
    const json_t *scheme = json_object_iter_value(json_object_iter((json_t *)groups));
    const json_t *weights = hf_member(scheme, "weights");
    const json_t *inputs = hf_member(scheme, "input_activations");
    const uint32_t weight_step = scale_step(weights, "channel", TT_COLUMN_SCALE);
    const uint32_t input_step = scale_step(inputs, "token", TT_ROW_SCALE);
    precision->quantised = says(weights, "type", "int") ? TT_S8 : TT_E4M3;
    precision->scales = weight_step | input_step;
    if (!inputs)
        return "weight-only quantisation";
    if (says(weights, "strategy", "block"))
        return block_scales;
    return weight_step && input_step ? nullptr : "grouped, asymmetric or 4-bit quantisation";
}

static void read_scheme(const json_t *quantisation, struct precision *precision)
{
    const char *method = hf_word(quantisation, "quant_method quant_algo");
    const char *obstacle = nullptr;
    precision->quantised = TT_E4M3;
    if (strcmp(method, "fp8") == 0) {
        precision->scales = TT_SCALE;
        obstacle = hf_member(quantisation, "weight_block_size") ? block_scales : nullptr;
    } else if (strcmp(method, "fbgemm_fp8") == 0) {
        precision->scales = TT_ROW_SCALE | TT_COLUMN_SCALE;
    } else if (strcmp(method, "compressed-tensors") == 0) {
        obstacle = read_compressed_tensors(quantisation, precision);
    } else {
        g_snprintf(precision->obstacle, sizeof precision->obstacle, "%.40s weights",
                   *method ? method : "quantised");
    }
    if (obstacle)
        g_strlcpy(precision->obstacle, obstacle, sizeof precision->obstacle);
}

/* Follows a pattern for the attention of all layers, and owns up to finer ones. */
static void read_exemptions(const json_t *quantisation, struct precision *precision,
                            struct intake *intake)
{
    const json_t *modules = hf_member(quantisation, "modules_to_not_convert ignore ignored_layers");
    for (size_t i = 0; i < json_array_size(modules); i++) {
        const char *module = json_string_value(json_array_get(modules, i));
        if (!module || strstr(module, "vis"))
            continue;
        const bool is_single = strstr(module, "_proj") || strpbrk(module, "0123456789");
        if (strstr(module, "self_attn") && !is_single)
            precision->quantises_attention = false;
        else if (strstr(module, "_proj") || g_str_has_suffix(module, "self_attn"))
            intake_note(intake, "single modules that are exempt are counted as quantised");
    }
}

struct precision precision_read(const struct hf_config *config, struct intake *intake)
{
    if (problem_draft_has(intake->options, FIELD_DTYPE))
        return (struct precision){.dtype = intake->options->values.dtype[TT_A]};
    struct precision precision = {.dtype = read_dtype(config, intake)};
    const json_t *quantisation = hf_inherited(config, "quantization_config compression_config");
    if (quantisation) {
        precision.quantises_attention = precision.quantises_mlp = true;
        read_scheme(quantisation, &precision);
        read_exemptions(quantisation, &precision, intake);
    }
    return precision;
}
