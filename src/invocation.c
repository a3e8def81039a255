#include "src/invocation.h"

#include "src/arguments.h"
#include "src/readers/number.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPTION_HELP = 'h',
    OPTION_DB = 0x100,
    OPTION_DEVICE,
    OPTION_TIMING,
    OPTION_JSON,
    OPTION_TOKENS,
    OPTION_TP,
    OPTION_UNFUSED,
    OPTION_FIRST_FIELD,
};

/* The sections of --help, after the command's own options. */
enum { SECTION_SHARED = 100, SECTION_PROBLEM, SECTION_MODEL, SECTION_LAST = -1 };

static const struct {
    unsigned takes; /* 0 for every command */
    struct argp_option option;
} shared_options[] = {
    {TAKES_DB,
     {"db", OPTION_DB, "DIR", 0,
      "The database (default: $TILETUNE_DB, else $XDG_DATA_HOME/tiletune)", SECTION_SHARED}},
    {TAKES_DEVICE,
     {"device", OPTION_DEVICE, "DEVICE", 0,
      "The GPU: cuda:N, hip:N, all when tuning, sim:TARGET for the simulator, or when reading "
      "results a "
      "stored device's "
      "name",
      SECTION_SHARED}},
    {TAKES_TIMING,
     {"timing", OPTION_TIMING, "REGIME", 0,
      "How timed launches follow each other: chained (default), separated by another kernel as "
      "in a model, or hot, on operands that stay in cache",
      SECTION_SHARED}},
    {TAKES_JSON, {"json", OPTION_JSON, NULL, 0, "Print JSON instead of a table", SECTION_SHARED}},
    {TAKES_PROBLEMS,
     {NULL, 0, NULL, 0,
      "A problem is MxNxK, for row-major C[M,N] = A[M,K] * B[K,N], or comes from a file: CSV, a "
      "model's config.json, or a log of TunableOp, cuBLASLt, hipBLASLt or rocBLAS. These options "
      "apply to all problems, except where a CSV file or a log has a value of its own:",
      SECTION_PROBLEM}},
    {TAKES_PROBLEMS, {NULL, 0, NULL, 0, "For a model's config.json:", SECTION_MODEL}},
    {TAKES_PROBLEMS,
     {"tokens", OPTION_TOKENS, "M,...", 0, "The numbers of tokens in a step", SECTION_MODEL}},
    {TAKES_PROBLEMS,
     {"tp", OPTION_TP, "N", 0, "GPUs that share each layer (default: 1)", SECTION_MODEL}},
    {TAKES_PROBLEMS,
     {"unfused", OPTION_UNFUSED, NULL, 0,
      "The projections as Transformers runs them, not as servers fuse them", SECTION_MODEL}},
    {0, {"help", OPTION_HELP, NULL, 0, "Show this help", SECTION_LAST}},
};

static const struct argp_option field_options[] = {
#define X(id, name, placeholder, help) \
    {#name, OPTION_FIRST_FIELD + FIELD_##id, placeholder, 0, help, SECTION_PROBLEM},
    FIELDS(X)
#undef X
};

/* A GArray of struct argp_option that ends with {0}. */
static GArray *collect_options(const struct usage *usage)
{
    GArray *options = g_array_new(TRUE, TRUE, sizeof(struct argp_option));
    for (const struct argp_option *own = usage->options; own && (own->name || own->doc); own++)
        g_array_append_vals(options, own, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(shared_options); i++) {
        if ((usage->takes & shared_options[i].takes) == shared_options[i].takes)
            g_array_append_val(options, shared_options[i].option);
    }
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        struct argp_option option = field_options[field];
        if (field == FIELD_BATCH_INVARIANT) {
            option.name = "batch-invariant";
            option.flags = OPTION_ARG_OPTIONAL;
        }
        if ((usage->takes & TAKES_PROBLEMS) && !(FIELD_BIT(field) & FIELDS_SHAPE))
            g_array_append_val(options, option);
    }
    return options;
}

struct parser {
    struct invocation *call;
    const struct usage *usage;
    void *settings;
    struct tt_error *error;
    bool refused, wants_help;
};

