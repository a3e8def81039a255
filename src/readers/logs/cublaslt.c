/*
 * CUBLASLT_LOG_LEVEL=2. Descriptors omit what has its default:
 *
 *     [...][cublasLt][613][Trace][cublasLtTSTMatmul] A=0X7F00 Adesc=[type=R_16BF rows=64 cols=8
 *     ld=64] ... Ddesc=[...] computeDesc=[computeType=COMPUTE_32F transa=OP_T] ... beta=0
 */
#include "src/readers/logs/formats.h"
#include "src/readers/logs/pairs.h"

#include <string.h>

enum part { PART_A, PART_B, PART_C, PART_D, PART_COMPUTE, PART_CALL, PART_OTHER, PART_COUNT };

static const char *const part_names[] = {"Adesc", "Bdesc", "Cdesc", "Ddesc", "computeDesc"};

/* [Api] lines repeat the descriptors for heuristic queries, which compute nothing. */
static char *find(char *line)
{
    char *function = strstr(line, "[Trace][cublasLt");
    char *end = function ? strstr(function, "Matmul] ") : nullptr;
    return end ? end + strlen("Matmul] ") : nullptr;
}

static enum part part_named(const char *name)
{
    for (enum part part = PART_A; part <= PART_COMPUTE; part++) {
        if (strcmp(name, part_names[part]) == 0)
            return part;
    }
    return PART_OTHER;
}

/* Sorts the key=value words by the brackets that they stand in. */
static void split(char *text, struct pairs parts[PART_COUNT])
{
    enum part part = PART_CALL;
    const char *key = text, *value = nullptr;
    for (char mark = ' '; mark; text++) {
        text += strcspn(text, "=[] ");
        mark = *text;
        *text = '\0';
        if (mark == '=') {
            value = text + 1;
            continue;
        }
        if (mark == '[')
            part = part_named(key);
        else if (value && part != PART_OTHER)
            pairs_add(&parts[part], key, value);
        if (mark == ']')
            part = PART_CALL;
        key = text + 1;
        value = nullptr;
    }
}

static bool is_row_major(struct blas_call *call, const struct pairs *layout)
{
    const char *order = pairs_text(layout, "order", "ORDER_COL");
    const bool row_major = strcmp(order, "ORDER_ROW") == 0;
    if (!row_major && strcmp(order, "ORDER_COL") != 0)
        blas_call_exclude(call, "the layout %s", order);
    return row_major;
}

static enum blas_scaling scaling_of(const struct pairs *compute, const char *mode_key,
                                    const char *pointer_key)
{
    const char *mode = pairs_text(compute, mode_key, "SCALAR");
    if (strstr(mode, "SCALAR"))
        return pairs_flag(compute, pointer_key) ? BLAS_SCALAR : BLAS_UNSCALED;
    return strstr(mode, "OUTER_VEC") ? BLAS_VECTOR : BLAS_BLOCKS;
}

static void read_matrix(struct blas_call *call, const struct pairs parts[PART_COUNT],
                        enum part part, struct blas_matrix *matrix)
{
    static const char *const scale_keys[][2] = {{"aScaleMode", "aScalePointer"},
                                                {"bScaleMode", "bScalePointer"},
                                                {"cScaleMode", "cScalePointer"},
                                                {"dScaleMode", "dScalePointer"}};
    const struct pairs *layout = &parts[part];
    matrix->scaling = scaling_of(&parts[PART_COMPUTE], scale_keys[part][0], scale_keys[part][1]);
    matrix->dtype = blas_call_type(call, pairs_text(layout, "type", "(missing)"));
    matrix->ld = pairs_number(layout, "ld", TT_MAX_DIMENSION, PAIRS_REQUIRED);
    matrix->stride = pairs_number(layout, "stridedBatchOffset", INT64_MAX, 0);
    matrix->transposed = is_row_major(call, layout);
}

static void read_epilogue(struct blas_call *call, const struct pairs parts[PART_COUNT])
{
    static const struct {
        const char *name;
        uint32_t steps;
    } epilogues[] = {
        {"EPILOGUE_DEFAULT", 0},    {"EPILOGUE_BIAS", TT_BIAS},
        {"EPILOGUE_RELU", TT_RELU}, {"EPILOGUE_RELU_BIAS", TT_BIAS | TT_RELU},
        {"EPILOGUE_GELU", TT_GELU}, {"EPILOGUE_GELU_BIAS", TT_BIAS | TT_GELU},
    };
    const struct pairs *compute = &parts[PART_COMPUTE];
    if (pairs_factor(&parts[PART_CALL], "alpha", 1))
        call->epilogue |= TT_ALPHA;
    if (pairs_factor(&parts[PART_CALL], "beta", 0))
        call->epilogue |= TT_BETA;
    if (strstr(pairs_text(compute, "pointerMode", ""), "VECTOR"))
        blas_call_exclude(call, "a vector as alpha");
    if (pairs_flag(compute, "amaxDPointer"))
        blas_call_exclude(call, "the result's maximum as a second output");

    const char *name = pairs_text(compute, "epilogue", epilogues[0].name);
    for (size_t i = 0; i < G_N_ELEMENTS(epilogues); i++) {
        if (strcmp(name, epilogues[i].name) == 0) {
            call->epilogue |= epilogues[i].steps;
            return;
        }
    }
    blas_call_exclude(call, "the epilogue %s", name);
}

/* A row-major result is the column-major result of the transposed product. */
static void transpose(struct blas_call *call)
{
    const struct blas_call before = *call;
    call->m = before.n;
    call->n = before.m;
    call->a = before.b;
    call->b = before.a;
    call->a.transposed ^= true;
    call->b.transposed ^= true;
    if (call->epilogue & TT_BIAS)
        blas_call_exclude(call, "a bias for each row");
}

static bool parse(char *text, struct blas_call *call, struct tt_error *error)
{
    struct pairs parts[PART_COUNT];
    for (enum part part = 0; part < PART_COUNT; part++)
        pairs_init(&parts[part], error);
    split(text, parts);
    const struct pairs *compute = &parts[PART_COMPUTE], *result = &parts[PART_D];
    if (!pairs_text(&parts[PART_CALL], "beta", nullptr))
        return tt_fail(error, TT_BAD_INPUT, "the call ends before its beta; remove the line");

    read_matrix(call, parts, PART_A, &call->a);
    read_matrix(call, parts, PART_B, &call->b);
    read_matrix(call, parts, PART_D, &call->d);
    const bool transa = pairs_transposed(compute, "transa");
    call->a.transposed ^= transa;
    call->b.transposed ^= pairs_transposed(compute, "transb");
    call->m = pairs_number(result, "rows", TT_MAX_DIMENSION, PAIRS_REQUIRED);
    call->n = pairs_number(result, "cols", TT_MAX_DIMENSION, PAIRS_REQUIRED);
    call->k =
        pairs_number(&parts[PART_A], transa ? "rows" : "cols", TT_MAX_DIMENSION, PAIRS_REQUIRED);
    call->batch = pairs_number(result, "batchCount", TT_MAX_DIMENSION, 1);
    call->compute = blas_call_type(call, pairs_text(compute, "computeType", "(missing)"));
    read_epilogue(call, parts);
    if (call->epilogue & TT_BETA)
        read_matrix(call, parts, PART_C, &call->c);
    if (call->d.transposed)
        transpose(call);
    return error->status == TT_OK;
}

const struct log_format cublaslt_format = {find, parse, .repeats = false};
