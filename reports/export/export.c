#include "reports/export/export.h"

export_format *export_format_named(const char *name, struct tt_error *error)
{
    static const struct {
        const char *name;
        export_format *write;
    } formats[] = {
#define X(id) {#id, export_##id},
        EXPORT_FORMATS(X)
#undef X
    };
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!name || g_ascii_strcasecmp(name, formats[i].name) == 0)
            return formats[i].write;
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    }
    tt_fail(error, TT_BAD_INPUT, "unknown format '%s'; the formats are: %s", name, names->str);
    return NULL;
}
