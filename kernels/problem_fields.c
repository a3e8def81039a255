#include "kernels/problem_fields.h"

#include "kernels/config.h"

#include <inttypes.h>
#include <string.h>

enum { VALUE_BYTES = 96 };

static const char *const step_names[] = {
#define X(id, name) name,
    TT_EPILOGUE_STEPS(X)
#undef X
};

const char *field_name(enum field field)
{
    static const char *const names[] = {
#define X(id, name, placeholder, help) #name,
        FIELDS(X)
#undef X
    };
    return names[field];
}

/* Where a field that is a number lies in a problem; -1 for a field that is a word. */
static ptrdiff_t number_offset(enum field field)
{
    switch (field) {
    case FIELD_M:
        return offsetof(struct tt_problem, m);
    case FIELD_N:
        return offsetof(struct tt_problem, n);
    case FIELD_K:
        return offsetof(struct tt_problem, k);
    case FIELD_BATCH:
        return offsetof(struct tt_problem, batch);
    case FIELD_LDA:
        return offsetof(struct tt_problem, ld[TT_A]);
    case FIELD_LDB:
        return offsetof(struct tt_problem, ld[TT_B]);
    case FIELD_LDC:
        return offsetof(struct tt_problem, ld[TT_C]);
    default:
        return -1;
    }
}

static bool is_number(enum field field)
{
    return number_offset(field) >= 0;
}

static int64_t number_of(const struct tt_problem *problem, enum field field)
{
    return G_STRUCT_MEMBER(int64_t, problem, number_offset(field));
}

static const char *epilogue_word(uint32_t epilogue, char buffer[VALUE_BYTES])
{
    *buffer = '\0';
    for (enum tt_step step = 0; step < TT_STEP_COUNT; step++) {
        if (epilogue & (1U << step)) {
            g_strlcat(buffer, *buffer ? "+" : "", VALUE_BYTES);
            g_strlcat(buffer, step_names[step], VALUE_BYTES);
        }
    }
    return epilogue ? buffer : "none";
}

/* The value of a field that is a word. It may lie in `buffer`. */
static const char *word_of(const struct tt_problem *problem, enum field field,
                           char buffer[VALUE_BYTES])
{
    const enum tt_dtype *types = problem->dtype;
    switch (field) {
    case FIELD_DTYPE:
        if (types[TT_A] == types[TT_B])
            return tt_dtype_name(types[TT_A]);
        g_snprintf(buffer, VALUE_BYTES, "%s,%s", tt_dtype_name(types[TT_A]),
                   tt_dtype_name(types[TT_B]));
        return buffer;
    case FIELD_LAYOUT:
        return tt_problem_layout(problem);
    case FIELD_ACC:
        return tt_dtype_name(problem->accumulator);
    case FIELD_OUT:
        return tt_dtype_name(types[TT_C]);
    case FIELD_EPILOGUE:
        return epilogue_word(problem->epilogue, buffer);
    case FIELD_BATCH_INVARIANT:
        return problem->batch_invariant ? "true" : "false";
    default:
        g_assert_not_reached();
    }
}

static bool parse_number(const char *text, int64_t *number, struct tt_error *error)
{
    gint64 value = 0;
    if (!g_ascii_string_to_signed(text, 10, 1, TT_MAX_DIMENSION, &value, nullptr))
        return tt_fail(error, TT_BAD_INPUT, "give a whole number from 1 to %d", TT_MAX_DIMENSION);
    *number = value;
    return true;
}

static bool parse_type(const char *text, enum tt_dtype *dtype, struct tt_error *error)
{
#define X(id, name, bits, precision) " " name
    static const char names[] = TT_DTYPES(X);
#undef X
    return tt_dtype_parse(text, dtype) || tt_fail(error, TT_BAD_INPUT, "the types are%s", names);
}

static bool parse_input_types(const char *text, enum tt_dtype types[2], struct tt_error *error)
{
    g_autofree char *a = g_strdup(text);
    char *comma = strchr(a, ',');
    if (comma)
        *comma = '\0';
    if (!parse_type(g_strstrip(a), &types[TT_A], error) ||
        !parse_type(comma ? g_strstrip(comma + 1) : a, &types[TT_B], error))
        return false;
    if (types[TT_A] == TT_S32 || types[TT_B] == TT_S32)
        return tt_fail(error, TT_BAD_INPUT, "s32 is only for acc and out; try s8");
    return true;
}

