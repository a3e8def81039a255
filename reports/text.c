#include "reports/text.h"

#include <glib.h>

char *text_printable(const char *text)
{
    char *copy = g_utf8_make_valid(text, -1);
    for (char *c = copy; *c; c++) {
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    }
    return copy;
}
