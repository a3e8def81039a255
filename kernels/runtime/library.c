#include "kernels/runtime/library.h"

#include <dlfcn.h>
#include <string.h>

bool tt_library_open(const char *const *files, const struct tt_symbol *symbols, size_t count,
                     void *functions, struct tt_error *error)
{
    void *library = NULL;
    for (; *files && !library; files++)
        library = dlopen(*files, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return tt_fail(error, TT_ENVIRONMENT, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return tt_fail(error, TT_ENVIRONMENT, "%s", dlerror());
        memcpy((char *)functions + symbols[i].offset, (const void *)&function, sizeof function);
    }
    return true;
}
