#include "reports/export/export.h"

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
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!name || g_ascii_strcasecmp(name, formats[i].name) == 0)
            return formats[i].format;
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    }
    tt_fail(error, TT_BAD_INPUT, "unknown format '%s'; the formats are: %s", name, names->str);
    return NULL;
}

const char *export_format_name(const struct export_format *format)
{
    size_t i = 0;
    while (formats[i].format != format)
        i++;
    return formats[i].name;
}
