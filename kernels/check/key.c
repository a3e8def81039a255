#include "kernels/check/key.h"

#include "kernels/spec/target.h"

enum { MAX_NUMBER = 1024, MAX_BASIS = 512, ANY_ISA = ISA_NVIDIA | ISA_AMD };

/* Numbers may stray well beyond what is legal: a rule explains more than a usage error does. */
#define RANGE(count, low, high) .knob.length = (count), .knob.least = (low), .knob.most = (high)
#define NUMBERS(count) RANGE(count, 0, MAX_NUMBER)
#define POWERS(count, high) RANGE(count, 1, high), .powers_of_two = true
#define FLAG RANGE(1, 0, 1), .knob.kind = KNOB_KIND_FLAG
#define WORD(...)                                                        \
    RANGE(1, 0, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})) - 1),      \
        .knob.kind = KNOB_KIND_WORD, .knob.words = (const char *const[]) \
    {                                                                    \
        __VA_ARGS__, nullptr                                             \
    }
#define TYPES(count) RANGE(count, 0, TT_DTYPE_COUNT - 1), .form = FORM_TYPES
#define LIST(low) RANGE(1, low, MAX_NUMBER), .form = FORM_LIST
#define BASES RANGE(1, 0, MAX_BASIS), .form = FORM_BASES

#define ON(sets) .families = FAMILIES_ALL, .isas = (sets)
#define IN(family, sets) .families = FAMILY_BIT(FAMILY_##family), .isas = (sets)
#define ANYWHERE ON(ANY_ISA)
#define AMD_MATRIX .families = FAMILY_BIT(FAMILY_MFMA) | FAMILY_BIT(FAMILY_WMMA), .isas = ISA_AMD
#define FROM_SHARED                                                    \
    .families = FAMILY_BIT(FAMILY_WGMMA) | FAMILY_BIT(FAMILY_TCGEN05), \
    .isas = ISA_SM90 | ISA_TCGEN05
#define IN_REGISTERS                                                                   \
    .families = FAMILIES_ALL & ~FAMILY_BIT(FAMILY_TCGEN05) & ~FAMILY_BIT(FAMILY_SIMT), \
    .isas = ANY_ISA

static const struct key_info traits[KEY_COUNT] = {
#define X(id, name, value, scope, text) \
    [KEY_##id] = {.knob.key = #name, .knob.help = (text), value, scope},
    TRAITS(X)
#undef X
};

struct key_info key_info(enum key key)
{
    if (key == KEY_TRANSPOSED || key == KEY_INTERLEAVE)
        return (struct key_info){.knob = *knob_info((enum knob)key), AMD_MATRIX};
    if (key == KEY_WAVES_PER_SIMD || key == KEY_CHIPLETS)
        return (struct key_info){.knob = *knob_info((enum knob)key), ON(ISA_AMD)};
    if (key_is_knob(key))
        return (struct key_info){.knob = *knob_info((enum knob)key), ANYWHERE};
    return traits[key];
}

enum key key_find(const char *name)
{
    enum key key = 0;
    while (key < KEY_COUNT && g_ascii_strcasecmp(name, key_info(key).knob.key) != 0)
        key++;
    return key;
}
