#include "kernels/runtime/library.h"

#include <dlfcn.h>
#include <string.h>

/* A second version of a library that the process has would not know the first one's handles. */
static void *find_loaded(const char *const *files)
{
    void *library = nullptr;
    for (; *files && !library; files++)
        library = dlopen(*files, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
    return library;
}

/* A file that is there and lacks a library of its own says more than those that are not there. */
static void *load_first(const char *const *files, struct tt_error *error)
{
    for (const char *const *file = files; *file; file++) {
        void *library = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
        if (library)
            return library;
        const char *cause = dlerror();
        if (file == files || strncmp(cause, *file, strlen(*file)) != 0)
            tt_fail(error, TT_ENVIRONMENT, "%s", cause);
    }
    return nullptr;
}

bool tt_library_open(const char *const *files, const struct tt_symbol *symbols, size_t count,
                     void *functions, struct tt_error *error)
{
    struct tt_error absence = {};
    void *library = find_loaded(files);
    if (!library)
        library = load_first(files, &absence);
    if (!library)
        return tt_fail(error, TT_ENVIRONMENT, "%s", absence.message);
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return tt_fail(error, TT_ENVIRONMENT, "%s", dlerror());
        memcpy((char *)functions + symbols[i].offset, (const void *)&function, sizeof function);
    }
    return true;
}