static bool parse_layout(const char *text, bool transposed[2], struct tt_error *error)
{
    if (strlen(text) != 2 || strspn(text, "ntNT") != 2)
        return tt_fail(error, TT_BAD_INPUT, "give nn, nt, tn or tt");
    transposed[TT_A] = g_ascii_tolower(text[0]) == 't';
    transposed[TT_B] = g_ascii_tolower(text[1]) == 't';
    return true;
}

static bool parse_step(const char *text, uint32_t *epilogue, struct tt_error *error)
{
    for (enum tt_step step = 0; step < TT_STEP_COUNT; step++) {
        if (g_ascii_strcasecmp(text, step_names[step]) == 0) {
            *epilogue |= 1U << step;
            return true;
        }
    }
#define X(id, name) " " name
    return tt_fail(error, TT_BAD_INPUT, "give none, or join with + some of" TT_EPILOGUE_STEPS(X));
#undef X
}

static bool parse_epilogue(const char *text, uint32_t *epilogue, struct tt_error *error)
{
    *epilogue = 0;
    if (g_ascii_strcasecmp(text, "none") == 0)
        return true;
    g_auto(GStrv) steps = g_strsplit_set(text, "+,", -1);
    for (char **step = steps; *step; step++) {
        if (!parse_step(g_strstrip(*step), epilogue, error))
            return false;
    }
    return __builtin_popcount(*epilogue & TT_ACTIVATIONS) <= 1 ||
           tt_fail(error, TT_BAD_INPUT, "give only one of relu, gelu and silu");
}

static bool parse_flag(const char *text, bool *flag, struct tt_error *error)
{
    static const struct knob_info info = {
        .key = "", .kind = KNOB_KIND_FLAG, .length = 1, .most = 1};
    int value = 0;
    if (!knob_parse(&info, text, &value, nullptr))
        return tt_fail(error, TT_BAD_INPUT, "give true or false");
    *flag = value;
    return true;
}

static bool parse_field(struct tt_problem *problem, enum field field, const char *text,
                        struct tt_error *error)
{
    switch (field) {
    case FIELD_DTYPE:
        return parse_input_types(text, problem->dtype, error);
    case FIELD_LAYOUT:
        return parse_layout(text, problem->transposed, error);
    case FIELD_ACC:
        return parse_type(text, &problem->accumulator, error);
    case FIELD_OUT:
        return parse_type(text, &problem->dtype[TT_C], error);
    case FIELD_EPILOGUE:
        return parse_epilogue(text, &problem->epilogue, error);
    case FIELD_BATCH_INVARIANT:
        return parse_flag(text, &problem->batch_invariant, error);
    default:
        return parse_number(text, G_STRUCT_MEMBER_P(problem, number_offset(field)), error);
    }
}

bool problem_draft_set(struct problem_draft *draft, enum field field, const char *text,
                       struct tt_error *error)
{
    if (!parse_field(&draft->values, field, text, error))
        return tt_error_prefix(error, "%s is '%.60s'", field_name(field), text);
    draft->given |= FIELD_BIT(field);
    if (field == FIELD_DTYPE)
        draft->any_fp8 =
            strcasestr(text, "fp8") && !strcasestr(text, "e4m3") && !strcasestr(text, "e5m2");
    return true;
}

bool problem_draft_set_shape(struct problem_draft *draft, const char *m_x_n_x_k,
                             struct tt_error *error)
{
    g_auto(GStrv) sizes = g_strsplit_set(m_x_n_x_k, "xX", -1);
    if (g_strv_length(sizes) != 3)
        return tt_fail(error, TT_BAD_INPUT, "write a shape as MxNxK, such as 16x4096x4096");
    for (enum field field = FIELD_M; field <= FIELD_K; field++) {
        if (!problem_draft_set(draft, field, sizes[field - FIELD_M], error))
            return false;
    }
    return true;
}

/* The problem with the same shape, inputs and layout, and defaults for the rest. */
static struct tt_problem with_defaults(const struct tt_problem *problem)
{
    struct tt_problem plain = tt_problem_dense(problem->m, problem->n, problem->k,
                                               problem->dtype[TT_A], tt_problem_layout(problem));
    plain.dtype[TT_B] = problem->dtype[TT_B];
    return plain;
}

bool problem_draft_has(const struct problem_draft *draft, enum field field)
{
    return (draft->given & FIELD_BIT(field)) != 0;
}

static bool apply_strides(const struct problem_draft *draft, struct tt_problem *problem,
                          struct tt_error *error)
{
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        const enum field field = FIELD_LDA + (int)operand;
        if (!problem_draft_has(draft, field))
            continue;
        const int64_t least = problem->ld[operand];
        problem->ld[operand] = draft->values.ld[operand];
        if (problem->ld[operand] < least) {
            return tt_fail(error, TT_BAD_INPUT,
                           "%s is %" PRId64 ", but a stored row of %c has %" PRId64
                           " elements; give at least that",
                           field_name(field), problem->ld[operand], "ABC"[operand], least);
        }
    }
    return true;
}

