#include "kernels/runtime/tiletune.h"

#include "kernels/runtime/loaded_bundle.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define X(id, name) static_assert(TILETUNE_##id == 1 << TT_STEP_##id, name);
TT_EPILOGUE_STEPS(X)
#undef X

/* A public type is the internal one plus 1. Both lists only grow at their ends. */
static_assert(TILETUNE_S32 - 1 == TT_DTYPE_COUNT - 1, "a new type belongs in tiletune.h too");

/* A stretch, filed for a binary search. */
struct filed {
    uint64_t digest; /* of its problem without M */
    struct tt_stretch stretch;
};

struct tiletune_bundle {
    char *file;
    struct tt_bundle content;
    unsigned flags;
    struct filed *index; /* of all stretches */
    struct tt_loaded_bundle loaded;
};

/* ---- Reasons */

static thread_local const char *reason = "";

static enum tiletune_status refuse(enum tiletune_status status, const char *why)
{
    reason = why;
    return status;
}

static enum tiletune_status fail(enum tiletune_status status, const struct tt_error *error)
{
    static thread_local struct tt_error kept;
    kept = *error;
    return refuse(status, kept.message);
}

const char *tiletune_reason(void)
{
    return reason;
}

/* ---- Opening */

static bool read_file(struct tiletune_bundle *bundle, const char *path, struct tt_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return tt_fail(error, TT_BAD_INPUT, "%s", strerror(errno));
    struct stat status;
    bundle->file = fstat(fileno(file), &status) == 0 ? malloc(status.st_size + 1) : nullptr;
    const size_t size = bundle->file ? fread(bundle->file, 1, status.st_size, file) : 0;
    const bool read =
        (bundle->file && !ferror(file)) || tt_fail(error, TT_BAD_INPUT, "%s", strerror(errno));
    fclose(file);
    return read && tt_bundle_decode(&bundle->content, bundle->file, size, error);
}

/* Stretches that overlap compare equal, so one of a single M finds the one that holds it. */
static int compare_filed(const void *first, const void *second)
{
    const struct filed *a = first, *b = second;
    if (a->digest != b->digest)
        return a->digest < b->digest ? -1 : 1;
    return (a->stretch.first_m > b->stretch.last_m) - (a->stretch.last_m < b->stretch.first_m);
}

static bool make_index(struct tiletune_bundle *bundle, struct tt_error *error)
{
    const struct tt_bundle *content = &bundle->content;
    bundle->index = calloc(content->stretch_count + 1, sizeof *bundle->index);
    if (!bundle->index)
        return tt_fail(error, TT_ENVIRONMENT, "%s", strerror(ENOMEM));
    for (size_t i = 0; i < content->stretch_count; i++) {
        const struct tt_stretch *stretch = &content->stretches[i];
        const struct tt_problem *problem = &content->kernels[stretch->kernel].problem;
        bundle->index[i] = (struct filed){tt_digest_without_m(problem), *stretch};
    }
    qsort(bundle->index, content->stretch_count, sizeof *bundle->index, compare_filed);
    return true;
}

static enum tiletune_status status_of_gpu_failure(const struct tt_error *error)
{
    return error->status == TT_NEGATIVE ? TILETUNE_WRONG_DEVICE : TILETUNE_DRIVER_FAILED;
}

static enum tiletune_status fill(struct tiletune_bundle *bundle, const char *path,
                                 struct tt_error *error)
{
    if (!read_file(bundle, path, error) || !make_index(bundle, error))
        return TILETUNE_BAD_BUNDLE;
    const bool any_model = bundle->flags & TILETUNE_ANY_MODEL;
    return tt_bundle_load(&bundle->loaded, &bundle->content, any_model, error)
               ? TILETUNE_OK
               : status_of_gpu_failure(error);
}

enum tiletune_status tiletune_open(const char *path, unsigned flags,
                                   struct tiletune_bundle **bundle)
{
    *bundle = nullptr;
    if (!path || flags & ~(unsigned)(TILETUNE_EVEN_IF_SLOWER | TILETUNE_ANY_MODEL))
        return refuse(TILETUNE_BAD_ARGUMENT, "the path is NULL, or a flag is unknown");
    struct tiletune_bundle *opened = calloc(1, sizeof *opened);
    if (!opened)
        return refuse(TILETUNE_BAD_BUNDLE, strerror(ENOMEM));
    opened->flags = flags;
    struct tt_error error = {};
    const enum tiletune_status status = fill(opened, path, &error);
    if (status == TILETUNE_OK) {
        *bundle = opened;
        return status;
    }
    tiletune_close(opened);
    tt_error_prefix(&error, "%s", path);
    return fail(status, &error);
}

void tiletune_close(struct tiletune_bundle *bundle)
{
    if (!bundle)
        return;
    tt_bundle_unload(&bundle->loaded);
    tt_bundle_clear(&bundle->content);
    free(bundle->index);
    free(bundle->file);
    free(bundle);
}

const char *tiletune_table(const struct tiletune_bundle *bundle)
{
    return bundle->content.table.data;
}

/* ---- Finding */

static bool is_well_formed(const struct tiletune_problem *given)
{
    const int64_t sizes =
        given->m | given->n | given->k | given->batch | given->lda | given->ldb | given->ldc;
    const unsigned most = TILETUNE_S32;
    return sizes >= 0 && given->a_type <= most && given->b_type <= most && given->c_type <= most &&
           given->accumulator <= most && (unsigned)given->layout <= TILETUNE_TT;
}

static enum tt_dtype type_or(enum tiletune_type type, enum tt_dtype otherwise)
{
    return type == TILETUNE_DEFAULT_TYPE ? otherwise : (enum tt_dtype)(type - 1);
}

