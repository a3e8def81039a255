#include "kernels/config.h"

#include <string.h>

static const char *const family_names[] = {"wgmma", "mma",  "tcgen05", "mfma",
                                           "wmma",  "simt", nullptr};
static const char *const loader_names[] = {"tma", "async", "registers", nullptr};
static const char *const flag_names[] = {"false", "true", nullptr};

#define WORDS_OF_NUMBERS(key) nullptr
#define WORDS_OF_FLAG(key) nullptr
#define WORDS_OF_WORD(key) key##_names

static const struct knob_info knobs[] = {
#define X(id, key, kind, length, least, most, help) \
    {#key,                                          \
     help,                                          \
     KNOB_KIND_##kind,                              \
     length,                                        \
     least,                                         \
     most,                                          \
     offsetof(struct config, key),                  \
     WORDS_OF_##kind(key)},
    KNOBS(X)
#undef X
};

const struct knob_info *knob_info(enum knob knob)
{
    return &knobs[knob];
}

const char *family_name(enum family family)
{
    return family_names[family];
}

/* The words for a knob's values, or null if it has numbers. */
static const char *const *value_names(const struct knob_info *info)
{
    return info->kind == KNOB_KIND_FLAG ? flag_names : info->words;
}

static size_t value_bytes(enum knob knob)
{
    return (size_t)knobs[knob].length * sizeof(int);
}

const int *config_get(const struct config *config, enum knob knob)
{
    return G_STRUCT_MEMBER_P(config, knobs[knob].offset);
}

void config_set(struct config *config, enum knob knob, const int *values)
{
    memcpy(G_STRUCT_MEMBER_P(config, knobs[knob].offset), values, value_bytes(knob));
}

uint32_t config_differences(const struct config *a, const struct config *b)
{
    uint32_t differences = 0;
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        if (memcmp(config_get(a, knob), config_get(b, knob), value_bytes(knob)) != 0)
            differences |= KNOB_BIT(knob);
    }
    return differences;
}

guint config_hash(gconstpointer config)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(config, sizeof(struct config));
    return g_bytes_hash(bytes);
}

gboolean config_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct config)) == 0;
}

void knob_append(GString *text, const struct knob_info *info, const int *values)
{
    const char *const *names = value_names(info);
    if (names)
        g_string_append(text, names[values[0]]);
    for (int i = 0; !names && i < info->length; i++)
        g_string_append_printf(text, "%s%d", i ? "," : "", values[i]);
}

uint32_t config_telling_knobs(const struct config *config)
{
    const uint32_t of_amd = KNOB_BIT(KNOB_TRANSPOSED) | KNOB_BIT(KNOB_WAVES_PER_SIMD) |
                            KNOB_BIT(KNOB_CHIPLETS) | KNOB_BIT(KNOB_INTERLEAVE);
    if (config->family != FAMILY_WGMMA && config->family != FAMILY_MMA)
        return KNOBS_ALL;
    return (KNOBS_ALL & ~of_amd) | config_differences(config, &(struct config){});
}

char *config_to_text(const struct config *config, uint32_t shown)
{
    GString *text = g_string_new(nullptr);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        if (!(shown & KNOB_BIT(knob)))
            continue;
        g_string_append_printf(text, "%s%s=", text->len ? " " : "", knobs[knob].key);
        knob_append(text, &knobs[knob], config_get(config, knob));
    }
    return g_string_free(text, FALSE);
}

static json_t *value_to_json(const struct knob_info *info, const int *values)
{
    if (info->kind == KNOB_KIND_WORD)
        return json_string(info->words[values[0]]);
    if (info->kind == KNOB_KIND_FLAG)
        return json_boolean(values[0]);
    if (info->length == 1)
        return json_integer(values[0]);
    json_t *array = json_array();
    for (int i = 0; i < info->length; i++)
        json_array_append_new(array, json_integer(values[i]));
    return array;
}

json_t *config_to_json(const struct config *config)
{
    json_t *object = json_object();
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        json_t *value = value_to_json(&knobs[knob], config_get(config, knob));
        json_object_set_new_nocheck(object, knobs[knob].key, value);
    }
    return object;
}

static bool parse_numbers(const struct knob_info *info, const char *text, int *values)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ",x", -1);
    if (g_strv_length(parts) != (guint)info->length)
        return false;
    for (int i = 0; i < info->length; i++) {
        gint64 value = 0;
        if (!g_ascii_string_to_signed(parts[i], 10, info->least, info->most, &value, nullptr))
            return false;
        values[i] = (int)value;
    }
    if (strcmp(info->key, knobs[KNOB_SWIZZLE].key) == 0 && values[0] == 16)
        values[0] = 0; /* Mosaic GPU's spelling of "none" */
    return true;
}