bool problem_draft_finish(const struct problem_draft *draft, struct tt_problem *problem,
                          struct tt_error *error)
{
    g_assert((draft->given & FIELDS_SHAPE) == FIELDS_SHAPE);
    struct tt_problem values = draft->values;
    if (!problem_draft_has(draft, FIELD_DTYPE))
        values.dtype[TT_A] = values.dtype[TT_B] = TT_BF16;
    if (!problem_draft_has(draft, FIELD_LAYOUT))
        values.transposed[TT_B] = true;

    *problem = with_defaults(&values);
    if (problem_draft_has(draft, FIELD_BATCH))
        problem->batch = values.batch;
    if (problem_draft_has(draft, FIELD_ACC))
        problem->accumulator = values.accumulator;
    if (problem_draft_has(draft, FIELD_OUT))
        problem->dtype[TT_C] = values.dtype[TT_C];
    problem->epilogue = values.epilogue;
    problem->batch_invariant = values.batch_invariant;
    return apply_strides(draft, problem, error);
}

void problem_make_fnuz(struct tt_problem *problem)
{
    for (enum tt_operand input = TT_A; input <= TT_B; input++) {
        if (problem->dtype[input] == TT_E4M3 || problem->dtype[input] == TT_E5M2)
            problem->dtype[input] = problem->dtype[input] == TT_E4M3 ? TT_E4M3FNUZ : TT_E5M2FNUZ;
    }
}

static bool field_differs(const struct tt_problem *a, const struct tt_problem *b, enum field field)
{
    char buffers[2][VALUE_BYTES];
    if (is_number(field))
        return number_of(a, field) != number_of(b, field);
    return strcmp(word_of(a, field, buffers[0]), word_of(b, field, buffers[1])) != 0;
}

uint32_t problem_differences(const struct tt_problem *a, const struct tt_problem *b)
{
    uint32_t differences = 0;
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (field_differs(a, b, field))
            differences |= FIELD_BIT(field);
    }
    return differences;
}

uint32_t problem_unusual_fields(const struct tt_problem *problem)
{
    const struct tt_problem plain = with_defaults(problem);
    return problem_differences(problem, &plain);
}

guint problem_hash(gconstpointer problem)
{
    uint64_t hash = 0;
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (is_number(field))
            hash = (hash + (uint64_t)number_of(problem, field)) * UINT64_C(0x9e3779b97f4a7c15);
    }
    /* Sizes have many trailing zeros, so only the high bits of a product are well mixed. */
    return (guint)(hash >> 32);
}

gboolean problem_equal(gconstpointer a, gconstpointer b)
{
    return tt_problem_equal(a, b);
}

char *problem_fields_to_text(const struct tt_problem *problem, uint32_t fields)
{
    GString *text = g_string_new(nullptr);
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (!(fields & FIELD_BIT(field)))
            continue;
        char buffer[VALUE_BYTES];
        g_string_append_printf(text, "%s%s=", text->len ? " " : "", field_name(field));
        if (is_number(field))
            g_string_append_printf(text, "%" PRId64, number_of(problem, field));
        else
            g_string_append(text, word_of(problem, field, buffer));
    }
    return g_string_free(text, FALSE);
}

char *problem_to_text(const struct tt_problem *problem)
{
    char buffer[VALUE_BYTES];
    g_autofree char *unusual = problem_fields_to_text(problem, problem_unusual_fields(problem));
    return g_strdup_printf("%" PRId64 "x%" PRId64 "x%" PRId64 " %s %s%s%s", problem->m, problem->n,
                           problem->k, word_of(problem, FIELD_DTYPE, buffer),
                           tt_problem_layout(problem), *unusual ? " " : "", unusual);
}

json_t *problem_to_json(const struct tt_problem *problem)
{
    json_t *object = json_object();
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        char buffer[VALUE_BYTES];
        if (is_number(field))
            json_object_set_new_nocheck(object, field_name(field),
                                        json_integer(number_of(problem, field)));
        else if (field != FIELD_BATCH_INVARIANT)
            json_object_set_new_nocheck(object, field_name(field),
                                        json_string(word_of(problem, field, buffer)));
        else if (problem->batch_invariant)
            json_object_set_new_nocheck(object, field_name(field), json_true());
    }
    return object;
}
