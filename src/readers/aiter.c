#include "src/readers/aiter.h"

#include <string.h>

static bool is_either(const char *cell, const char *word, const char *digit)
{
    return cell && (g_ascii_strcasecmp(cell, word) == 0 || strcmp(cell, digit) == 0);
}

static bool is_true(const char *cell)
{
    return is_either(cell, "true", "1");
}

/*
 * Some of AITER's files say only in their name that they are for a quantised kernel. That never
 * chooses a type, but it stops them from passing for bf16, unless the user gives --dtype.
 */
static bool name_says(const struct intake *intake, const char *word)
{
    const char *slash = strrchr(intake->path, '/');
    return !problem_draft_has(intake->options, FIELD_DTYPE) &&
           strstr(slash ? slash : intake->path, word);
}

/* One of PyTorch's that we lack, as opposed to a misspelling. */
static bool is_foreign_type(const char *cell)
{
    enum tt_dtype dtype;
    return cell && g_str_has_prefix(cell, "torch.") && !strchr(cell, ',') &&
           !tt_dtype_parse(cell, &dtype);
}

char *aiter_obstacle(const struct intake *intake, const struct aiter_row *row)
{
    static const char *const kernels[] = {"blockscale", "a4w4", "bpreshuffle"};
    if (row->cells[AITER_MODEL_DIM] && row->cells[AITER_TOPK])
        return g_strdup("grouped experts");
    if (is_true(row->cells[AITER_PRESHUFFLE]))
        return g_strdup("preshuffled weights");
    const char *types[] = {row->dtype, row->out, row->cells[AITER_WEIGHT_TYPE]};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (is_foreign_type(types[i]))
            return g_strconcat("the type ", types[i], nullptr);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(kernels) && !row->dtype; i++) {
        if (name_says(intake, kernels[i]))
            return g_strdup_printf("%s, by the file's name; --dtype overrides that", kernels[i]);
    }
    return nullptr;
}

static bool check_flags(const struct aiter_row *row, struct tt_error *error)
{
    static const char *const headings[] = {
#define X(id, heading) heading,
        AITER_COLUMNS(X)
#undef X
    };
    for (enum aiter_column column = AITER_BIAS; column <= AITER_PRESHUFFLE; column++) {
        const char *cell = row->cells[column];
        if (cell && !is_true(cell) && !is_either(cell, "false", "0")) {
            return tt_fail(error, TT_BAD_INPUT, "%s is '%.60s': give True or False",
                           headings[column], cell);
        }
    }
    return true;
}

/* The a8w8 kernels scale by token and by channel, and write bf16. */
static bool quantise(struct problem_draft *draft, const char *type, struct tt_error *error)
{
    draft->values.epilogue |= TT_ROW_SCALE | TT_COLUMN_SCALE;
    return problem_draft_set(draft, FIELD_DTYPE, type, error) &&
           (problem_draft_has(draft, FIELD_OUT) ||
            problem_draft_set(draft, FIELD_OUT, "bf16", error));
}

bool aiter_complete(const struct intake *intake, const struct aiter_row *row,
                    struct problem_draft *draft, struct tt_error *error)
{
    if (!check_flags(row, error))
        return false;
    if (is_true(row->cells[AITER_BIAS]))
        draft->values.epilogue |= TT_BIAS;
    if (is_true(row->cells[AITER_SCALE_AB]))
        draft->values.epilogue |= TT_SCALE;
    if (row->cells[AITER_WEIGHT_TYPE])
        return quantise(draft, row->cells[AITER_WEIGHT_TYPE], error);
    return row->dtype || !name_says(intake, "a8w8") ||
           tt_fail(error, TT_BAD_INPUT,
                   "the file's name says a8w8, but no column has a type; give --dtype s8 or fp8");
}
