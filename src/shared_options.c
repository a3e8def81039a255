#include "src/shared_options.h"

enum {
    OPTION_JOBS = 'j',
    OPTION_OUTPUT = 'o',
    OPTION_DB = 0x100,
    OPTION_DEVICE,
    OPTION_TIMING,
    OPTION_JSON,
    OPTION_TARGET,
    OPTION_TIMEOUT,
    OPTION_MEMORY,
    OPTION_ALLOW_BUSY,
    OPTION_TOKENS,
    OPTION_TP,
    OPTION_UNFUSED,
    OPTION_FIRST_FIELD,
};
static_assert(OPTION_FIRST_FIELD + FIELD_COUNT <= OPTION_FIRST_OWN);

/* The sections of --help, after the command's own options. */
enum { SECTION_SHARED = 100, SECTION_LAB, SECTION_PROBLEM, SECTION_MODEL };

static const struct {
    unsigned takes;
    struct argp_option option;
} shared_options[] = {
    {TAKES_DB,
     {"db", OPTION_DB, "DIR", 0,
      "The database (default: $TILETUNE_DB, else $XDG_DATA_HOME/tiletune)", SECTION_SHARED}},
    {TAKES_DEVICE,
     {"device", OPTION_DEVICE, "DEVICE", 0,
      "To run kernels: cuda:N, hip:N, sim:TARGET, or all for tune. To read results: a stored "
      "device's name, or sim:TARGET",
      SECTION_SHARED}},
    {TAKES_TIMING,
     {"timing", OPTION_TIMING, "REGIME", 0,
      "How timed launches follow each other: chained (default), separated by another kernel as "
      "in a model, or hot, on operands that stay in cache",
      SECTION_SHARED}},
    {TAKES_JSON,
     {"json", OPTION_JSON, nullptr, 0, "Print JSON instead of a table", SECTION_SHARED}},
    {TAKES_OUTPUT,
     {"output", OPTION_OUTPUT, "PATH", 0, "Where to write (default: standard output)",
      SECTION_SHARED}},
    {NEEDS_TARGET,
     {"target", OPTION_TARGET, "TARGET", 0, "The GPU's architecture, such as sm_90 or gfx942",
      SECTION_SHARED}},
    {TAKES_LAB,
     {"jobs", OPTION_JOBS, "N", 0, "Build N kernels at a time (default: one a core)", SECTION_LAB}},
    {TAKES_LAB,
     {"timeout", OPTION_TIMEOUT, "S", 0,
      "Seconds that one launch may take, beyond 1,000 times the problem's time at the GPU's peak "
      "rates (default: 10)",
      SECTION_LAB}},
    {TAKES_LAB,
     {"memory", OPTION_MEMORY, "SIZE", 0, "Allocate at most this much on a GPU, such as 4G",
      SECTION_LAB}},
    {TAKES_LAB,
     {"allow-busy", OPTION_ALLOW_BUSY, nullptr, 0, "Go on even if another job seems to use the GPU",
      SECTION_LAB}},
    {TAKES_PROBLEMS,
     {nullptr, 0, nullptr, 0,
      "A problem is MxNxK, for row-major C[M,N] = A[M,K] * B[K,N], or comes from a file: CSV, a "
      "model's config.json, or a log of TunableOp, cuBLASLt, hipBLASLt or rocBLAS. These options "
      "apply to all problems, except where a CSV file or a log has a value of its own:",
      SECTION_PROBLEM}},
    {TAKES_PROBLEMS, {nullptr, 0, nullptr, 0, "For a model's config.json:", SECTION_MODEL}},
    {TAKES_PROBLEMS,
     {"tokens", OPTION_TOKENS, "M,...", 0, "The numbers of tokens in a step", SECTION_MODEL}},
    {TAKES_PROBLEMS,
     {"tp", OPTION_TP, "N", 0, "GPUs that share each layer (default: 1)", SECTION_MODEL}},
    {TAKES_PROBLEMS,
     {"unfused", OPTION_UNFUSED, nullptr, 0,
      "The projections as Transformers runs them, not as servers fuse them", SECTION_MODEL}},
};

static const struct argp_option field_options[] = {
#define X(id, name, placeholder, help) \
    {#name, OPTION_FIRST_FIELD + FIELD_##id, placeholder, 0, help, SECTION_PROBLEM},
    FIELDS(X)
#undef X
};

void shared_options_append(GArray *options, unsigned takes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shared_options); i++) {
        if (takes & shared_options[i].takes)
            g_array_append_val(options, shared_options[i].option);
    }
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        struct argp_option option = field_options[field];
        if (field == FIELD_BATCH_INVARIANT) {
            option.name = "batch-invariant";
            option.flags = OPTION_ARG_OPTIONAL;
        }
        if ((takes & TAKES_PROBLEMS) && !(FIELD_BIT(field) & FIELDS_SHAPE))
            g_array_append_val(options, option);
    }
}

/* Timing needs its workspaces, and operands that far outgrow L2. */
static bool parse_memory(const char *text, int64_t *bytes, struct tt_error *error)
{
    return option_bytes("--memory", text, bytes, error) &&
           (*bytes >= INT64_C(1) << 30 ||
            tt_fail(error, TT_BAD_INPUT, "--memory is '%s': true times need at least 1G", text));
}

bool shared_option_parse(struct invocation *call, int key, const char *value,
                         struct tt_error *error)
{
    switch (key) {
    case OPTION_DB:
        g_free(call->db);
        call->db = g_strdup(value);
        return *value || tt_fail(error, TT_BAD_INPUT, "--db is empty; give a folder");
    case OPTION_DEVICE:
        call->device = value;
        return true;
    case OPTION_TIMING:
        call->timing_given = true;
        return timing_parse(value, &call->timing, error);
    case OPTION_JSON:
        call->json = true;
        return true;
    case OPTION_OUTPUT:
        call->output = value;
        return true;
    case OPTION_TARGET:
        call->target = target_find(value, error);
        return call->target != nullptr;
    case OPTION_JOBS:
        return option_integer("--jobs", value, 1, BUILDER_MAX_JOBS, &call->lab.jobs, error);
    case OPTION_TIMEOUT:
        return option_seconds("--timeout", value, &call->lab.timeout_s, error);
    case OPTION_MEMORY:
        return parse_memory(value, &call->lab.gpu.memory_bytes, error);
    case OPTION_ALLOW_BUSY:
        call->lab.gpu.allow_busy = true;
        return true;
    case OPTION_TOKENS:
        if (!call->serving.tokens)
            call->serving.tokens = g_array_new(FALSE, FALSE, sizeof(int));
        return option_integers("--tokens", value, 1, TT_MAX_DIMENSION, call->serving.tokens, error);
    case OPTION_TP:
        return option_integer("--tp", value, 1, SERVING_MAX_TP, &call->serving.tp, error);
    case OPTION_UNFUSED:
        call->serving.unfused = true;
        return true;
    default:
        return problem_draft_set(&call->problem_options, key - OPTION_FIRST_FIELD,
                                 value ? value : "true", error);
    }
}
