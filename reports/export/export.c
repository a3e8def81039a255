#include "reports/export/export.h"

#include "kernels/problem_fields.h"

static const struct {
    const char *name;
    const struct export_format *format;
} formats[] = {
#define X(id, name) {name, &export_##id},
    EXPORT_FORMATS(X)
#undef X
};

const struct export_format *export_format_named(const char *name, struct tt_error *error)
{
    g_autoptr(GString) names = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return formats[i].format;
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    }
    tt_fail(error, TT_BAD_INPUT, "unknown format '%s'; the formats are: %s", name, names->str);
    return nullptr;
}

const char *export_format_name(const struct export_format *format)
{
    size_t i = 0;
    while (formats[i].format != format)
        i++;
    return formats[i].name;
}

char *export_key_text(const struct db_key *key)
{
    g_autofree char *problem = problem_to_text(&key->problem);
    return g_strdup_printf("%s, %s", problem, timing_name(key->timing));
}

void export_note_omission(const struct export_request *request, const struct db_key *key,
                          const char *reason)
{
    g_autofree char *text = export_key_text(key);
    g_string_append_printf(request->notes, "left out %s: %s\n", text, reason);
}

bool export_leave_out(const struct export_request *request, const struct db_key *key,
                      struct tt_error *error)
{
    export_note_omission(request, key, error->message);
    g_autofree char *text = export_key_text(key);
    tt_error_prefix(error, "%s", text);
    return !request->needs_all && error->status == TT_NEGATIVE;
}

bool export_fail_empty(struct tt_error *error)
{
    return tt_error_prefix(error, "no problem can be exported; for example");
}
