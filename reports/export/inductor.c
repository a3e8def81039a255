/* PyTorch Inductor's lookup table, as torch/_inductor/lookup_table/choices.py reads it. */
#include "kernels/runtime/integers.h"
#include "reports/export/dot.h"
#include "reports/export/listing.h"
#include "reports/export/shortlist.h"

#include <inttypes.h>

/* The types that its mm template takes. */
static const char *const torch_names[TT_DTYPE_COUNT] = {[TT_F16] = "float16",
                                                        [TT_BF16] = "bfloat16",
                                                        [TT_TF32] = "float32",
                                                        [TT_F32] = "float32",
                                                        [TT_S8] = "int8"};

/* A PyTorch operation, and the choices in it: a Triton template, and the vendor's library. */
struct operation {
    const char *name, *triton, *vendor[2];
};

static const struct operation mm = {"mm", "triton::mm", {"aten::mm"}},
                              addmm = {"alpha=1&beta=1+addmm",
                                       "triton::mm",
                                       {"aten::addmm", "aten::bias_addmm"}},
                              bmm = {"bmm", "triton::bmm", {"aten::bmm"}},
                              int_mm = {"int_mm", "triton::mm", {"aten::_int_mm"}};

/* Null if PyTorch has none. */
static const struct operation *operation_of(const struct tt_problem *problem)
{
    if (problem->dtype[TT_A] == TT_S8)
        return problem->batch == 1 && !problem->epilogue ? &int_mm : nullptr;
    if (problem->batch > 1)
        return problem->epilogue ? nullptr : &bmm;
    if (problem->epilogue)
        return problem->epilogue == TT_BIAS ? &addmm : nullptr;
    return &mm;
}

static bool has_torch_types(const struct tt_problem *problem)
{
    const enum tt_dtype input = problem->dtype[TT_A];
    return torch_names[input] && problem->dtype[TT_B] == input &&
           problem->dtype[TT_C] == tt_dtype_default_output(input) &&
           problem->accumulator == tt_dtype_default_accumulator(input);
}

/* For these, mm offers only its own way of splitting K, and ignores the table's Triton entries. */
static bool is_always_split(const struct tt_problem *problem)
{
    enum { RATIO = 64 };
    return problem->k >= RATIO * MAX(problem->m, problem->n);
}

static bool takes(const struct target *, const struct tt_problem *problem, struct tt_error *error)
{
    const struct operation *operation = operation_of(problem);
    if (!has_torch_types(problem))
        return tt_fail(error, TT_NEGATIVE,
                       "Inductor's table is for f16, bf16, tf32, f32 and s8, with their default "
                       "sums and output");
    if (!operation)
        return tt_fail(error, TT_NEGATIVE,
                       "Inductor's table takes a bias or a batch, of floats only, and no other "
                       "epilogue");
    if (operation == &mm && is_always_split(problem))
        return tt_fail(error, TT_NEGATIVE,
                       "Inductor has no Triton kernel where K is 64 times both M and N");
    return true;
}

/* "(torch.bfloat16, [128, 512], [512, 1])": a tensor as the product sees it, with its strides. */
static void append_operand(GString *key, const struct tt_problem *problem, enum tt_operand operand)
{
    const struct tt_matrix stored = tt_problem_matrix(problem, operand);
    const bool transposed = problem->transposed[operand];
    g_string_append_printf(key, "(torch.%s, [", torch_names[stored.dtype]);
    if (stored.batch > 1)
        g_string_append_printf(key, "%" PRId64 ", ", stored.batch);
    g_string_append_printf(key, "%" PRId64 ", %" PRId64 "], [",
                           transposed ? stored.columns : stored.rows,
                           transposed ? stored.rows : stored.columns);
    if (stored.batch > 1)
        g_string_append_printf(key, "%" PRId64 ", ", stored.rows * stored.ld);
    g_string_append_printf(key, "%" PRId64 ", %" PRId64 "])", transposed ? 1 : stored.ld,
                           transposed ? stored.ld : 1);
}

/* Python's str() of the inputs, which Inductor compares byte for byte. */
static char *key_of(const struct tt_problem *problem)
{
    GString *key = g_string_new("(");
    if (problem->epilogue == TT_BIAS)
        g_string_append_printf(key, "(torch.%s, [%" PRId64 ", %" PRId64 "], [0, 1]), ",
                               torch_names[problem->dtype[TT_C]], problem->m, problem->n);
    append_operand(key, problem, TT_A);
    g_string_append(key, ", ");
    append_operand(key, problem, TT_B);
    g_string_append_printf(key, ")+%s", operation_of(problem)->name);
    return g_string_free(key, FALSE);
}

