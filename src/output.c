#include "src/output.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* For a pipe or a device, which a rename would destroy. */
static bool write_in_place(const char *path, const void *data, size_t size, struct tt_error *error)
{
    FILE *file = fopen(path, "we");
    if (file) {
        const bool written = fwrite(data, 1, size, file) == size;
        if (fclose(file) == 0 && written)
            return true;
    }
    return tt_fail(error, TT_ENVIRONMENT, "cannot write %s: %s", path, g_strerror(errno));
}

bool output_write(const char *path, const void *data, size_t size, struct tt_error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        fwrite(data, 1, size, stdout); /* main() checks the stream */
        return true;
    }
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_in_place(path, data, size, error);

    g_autofree char *target = realpath(path, NULL); /* a symbolic link stays one */
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents(target ? target : path, data, (gssize)size, &failure) ||
           tt_fail(error, TT_ENVIRONMENT, "cannot write %s: %s", path, failure->message);
}
