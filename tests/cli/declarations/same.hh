// For checking our declarations against a maker's headers. It is C++ because some of those are.
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// Whether two types travel alike through a call. Our device addresses are integers, our enums are
// ints and our handles point to void, so only sizes count, and what is a float.
template <class Ours, class Theirs> constexpr bool alike()
{
    if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
        using Target = std::remove_cv_t<std::remove_pointer_t<Ours>>;
        if constexpr (!std::is_void_v<Target>)
            return alike<Target, std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
    }
    return sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
}

template <class Ours> struct called;
template <class Result, class... Parameters> struct called<Result(Parameters...)> {
    template <class TheirResult, class... Theirs>
    static constexpr bool like(TheirResult (*)(Theirs...))
    {
        return alike<Result, TheirResult>() && (alike<Parameters, Theirs>() && ...);
    }
};

constexpr bool same_text(const char *a, const char *b)
{
    return *a == *b && (!*a || same_text(a + 1, b + 1));
}

#define TEXT(name) #name

// A macro of the symbol's name would mean that it has a newer version, which dlsym() does not see.
#define SAME_FUNCTION(symbol, name, type)         \
    static_assert(same_text(name, TEXT(symbol))); \
    static_assert(called<type>::like(&symbol), name);

#define SAME_PLACE(ours, our_member, theirs, their_member) \
    static_assert(offsetof(ours, our_member) == offsetof(theirs, their_member));

#define SAME_COPY(theirs)                                               \
    SAME_PLACE(tt_driver_copy, from.memory_type, theirs, srcMemoryType) \
    SAME_PLACE(tt_driver_copy, from.device, theirs, srcDevice)          \
    SAME_PLACE(tt_driver_copy, from.pitch, theirs, srcPitch)            \
    SAME_PLACE(tt_driver_copy, to.memory_type, theirs, dstMemoryType)   \
    SAME_PLACE(tt_driver_copy, to.host, theirs, dstHost)                \
    SAME_PLACE(tt_driver_copy, to.pitch, theirs, dstPitch)              \
    SAME_PLACE(tt_driver_copy, width, theirs, WidthInBytes)             \
    SAME_PLACE(tt_driver_copy, height, theirs, Height)

#define _Alignas(bytes) __attribute__((aligned(bytes)))
