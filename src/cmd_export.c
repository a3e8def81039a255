/* tiletune export: writes stored winners for another program. */
#include "reports/export/export.h"
#include "search/coverage.h"
#include "src/commands.h"
#include "src/output.h"
#include "src/selection.h"

#include <unistd.h>

struct settings {
    const struct export_format *format;
    const char *path;
};

enum { OPTION_OUTPUT = 'o', OPTION_FORMAT = OPTION_FIRST_OWN };

static bool parse_option(void *context, int key, const char *value, struct tt_error *error)
{
    struct settings *settings = context;
    if (key == OPTION_OUTPUT)
        settings->path = value;
    else
        settings->format = export_format_named(value, error);
    return settings->format != NULL;
}

#define SPACED(id, name) " " name

static const struct usage usage = {
    .arguments = "[PROBLEMS]",
    .doc = "Write the winners of the problems, or all winners, as a table for other programs. "
           "Needs no GPU.\v"
           "Examples:\n"
           "  tiletune export -o table.json\n"
           "  tiletune export model.csv --timing separated --device H100\n"
           "  tiletune export --format inductor -o inductor.json",
    .takes = TAKES_PROBLEMS | TAKES_DB | TAKES_DEVICE | TAKES_TIMING,
    .options =
        (const struct argp_option[]){
            {"format", OPTION_FORMAT, "FORMAT", 0,
             "One of:" EXPORT_FORMATS(SPACED) " (default: table)", 0},
            {"output", OPTION_OUTPUT, "PATH", 0,
             "The file to write, or for AITER the folder (default: standard output)", 0},
            {0},
        },
    .parse = parse_option,
};

static bool write_export(const struct selection *selection, bool named,
                         const struct settings *settings, struct tt_error *error)
{
    g_autoptr(GString) content = g_string_new(NULL), notes = g_string_new(NULL);
    const struct export_request request = {.db = selection->db,
                                           .device = &selection->device,
                                           .entries = selection->entries,
                                           .needs_all = named,
                                           .notes = notes,
                                           .cover = coverage_of};
    const struct export_format *format = settings->format;
    if (format->is_binary && !settings->path && isatty(STDOUT_FILENO))
        return tt_fail(error, TT_BAD_INPUT, "this format is not for the terminal; give -o FILE");
    if (!format->write(&request, content, error) ||
        !(format->is_folder ? output_write_folder : output_write)(settings->path, content->str,
                                                                  content->len, error))
        return false;
    fputs(notes->str, stderr);
    return true;
}

bool cmd_export(struct invocation *call, struct tt_error *error)
{
    struct settings settings = {.format = export_format_named(NULL, error)};
    struct selection selection = {0};
    const bool done =
        invocation_parse(call, &usage, &settings, error) &&
        selection_open(&selection, call, error) &&
        selection_require_winners(&selection, call, error) &&
        write_export(&selection, workload_count(call->workload) > 0, &settings, error);
    selection_clear(&selection);
    return done;
}
