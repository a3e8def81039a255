#include "search/gpu/vendor.h"

#include "kernels/runtime/hip.h"

struct source {
    const struct vendor_library *library;
    void *state;
    int candidates;
};

struct vendor {
    struct source sources[VENDOR_MAX_LIBRARIES];
    int source_count;
    struct tt_problem problem; /* of the last offer */
    struct vendor_offer offer;
};

const char *vendor_named_file(const struct vendor_library *library)
{
    const char *file = g_getenv(library->variable);
    return file && *file ? file : nullptr;
}

bool vendor_load_from_rocm(const struct vendor_host *host, const char *stem, int number_in_6,
                           const struct tt_symbol *symbols, size_t count, void *functions)
{
    if (host->file)
        return tt_library_open((const char *[]){host->file, nullptr}, symbols, count, functions,
                               nullptr);
    int version = 0;
    host->driver->get_version(&version);
    g_autofree char *plain = g_strconcat(stem, ".so", nullptr);
    g_autofree char *numbered =
        g_strdup_printf("%s.%d", plain, number_in_6 + (version >= 7 * TT_HIP_MAJOR));
    return tt_rocm_library_open((const char *[]){numbered, plain, nullptr}, symbols, count,
                                functions, nullptr);
}

struct vendor_factors vendor_factors(const struct tt_problem *problem, const struct tt_call *call)
{
    const double alpha = problem->epilogue & TT_ALPHA ? call->alpha : 1;
    const double beta = problem->epilogue & TT_BETA ? call->beta : 0;
    if (problem->accumulator == TT_S32)
        return (struct vendor_factors){{.s32 = 1}, {.s32 = 0}};
    if (problem->accumulator == TT_F64)
        return (struct vendor_factors){{.f64 = alpha}, {.f64 = beta}};
    return (struct vendor_factors){{.f32 = (float)alpha}, {.f32 = (float)beta}};
}

struct vendor *vendor_open(const struct vendor_library *const *libraries,
                           const struct tt_driver *driver, void *stream)
{
    struct vendor *vendor = g_new0(struct vendor, 1);
    g_autoptr(GString) names = g_string_new(nullptr);
    for (const struct vendor_library *library = nullptr; (library = *libraries); libraries++) {
        const struct vendor_host host = {driver, stream, vendor_named_file(library)};
        char version[VENDOR_VERSION_BYTES] = "";
        void *state = g_strcmp0(host.file, "none") ? library->open(&host, version) : nullptr;
        if (!state)
            continue;
        vendor->sources[vendor->source_count++] = (struct source){library, state, 0};
        g_string_append_printf(names, "%s%s %s", names->len ? ", " : "", library->name, version);
    }
    g_strlcpy(vendor->offer.library, names->str, sizeof vendor->offer.library);
    return vendor;
}

struct vendor_offer vendor_ask(struct vendor *vendor, const struct tt_problem *problem)
{
    if (tt_problem_equal(&vendor->problem, problem))
        return vendor->offer;
    vendor->problem = *problem;
    vendor->offer.candidates = 0;
    for (int i = 0; i < vendor->source_count; i++) {
        struct source *source = &vendor->sources[i];
        source->candidates = source->library->offer(source->state, problem);
        vendor->offer.candidates += source->candidates;
    }
    return vendor->offer;
}

bool vendor_queue(struct vendor *vendor, int candidate, const struct tt_call *call,
                  struct tt_error *error)
{
    for (int i = 0; i < vendor->source_count; i++) {
        const struct source *source = &vendor->sources[i];
        if (candidate < source->candidates)
            return source->library->launch(source->state, candidate, call, error);
        candidate -= source->candidates;
    }
    return tt_fail(error, TT_KERNEL, "the vendor's library no longer offers this candidate");
}