static struct tt_problem with_defaults(const struct tiletune_problem *given)
{
    static const char *const layouts[] = {
        [TILETUNE_NT] = "nt", [TILETUNE_NN] = "nn", [TILETUNE_TN] = "tn", [TILETUNE_TT] = "tt"};
    struct tt_problem problem = tt_problem_dense(
        given->m, given->n, given->k, type_or(given->a_type, TT_BF16), layouts[given->layout]);
    const int64_t strides[] = {given->lda, given->ldb, given->ldc};
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        if (strides[operand])
            problem.ld[operand] = strides[operand];
    }
    if (given->batch)
        problem.batch = given->batch;
    problem.dtype[TT_B] = type_or(given->b_type, problem.dtype[TT_B]);
    problem.dtype[TT_C] = type_or(given->c_type, problem.dtype[TT_C]);
    problem.accumulator = type_or(given->accumulator, problem.accumulator);
    problem.epilogue = given->epilogue;
    problem.batch_invariant = given->batch_invariant;
    return problem;
}

struct match {
    struct tt_problem problem;
    const struct tt_bundled_kernel *kernel;
};

static enum tiletune_status look_up(const struct tiletune_bundle *bundle,
                                    const struct tiletune_problem *given, struct match *match)
{
    static const char no_kernel[] = "the bundle has no kernel for these sizes, types and strides";
    if (!is_well_formed(given))
        return refuse(TILETUNE_BAD_ARGUMENT, "a size is negative, or a type or layout is unknown");
    const struct tt_problem wanted = with_defaults(given);
    const struct filed key = {tt_digest_without_m(&wanted),
                              {.first_m = wanted.m, .last_m = wanted.m}};
    const struct filed *found =
        bsearch(&key, bundle->index, bundle->content.stretch_count, sizeof key, compare_filed);
    if (!found)
        return refuse(TILETUNE_NOT_COVERED, no_kernel);
    match->kernel = &bundle->content.kernels[found->stretch.kernel];
    match->problem = match->kernel->problem;
    match->problem.m = wanted.m;
    if (!tt_problem_equal(&match->problem, &wanted))
        return refuse(TILETUNE_NOT_COVERED, no_kernel);
    if (found->stretch.vendor_is_faster && !(bundle->flags & TILETUNE_EVEN_IF_SLOWER))
        return refuse(TILETUNE_NOT_COVERED, "the vendor's library is faster");
    return TILETUNE_OK;
}

enum tiletune_status tiletune_find(const struct tiletune_bundle *bundle,
                                   const struct tiletune_problem *problem,
                                   struct tiletune_kernel *kernel)
{
    struct match match;
    const enum tiletune_status status = look_up(bundle, problem, &match);
    *kernel = (struct tiletune_kernel){};
    if (status == TILETUNE_OK) {
        kernel->workspace_bytes = tt_workspace_bytes(&match.kernel->recipe, &match.problem);
        kernel->tuned_m = match.kernel->problem.m;
    }
    return status;
}

/* ---- Launching */

static struct tt_call call_of(const struct tiletune_operands *given)
{
    return (struct tt_call){
        .operands = {(uintptr_t)given->a, (uintptr_t)given->b, (uintptr_t)given->c},
        .workspace = (uintptr_t)given->workspace,
        .alpha = given->alpha,
        .beta = given->beta,
        .arrays = {[TT_ARRAY_SCALE_A] = (uintptr_t)given->scale_a,
                   [TT_ARRAY_SCALE_B] = (uintptr_t)given->scale_b,
                   [TT_ARRAY_ROW_SCALE] = (uintptr_t)given->row_scale,
                   [TT_ARRAY_COLUMN_SCALE] = (uintptr_t)given->column_scale,
                   [TT_ARRAY_BIAS] = (uintptr_t)given->bias,
                   [TT_ARRAY_OUT_SCALE] = (uintptr_t)given->out_scale},
    };
}

static enum tiletune_status check_call(const struct match *match, const struct tt_call *call,
                                       size_t workspace_bytes)
{
    const uint64_t needed = tt_workspace_bytes(&match->kernel->recipe, &match->problem);
    if (needed && (workspace_bytes < needed || !call->workspace))
        return refuse(TILETUNE_BAD_ARGUMENT, "the workspace is smaller than tiletune_find() asks");
    uint64_t all = needed ? call->workspace : 0;
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        if (!call->operands[operand])
            return refuse(TILETUNE_BAD_ARGUMENT, "A, B or C is NULL");
        all |= call->operands[operand];
    }
    for (enum tt_array array = 0; match->problem.epilogue && array < TT_ARRAY_COUNT; array++) {
        if (tt_problem_array(&match->problem, array).columns == 0)
            continue;
        if (!call->arrays[array])
            return refuse(TILETUNE_BAD_ARGUMENT, "a scale or the bias of the epilogue is NULL");
        all |= call->arrays[array];
    }
    return all % TT_TMA_ALIGNMENT == 0
               ? TILETUNE_OK
               : refuse(TILETUNE_NOT_COVERED, "an address is not a multiple of 16");
}

enum tiletune_status tiletune_launch(const struct tiletune_bundle *bundle,
                                     const struct tiletune_problem *problem,
                                     const struct tiletune_operands *operands, void *stream)
{
    const struct tt_call call = call_of(operands);
    struct match match;
    enum tiletune_status status = look_up(bundle, problem, &match);
    if (status == TILETUNE_OK)
        status = check_call(&match, &call, operands->workspace_bytes);
    struct tt_error error;
    if (status == TILETUNE_OK &&
        !tt_bundle_launch(&bundle->loaded, match.kernel, &match.problem, &call, stream, &error))
        status = fail(status_of_gpu_failure(&error), &error);
    return status;
}
