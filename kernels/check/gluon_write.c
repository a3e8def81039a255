/* Spells AMD's layouts of the sums as Gluon does. */
#include "kernels/check/gluon.h"

/* How lists are written. `between` separates their items, and `within` the numbers of a basis. */
struct spelling {
    const char *open, *between, *within, *close;
};

static const struct spelling python = {"[", ", ", ", ", "]"}, mangled = {"", "_", "~", ""};

struct writer {
    GString *text;
    const struct spelling *spelling;
    int fields;
};

static void start_field(struct writer *writer, const char *name)
{
    if (writer->spelling == &python)
        g_string_append_printf(writer->text, "%s%s=", writer->fields++ ? ", " : "", name);
    else
        g_string_append_c(writer->text, '_');
}

static void write_number(struct writer *writer, const char *name, int number)
{
    start_field(writer, name);
    g_string_append_printf(writer->text, "%d", number);
}

static void write_transposed(struct writer *writer, const struct reading *reading)
{
    start_field(writer, "transposed");
    g_string_append(writer->text, reading_transposed(reading) ? "True" : "False");
}

static void write_list(struct writer *writer, const char *name, const int *numbers, int count)
{
    start_field(writer, name);
    g_string_append(writer->text, writer->spelling->open);
    for (int i = 0; i < count; i++)
        g_string_append_printf(writer->text, "%s%d", i ? writer->spelling->between : "",
                               numbers[i]);
    g_string_append(writer->text, writer->spelling->close);
}

static void write_pair(struct writer *writer, const struct reading *reading, enum key key)
{
    const int pair[] = {question_get(reading->question, key, 0, 1),
                        question_get(reading->question, key, 1, 1)};
    write_list(writer, key_info(key).knob.key, pair, 2);
}

static void write_bases(struct writer *writer, const char *name, const struct distribution *tile,
                        enum level level)
{
    const struct spelling *spelling = writer->spelling;
    start_field(writer, name);
    g_string_append(writer->text, spelling->open);
    for (int bit = 0; bit < tile->bits[level]; bit++) {
        const uint32_t basis = tile->maps[level].basis[bit];
        g_string_append_printf(writer->text, "%s%s%d%s%d%s", bit ? spelling->between : "",
                               spelling->open, linear_row(basis), spelling->within,
                               linear_column(basis), spelling->close);
    }
    g_string_append(writer->text, spelling->close);
}

static void write_cga_layout(struct writer *writer, const struct reading *reading)
{
    const struct distribution ctas = reading_ctas(reading);
    write_bases(writer, "cga_layout", &ctas, LEVEL_WARP);
}

static void write_mfma(struct writer *writer, const struct reading *reading)
{
    write_list(writer, "instr_shape", reading->shape, 3);
    write_transposed(writer, reading);
    write_pair(writer, reading, KEY_WARPS_PER_CTA);
    write_number(writer, "element_bitwidth", tt_dtype_bits(reading->types.accumulator));
    write_pair(writer, reading, KEY_TILES_PER_WARP);
    write_cga_layout(writer, reading);
}

static void write_wmma(struct writer *writer, const struct reading *reading,
                       const struct distribution *pattern)
{
    write_transposed(writer, reading);
    write_bases(writer, "warp_bases", pattern, LEVEL_WARP);
    write_bases(writer, "reg_bases", pattern, LEVEL_ELEMENT);
    write_list(writer, "instr_shape", reading->shape, 3);
    write_cga_layout(writer, reading);
    write_number(writer, "rank", 2);
}

/* A mangled name has the constructor's fields, in the same order. */
static char *spell(const struct reading *reading, const struct spelling *spelling)
{
    struct distribution pattern;
    if (!target_is(reading->target, ISA_AMD) || reading_is_scanline(reading) ||
        !reading_pattern(reading, &pattern))
        return nullptr;
    const bool is_mfma = reading->row->family == FAMILY_MFMA;
    const char *kind = is_mfma ? "MFMA" : "WMMA";
    struct writer writer = {g_string_new(nullptr), spelling, 0};
    g_string_printf(writer.text, spelling == &python ? "AMD%sLayout(" : "%s", kind);
    write_number(&writer, "version", reading->target->gluon_version);
    if (is_mfma)
        write_mfma(&writer, reading);
    else
        write_wmma(&writer, reading, &pattern);
    if (spelling == &python)
        g_string_append_c(writer.text, ')');
    else
        g_string_append_printf(writer.text, "_%s", kind);
    return g_string_free(writer.text, FALSE);
}

char *gluon_constructor(const struct reading *reading)
{
    return spell(reading, &python);
}

char *gluon_mangled_name(const struct reading *reading)
{
    return spell(reading, &mangled);
}