bool knob_parse(const struct knob_info *info, const char *text, int *values, struct tt_error *error)
{
    const char *const *names = value_names(info);
    for (int i = 0; names && names[i]; i++) {
        if (g_ascii_strcasecmp(text, names[i]) == 0) {
            values[0] = i;
            return true;
        }
    }
    if ((!names || info->kind == KNOB_KIND_FLAG) && parse_numbers(info, text, values))
        return true;
    if (names) {
        g_autofree char *choices = g_strjoinv(", ", (char **)names);
        return tt_fail(error, TT_BAD_INPUT, "%s=%s: give one of %s", info->key, text, choices);
    }
    static const char *const amounts[] = {"a number", "two numbers with a comma between, each",
                                          "three numbers with commas between, each"};
    return tt_fail(error, TT_BAD_INPUT, "%s=%s: give %s from %d to %d", info->key, text,
                   amounts[info->length - 1], info->least, info->most);
}

static bool fail_unknown_key(const char *key, struct tt_error *error)
{
    g_autoptr(GString) keys = g_string_new(nullptr);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        g_string_append_printf(keys, "%s%s", knob ? ", " : "", knobs[knob].key);
    return tt_fail(error, TT_BAD_INPUT, "unknown key '%s'; the keys are %s", key, keys->str);
}

/* Reads "[[0,1],[0,2],[1,0]]": steps that double along N, and then along M. 0 is no first step. */
static bool read_bases(const char *text, int first[2], int count[2])
{
    json_auto_t *bases = json_loads(text, 0, nullptr);
    for (size_t i = 0; i < json_array_size(bases); i++) {
        int step[2] = {};
        if (json_unpack(json_array_get(bases, i), "[ii!]", &step[AXIS_M], &step[AXIS_N]) != 0)
            return false;
        const enum axis axis = step[AXIS_M] ? AXIS_M : AXIS_N;
        first[axis] = first[axis] ? first[axis] : step[axis];
        if (step[axis] < 1 || step[axis] > knobs[KNOB_TILES_PER_WARP].most ||
            step[axis] != first[axis] * count[axis] || step[axis_across(axis)] ||
            (axis == AXIS_N && first[AXIS_M]))
            return false;
        count[axis] *= 2;
    }
    return json_is_array(bases);
}

/* The later Gluon's spelling of warps_per_cta and tiles_per_warp, if they can say the same. */
static bool parse_bases(struct pins *pins, const char *key, const char *text,
                        struct tt_error *error)
{
    int first[2] = {}, count[2] = {1, 1}, *tiles = pins->values.tiles_per_warp;
    const bool of_warps = g_ascii_strcasecmp(key, "warp_bases") == 0;
    bool regular = read_bases(text, first, count);
    for (enum axis axis = AXIS_M; axis <= AXIS_N; axis++) {
        /* The first step from warp to warp is over a warp's own tiles. */
        const int own = of_warps ? first[axis] : count[axis];
        const bool known = pins_have(pins, KNOB_TILES_PER_WARP) &&
                           (of_warps || pins->values.warps_per_cta[axis] > 1);
        regular &= (of_warps || first[axis] <= 1) && (!known || !own || tiles[axis] == own);
        tiles[axis] = own ? own : MAX(tiles[axis], 1);
    }
    if (of_warps)
        config_set(&pins->values, KNOB_WARPS_PER_CTA, count);
    pins->knobs |= KNOB_BIT(KNOB_TILES_PER_WARP) | (of_warps ? KNOB_BIT(KNOB_WARPS_PER_CTA) : 0);
    return regular ||
           tt_fail(error, TT_BAD_INPUT,
                   "%s=%.60s: kernels take bases that double along N and then M, with a warp's own "
                   "tiles innermost, such as reg_bases=[[0,1]] warp_bases=[[0,2],[1,0]]",
                   key, text);
}

static bool parse_word(struct pins *pins, const char *word, struct tt_error *error)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    if (!parts[1])
        return tt_fail(error, TT_BAD_INPUT, "'%s' is not of the form key=value", word);
    if (g_ascii_strcasecmp(parts[0], "warp_bases") == 0 ||
        g_ascii_strcasecmp(parts[0], "reg_bases") == 0)
        return parse_bases(pins, parts[0], parts[1], error);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        if (g_ascii_strcasecmp(parts[0], knobs[knob].key) != 0)
            continue;
        int values[KNOB_MAX_LENGTH] = {};
        if (!knob_parse(&knobs[knob], parts[1], values, error))
            return false;
        config_set(&pins->values, knob, values);
        pins->knobs |= KNOB_BIT(knob);
        return true;
    }
    return fail_unknown_key(parts[0], error);
}

bool pins_parse(struct pins *pins, const char *words, struct tt_error *error)
{
    g_auto(GStrv) list = g_strsplit_set(words, " \t\n", -1);
    for (char **word = list; *word; word++) {
        if (**word && !parse_word(pins, *word, error))
            return false;
    }
    return true;
}

bool pins_allow(const struct pins *pins, const struct config *config)
{
    return !pins->knobs || (config_differences(&pins->values, config) & pins->knobs) == 0;
}