/* PyTorch 2.10 and 2.11 fill in no field, and ALLOW_TF32 must not be among them. */
static json_t *spell(struct instance instance, const struct operation *operation)
{
    const struct config *config = instance.config;
    const int *block = config->block;
    json_t *entry =
        json_pack("{s:s,s:i,s:i,s:i,s:i,s:i,s:i,s:b,s:s,s:b}", "template_id", operation->triton,
                  "BLOCK_M", block[AXIS_M], "BLOCK_N", block[AXIS_N], "BLOCK_K", block[AXIS_K],
                  "GROUP_M", config->group_m, "num_stages", dot_stages(config), "num_warps",
                  dot_warps(config), "EVEN_K", instance.problem->k % block[AXIS_K] == 0, "ACC_TYPE",
                  operation == &int_mm ? "tl.int32" : "tl.float32", "USE_FAST_ACCUM", false);
    dot_add_amd_options(entry, instance);
    return entry;
}

/* A hit shuts out every choice that it does not list, so it lists the vendor's library too. */
static json_t *list_choices(const struct shortlist *list, const struct tt_problem *problem)
{
    const struct operation *operation = operation_of(problem);
    json_t *choices = json_array();
    for (int i = 0; i < list->count; i++)
        json_array_append_new(
            choices, spell((struct instance){list->target, problem, &list->configs[i]}, operation));
    for (size_t i = 0; i < G_N_ELEMENTS(operation->vendor) && operation->vendor[i]; i++)
        json_array_append_new(choices, json_pack("{s:s}", "template_id", operation->vendor[i]));
    return choices;
}

/* Inductor may copy operands to make each size but 1 a multiple of 16 bytes. */
static struct tt_problem padded(struct tt_problem problem)
{
    const int step = problem.dtype[TT_A] == TT_S8 ? 1 : 128 / tt_dtype_bits(problem.dtype[TT_A]);
    const struct tt_problem before = problem;
    int64_t *sizes[] = {&problem.m, &problem.n, &problem.k};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        *sizes[i] = *sizes[i] > 1 ? tt_round_up(*sizes[i], step) : 1;
    if (problem.m != before.m || problem.k != before.k) {
        problem.transposed[TT_A] = false;
        problem.ld[TT_A] = problem.k;
    }
    if (problem.n != before.n || problem.k != before.k) {
        problem.transposed[TT_B] = false;
        problem.ld[TT_B] = problem.n;
    }
    return problem;
}

/* Inductor may move a bias into the pointwise operations that follow. */
static struct tt_problem unfused(struct tt_problem problem)
{
    problem.epilogue = 0;
    return problem;
}

/* Lists the shortlist under the problem's key, unless that is among those `written`. */
static void add_key(struct listing *listing, GHashTable *written, const struct shortlist *list,
                    struct tt_problem problem)
{
    if (!takes(list->target, &problem, nullptr))
        return;
    char *key = key_of(&problem);
    if (g_hash_table_add(written, key))
        listing_set(listing, key, list_choices(list, &problem));
}

/* The problems' own keys come first, and then those that Inductor may turn them into. */
static bool write_table(const struct export_request *request, GString *out, struct tt_error *error)
{
    g_autoptr(GArray) lists = shortlists_choose(request, key_of, error);
    if (!lists)
        return false;
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    struct listing listing = listing_begin_object(out);
    const struct shortlist *all = (const struct shortlist *)lists->data;
    for (guint i = 0; i < lists->len; i++)
        add_key(&listing, written, &all[i], all[i].key->problem);
    for (guint i = 0; i < lists->len; i++) {
        const struct tt_problem problem = all[i].key->problem;
        add_key(&listing, written, &all[i], unfused(problem));
        add_key(&listing, written, &all[i], padded(problem));
        add_key(&listing, written, &all[i], unfused(padded(problem)));
    }
    listing_end(&listing);
    return true;
}

static const struct consumer inductor = {"Inductor", takes, dot_expresses_unsplit};
const struct export_format export_inductor = {.write = write_table, .consumer = &inductor};
