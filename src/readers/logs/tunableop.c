/*
 * PyTorch's TunableOp files, untuned or with results. Only the first two fields describe the call:
 *
 *     GemmStridedBatchedTunableOp_Half_NN,nn_128_1_568_B_32_ld_128_568_128,Default,0.0112
 *     ScaledGemmTunableOp_Float8_e4m3fn_Float8_e5m2_Half_TN,tn_8_4_16_ld_16_16_8_rw_0_bias_None
 */
#include "src/readers/logs/formats.h"
#include "src/readers/logs/pairs.h"

#include <string.h>

static const char marker[] = "TunableOp_";

/* Between the fields: a comma, or what a spreadsheet has made of it. */
static const char separators[] = ",;|\t\" ";

static char *find(char *line)
{
    char *name = strstr(line, marker);
    /* Verbose tuning speaks of "GemmTunableOp_Half_TN(tn_8_8_8)", once for each candidate. */
    if (!name || memchr(name, '(', strcspn(name, separators)))
        return nullptr;
    const char *end = name;
    while (name > line && g_ascii_isalpha(name[-1]))
        name--;
    return name < end ? name : nullptr;
}

/* Takes a type from the start of `*names`. Those of fp8 have an underscore of their own. */
static enum tt_dtype take_type(struct blas_call *call, char **names)
{
    char *name = *names, *end = strchrnul(name, '_');
    if (*end && g_str_has_prefix(name, "Float8_"))
        end = strchrnul(end + 1, '_');
    *names = *end ? end + 1 : end;
    *end = '\0';
    return blas_call_type(call, name);
}

static void read_types(struct blas_call *call, char *names, bool is_scaled)
{
    call->a.dtype = take_type(call, &names);
    call->b.dtype = is_scaled ? take_type(call, &names) : call->a.dtype;
    call->d.dtype = is_scaled ? take_type(call, &names) : call->a.dtype;
    if (call->d.dtype == TT_TF32)
        call->d.dtype = TT_F32;
    call->compute = tt_dtype_default_accumulator(call->a.dtype);
}

/* Gives the next words of `*rest` these names, which end with null. */
static void name_words(struct pairs *pairs, char **rest, const char *const *names)
{
    for (; *names; names++)
        pairs_add(pairs, *names, *rest ? strsep(rest, "_") : "");
}

static void split_parameters(struct pairs *pairs, char *rest)
{
    name_words(pairs, &rest, (const char *[]){"transposes", "m", "n", "k", nullptr});
    while (rest) {
        const char *label = strsep(&rest, "_");
        if (strcmp(label, "ld") == 0)
            name_words(pairs, &rest, (const char *[]){"lda", "ldb", "ldc", nullptr});
        else
            name_words(pairs, &rest, (const char *[]){label, nullptr});
    }
}

static bool read_sizes(struct blas_call *call, const struct pairs *pairs, bool is_batched)
{
    const char *transposes = pairs_text(pairs, "transposes", "");
    if (strlen(transposes) != 2 || strspn(transposes, "ntc") != 2)
        return tt_fail(pairs->error, TT_BAD_INPUT, "the second field is not like tn_8_8_8");
    call->a.transposed = transposes[0] != 'n';
    call->b.transposed = transposes[1] != 'n';
    call->m = pairs_number(pairs, "m", TT_MAX_DIMENSION, PAIRS_REQUIRED);
    call->n = pairs_number(pairs, "n", TT_MAX_DIMENSION, PAIRS_REQUIRED);
    call->k = pairs_number(pairs, "k", TT_MAX_DIMENSION, PAIRS_REQUIRED);
    call->batch = pairs_number(pairs, "B", TT_MAX_DIMENSION, is_batched ? PAIRS_REQUIRED : 1);
    call->a.ld = pairs_number(pairs, "lda", TT_MAX_DIMENSION, BLAS_UNSTATED);
    call->b.ld = pairs_number(pairs, "ldb", TT_MAX_DIMENSION, BLAS_UNSTATED);
    call->d.ld = pairs_number(pairs, "ldc", TT_MAX_DIMENSION, BLAS_UNSTATED);
    return pairs->error->status == TT_OK;
}

static bool parse(char *text, struct blas_call *call, struct tt_error *error)
{
    static const char *const operations[] = {"Gemm", "GemmAndBias", "GemmStridedBatched",
                                             "ScaledGemm", nullptr};
    char *types = strstr(text, marker);
    *types = '\0';
    if (!g_strv_contains(operations, text)) {
        blas_call_exclude(call, "the operation %sTunableOp", text);
        return true;
    }
    types += strlen(marker);
    char *parameters = types + strcspn(types, separators);
    while (*parameters && strchr(separators, *parameters))
        *parameters++ = '\0';
    parameters[strcspn(parameters, separators)] = '\0';

    struct pairs pairs;
    pairs_init(&pairs, error);
    split_parameters(&pairs, parameters);
    const bool is_scaled = strcmp(text, "ScaledGemm") == 0;
    read_types(call, types, is_scaled);
    if (is_scaled)
        call->a.scaling = call->b.scaling = pairs_flag(&pairs, "rw") ? BLAS_VECTOR : BLAS_SCALAR;
    if (strcmp(text, "GemmAndBias") == 0 || strcmp(pairs_text(&pairs, "bias", "None"), "None") != 0)
        call->epilogue = TT_BIAS;
    return read_sizes(call, &pairs, strcmp(text, "GemmStridedBatched") == 0);
}

const struct log_format tunableop_format = {find, parse, .repeats = true};
