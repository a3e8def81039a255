#include "src/output.h"

#include <errno.h>
#include <glib.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as in Linux */

static bool fail_to_write(const char *path, const char *reason, struct tt_error *error)
{
    return tt_fail(error, TT_ENVIRONMENT, "cannot write %s: %s", path, reason);
}

/* GLib's message names its temporary file, which users never see, and ends with strerror(). */
static const char *cause_of(const GError *failure)
{
    const char *colon = g_strrstr(failure->message, ": ");
    return colon ? colon + strlen(": ") : failure->message;
}

/* The descriptor of ours that a path such as /dev/fd/1 stands for, or -1. */
static int descriptor_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real = realpath(folder, nullptr), *ours = realpath("/proc/self/fd", nullptr);
    gint64 number = -1;
    if (real && g_strcmp0(real, ours) == 0)
        g_ascii_string_to_signed(name, 10, 0, INT_MAX, &number, nullptr);
    return (int)number;
}

/* Where symbolic links lead: to a descriptor, or a file that need not exist. Null for a loop. */
static char *follow_links(const char *path)
{
    g_autofree char *end = g_strdup(path);
    for (int i = 0; i <= MOST_LINKS; i++) {
        g_autofree char *link = descriptor_of(end) < 0 ? g_file_read_link(end, nullptr) : nullptr;
        if (!link)
            return g_steal_pointer(&end);
        g_autofree char *folder = g_path_get_dirname(end);
        g_free(end);
        end = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, nullptr);
    }
    return nullptr;
}

/* Closes the file, which may be null. A failure sets errno. */
static bool write_and_close(FILE *file, const void *data, size_t size)
{
    if (!file)
        return false;
    const bool written = fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

static bool is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

bool output_avoids_terminal(const char *path, const char *what, struct tt_error *error)
{
    return path || !isatty(STDOUT_FILENO) ||
           tt_fail(error, TT_BAD_INPUT, "%s is not for the terminal; give -o FILE", what);
}

bool output_write(const char *path, const void *data, size_t size, struct tt_error *error)
{
    if (is_standard_output(path)) {
        fwrite(data, 1, size, stdout); /* main() checks the stream */
        return true;
    }
    g_autofree char *target = follow_links(path);
    if (!target)
        return fail_to_write(path, g_strerror(ELOOP), error);

    /* A rename would destroy a pipe or a device, and take a file away from under a descriptor. */
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const int descriptor = descriptor_of(target);
    if (descriptor >= 0 || (exists && !S_ISREG(old.st_mode))) {
        FILE *file = descriptor >= 0 ? fdopen(dup(descriptor), "w") : fopen(path, "we");
        return write_and_close(file, data, size) || fail_to_write(path, g_strerror(errno), error);
    }

    const mode_t mode = exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
    g_autoptr(GError) failure = nullptr;
    if (!g_file_set_contents_full(target, data, (gssize)size,
                                  G_FILE_SET_CONTENTS_CONSISTENT |
                                      G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                  (int)mode, &failure))
        return fail_to_write(path, cause_of(failure), error);
    if (exists)
        chmod(target, mode); /* for what the umask took away; some file systems have no modes */
    return true;
}

bool output_write_folder(const char *path, const void *data, size_t size, struct tt_error *error)
{
    if (is_standard_output(path))
        return output_write(path, data, size, error);
    if (g_mkdir_with_parents(path, ACCESSPERMS) != 0)
        return fail_to_write(path, g_strerror(errno), error);
    json_auto_t *files = json_loadb(data, size, 0, nullptr);
    const char *name = nullptr;
    json_t *content = nullptr;
    json_object_foreach (files, name, content) {
        g_autofree char *file = g_build_filename(path, name, nullptr);
        g_autofree char *dump = json_dumps(content, JSON_INDENT(4));
        g_autofree char *text = g_strconcat(dump, "\n", nullptr);
        if (!output_write(file, text, strlen(text), error))
            return false;
    }
    return true;
}
