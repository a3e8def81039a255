#include "src/invocation.h"

#include "src/arguments.h"
#include "src/shared_options.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_HELP = 'h', SECTION_LAST = -1 };

/* A GArray of struct argp_option that ends with {}. */
static GArray *collect_options(const struct usage *usage)
{
    static const struct argp_option help = {"help", OPTION_HELP,      nullptr,
                                            0,      "Show this help", SECTION_LAST};
    GArray *options = g_array_new(TRUE, TRUE, sizeof(struct argp_option));
    for (const struct argp_option *own = usage->options; own && (own->name || own->doc); own++)
        g_array_append_vals(options, own, 1);
    shared_options_append(options, usage->takes);
    return g_array_append_val(options, help);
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
    if (key == OPTION_HELP) {
        parser->wants_help = true;
        return true;
    }
    return key >= OPTION_FIRST_OWN
               ? parser->usage->parse(parser->settings, key, value, parser->error)
               : shared_option_parse(parser->call, key, value, parser->error);
}

static error_t on_key(int key, char *value, struct argp_state *state)
{
    struct parser *parser = state->input;
    if (key == ARGP_KEY_INIT)
        state->err_stream = nullptr; /* silences argp's own "Try --help" */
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
                           : g_build_filename(g_get_user_data_dir(), "tiletune", nullptr);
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
        g_autofree char *name = g_strconcat("tiletune ", call->argv[0], nullptr);
        argp_help(&argp, stdout, ARGP_HELP_STD_HELP, name);
        exit(EXIT_SUCCESS);
    }
    if (!parsed)
        return false;
    if (!call->db && (usage->takes & TAKES_DB))
        call->db = default_db();
    call->workload = workload_new();
    call->words = &call->argv[first_argument];
    if (!(usage->takes & TAKES_WORDS) && !arguments_read(call, usage->takes, call->words, error))
        return false;
    return call->target || !(usage->takes & NEEDS_TARGET) ||
           tt_fail(error, TT_BAD_INPUT, "name the GPU with --target, such as sm_90 or gfx942");
}

void invocation_clear(struct invocation *call)
{
    g_clear_pointer(&call->workload, workload_free);
    g_clear_pointer(&call->serving.tokens, g_array_unref);
    g_clear_pointer(&call->db, g_free);
}