static bool parse_option(struct parser *parser, int key, const char *value)
{
    struct invocation *call = parser->call;
    switch (key) {
    case OPTION_HELP:
        parser->wants_help = true;
        return true;
    case OPTION_DB:
        g_free(call->db);
        call->db = g_strdup(value);
        return *value || tt_fail(parser->error, TT_BAD_INPUT, "--db is empty; give a folder");
    case OPTION_DEVICE:
        call->device = value;
        return true;
    case OPTION_TIMING:
        call->timing_given = true;
        return timing_parse(value, &call->timing, parser->error);
    case OPTION_JSON:
        call->json = true;
        return true;
    case OPTION_TOKENS:
        return arguments_read_tokens(&call->serving, value, parser->error);
    case OPTION_TP:
        return option_integer("--tp", value, 1, SERVING_MAX_TP, &call->serving.tp, parser->error);
    case OPTION_UNFUSED:
        call->serving.unfused = true;
        return true;
    default:
        break;
    }
    if (key < OPTION_FIRST_FIELD || key >= OPTION_FIRST_OWN)
        return parser->usage->parse(parser->settings, key, value, parser->error);
    return problem_draft_set(&call->problem_options, key - OPTION_FIRST_FIELD,
                             value ? value : "true", parser->error);
}

static error_t on_key(int key, char *value, struct argp_state *state)
{
    struct parser *parser = state->input;
    if (key == ARGP_KEY_INIT)
        state->err_stream = NULL; /* silences argp's own "Try --help" */
    if (key == ARGP_KEY_ARG || key >= ARGP_KEY_END)
        return ARGP_ERR_UNKNOWN;
    parser->refused = !parse_option(parser, key, value);
    return parser->refused ? EINVAL : 0;
}

/*
 * Parses the options, and leaves the other words in argv from `first_argument` on.
 *
 * Only getopt knows what is wrong with an option, and it tells nobody but stderr. glibc lets that
 * variable be assigned, so the complaint is caught and reported like any other error.
 */
static bool parse_options(const struct argp *argp, struct parser *parser, int *first_argument)
{
    char complaint[256] = "";
    FILE *const real_stderr = stderr;
    FILE *const catcher = fmemopen(complaint, sizeof complaint - 1, "w");
    if (!catcher)
        return tt_fail(parser->error, TT_ENVIRONMENT, "out of memory");
    struct invocation *call = parser->call;
    stderr = catcher;
    const error_t failure = argp_parse(argp, call->argc, call->argv, ARGP_NO_HELP | ARGP_NO_EXIT,
                                       first_argument, parser);
    stderr = real_stderr;
    fclose(catcher);
    if (!failure || parser->refused)
        return !failure;
    const char *after_name = strstr(complaint, ": ");
    g_strchomp(complaint);
    return tt_fail(parser->error, TT_BAD_INPUT, "%s; see 'tiletune %s --help'",
                   after_name ? after_name + 2 : g_strerror(failure), call->argv[0]);
}

static char *default_db(void)
{
    const char *named = g_getenv("TILETUNE_DB");
    return named && *named ? g_strdup(named)
                           : g_build_filename(g_get_user_data_dir(), "tiletune", NULL);
}

bool invocation_parse(struct invocation *call, const struct usage *usage, void *settings,
                      struct tt_error *error)
{
    g_autoptr(GArray) options = collect_options(usage);
    const struct argp argp = {
        .options = &g_array_index(options, struct argp_option, 0),
        .parser = on_key,
        .args_doc = usage->arguments,
        .doc = usage->doc,
    };
    struct parser parser = {.call = call, .usage = usage, .settings = settings, .error = error};
    int first_argument = 0;
    const bool parsed = parse_options(&argp, &parser, &first_argument);
    if (parser.wants_help) {
        g_autofree char *name = g_strconcat("tiletune ", call->argv[0], NULL);
        argp_help(&argp, stdout, ARGP_HELP_STD_HELP, name);
        exit(EXIT_SUCCESS);
    }
    if (!parsed)
        return false;
    if (!call->db && (usage->takes & TAKES_DB))
        call->db = default_db();
    call->workload = workload_new();
    call->words = &call->argv[first_argument];
    return (usage->takes & TAKES_WORDS) || arguments_read(call, usage->takes, call->words, error);
}

void invocation_clear(struct invocation *call)
{
    g_clear_pointer(&call->workload, workload_free);
    g_clear_pointer(&call->serving.tokens, g_array_unref);
    g_clear_pointer(&call->db, g_free);
}

bool option_integer(const char *name, const char *text, int least, int most, int *value,
                    struct tt_error *error)
{
    int64_t number = 0;
    if (!number_parse(name, text, least, most, &number, error))
        return false;
    *value = (int)number;
    return true;
}
