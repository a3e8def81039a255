/* tiletune export: writes stored winners for another program. */
#include "reports/export/export.h"
#include "search/coverage.h"
#include "src/commands.h"
#include "src/output.h"
#include "src/selection.h"

static bool parse_format(void *setting, [[maybe_unused]] int key, const char *name,
                         struct tt_error *error)
{
    const struct export_format **format = (const struct export_format **)setting;
    *format = export_format_named(name, error);
    return *format != nullptr;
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
    .takes = TAKES_PROBLEMS | TAKES_DB | TAKES_DEVICE | TAKES_TIMING | TAKES_OUTPUT,
    .options =
        (const struct argp_option[]){
            {"format", OPTION_FIRST_OWN, "FORMAT", 0,
             "One of:" EXPORT_FORMATS(SPACED) " (default: table). For AITER, -o names a folder", 0},
            {},
        },
    .parse = parse_format,
};

static bool write_export(const struct selection *selection, const struct export_format *format,
                         struct tt_error *error)
{
    g_autoptr(GString) content = g_string_new(nullptr), notes = g_string_new(nullptr);
    const struct export_request request = {.format = format,
                                           .db = selection->db,
                                           .device = &selection->device,
                                           .entries = selection->entries,
                                           .needs_all = selection->is_named,
                                           .notes = notes,
                                           .cover = coverage_of};
    const char *path = selection->call->output;
    if (format->is_binary && !output_avoids_terminal(path, "this format", error))
        return false;
    if (!format->write(&request, content, error) ||
        !(format->is_folder ? output_write_folder : output_write)(path, content->str, content->len,
                                                                  error))
        return false;
    fputs(notes->str, stderr);
    return true;
}

bool cmd_export(struct invocation *call, struct tt_error *error)
{
    const struct export_format *format = &export_table;
    struct selection selection = {};
    const bool done = invocation_parse(call, &usage, (void *)&format, error) &&
                      selection_open(&selection, call, error) &&
                      selection_require_winners(&selection, error) &&
                      write_export(&selection, format, error);
    selection_clear(&selection);
    return done;
}
