#include "search/gpu/maker.h"

#include <stdatomic.h>

static bool fail_vendor(const struct vendor_library *library, struct tt_error *error)
{
    return tt_fail(error, TT_ENVIRONMENT,
                   "%s is '%s', which does not load as %s; correct or unset it", library->variable,
                   vendor_named_file(library), library->wanted);
}

bool maker_check_offer(const struct maker *maker, const struct vendor_offer *offer,
                       struct tt_error *error)
{
    static atomic_bool said[TT_AMD + 1][VENDOR_MAX_LIBRARIES];
    for (int i = 0; maker->libraries[i]; i++) {
        const struct vendor_library *library = maker->libraries[i];
        const char *named = vendor_named_file(library);
        if (strstr(offer->library, library->name) || g_strcmp0(named, "none") == 0)
            continue;
        if (named)
            return fail_vendor(library, error);
        if (!atomic_exchange(&said[maker->id][i], true))
            g_printerr("%s was not found, so it is not timed; %s names its file\n", library->name,
                       library->variable);
    }
    return true;
}

bool maker_check_paths(const struct maker *maker, struct tt_error *error)
{
    for (int i = 0; maker && maker->libraries[i]; i++) {
        const char *named = vendor_named_file(maker->libraries[i]);
        if (named && strchr(named, '/') && !g_file_test(named, G_FILE_TEST_IS_REGULAR))
            return fail_vendor(maker->libraries[i], error);
    }
    return true;
}
