/* Reads a pasted constructor into keys. */
#include "kernels/check/gluon.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."
#define SPACES " \t\r\n"

enum { MAX_PARAMETERS = 8 };

struct call {
    const char *name;
    GHashTable *arguments; /* from a parameter's name to its text; those left become keys */
};

struct constructor {
    const char *name, *family;
    const char *parameters[MAX_PARAMETERS]; /* in Python's order, ending with null */
    int required;
    /* Takes the arguments that are not keys under their own names. May be null. */
    bool (*translate)(struct question *question, const struct call *call, struct tt_error *error);
};

static bool parse_call(struct question *question, const char *text, struct tt_error *error);

static const char *argument(const struct call *call, const char *name)
{
    return g_hash_table_lookup(call->arguments, name);
}

static void rename_argument(const struct call *call, const char *name, const char *key)
{
    if (argument(call, name))
        g_hash_table_insert(call->arguments, g_strdup(key), g_strdup(argument(call, name)));
    g_hash_table_remove(call->arguments, name);
}

static void default_argument(const struct call *call, const char *name, const char *text)
{
    if (!argument(call, name))
        g_hash_table_insert(call->arguments, g_strdup(name), g_strdup(text));
}

/* Removes an argument that may only have one value. */
static bool fixed_argument(const struct call *call, const char *name, const char *only,
                           struct tt_error *error)
{
    const bool fits = !argument(call, name) || strcmp(argument(call, name), only) == 0;
    g_hash_table_remove(call->arguments, name);
    return fits ||
           tt_fail(error, TT_BAD_INPUT, "only layouts with %s=%s are understood", name, only);
}

static bool translate_mfma(struct question *, const struct call *call, struct tt_error *)
{
    default_argument(call, "element_bitwidth", "32");
    return true;
}

static bool translate_wmma(struct question *, const struct call *call, struct tt_error *error)
{
    default_argument(call, "instr_shape", "16,16,16");
    return fixed_argument(call, "rank", "2", error);
}

/* Gluon gives the shape of one warp's part: [16, 8] for mma.sync, [16, N, K] for wgmma. */
static bool translate_nvidia(struct question *question, const struct call *call,
                             struct tt_error *error)
{
    /* These two keys take lists of any length, so a scratch question can parse the arguments. */
    struct question lists = {.target = question->target};
    if (!question_set(&lists, "permutation", argument(call, "version"), nullptr) ||
        !question_set(&lists, "shape", argument(call, "instr_shape"), nullptr))
        return tt_fail(error, TT_BAD_INPUT, "version and instr_shape must be lists of numbers");
    const int version = lists.values[KEY_PERMUTATION].numbers[0];
    struct value shape = lists.values[KEY_SHAPE];
    if ((version != 2 && version != 3) || shape.count != version)
        return tt_fail(error, TT_BAD_INPUT,
                       "give version [2, 0] with instr_shape [M, N], or [3, 0] with [16, N, K]");
    shape.count = 3;
    shape.numbers[AXIS_M] *= version == 3 ? WARPGROUP_WARPS : 1;
    question->values[KEY_INSTR_SHAPE] = shape;
    g_hash_table_remove(call->arguments, "version");
    g_hash_table_remove(call->arguments, "instr_shape");
    default_argument(call, "family", version == 3 ? "wgmma" : "mma");
    return true;
}

static bool translate_operand(struct question *question, const struct call *call,
                              struct tt_error *error)
{
    const char *index = argument(call, "operand_index");
    if (strcmp(index, "0") != 0 && strcmp(index, "1") != 0)
        return tt_fail(error, TT_BAD_INPUT, "operand_index must be 0 or 1");
    if (strstr(argument(call, "parent"), call->name))
        return tt_fail(error, TT_BAD_INPUT, "parent must be the layout of the sums");
    default_argument(call, "operand", *index == '0' ? "a" : "b");
    if (!parse_call(question, argument(call, "parent"), error))
        return false;
    if (strcmp(argument(call, "k_width"), "0") == 0 && question_has(question, KEY_SIZE_PER_THREAD))
        g_hash_table_remove(call->arguments, "k_width");
    g_hash_table_remove(call->arguments, "operand_index");
    g_hash_table_remove(call->arguments, "parent");
    return true;
}

static bool translate_nvidia_shared(struct question *question, const struct call *call,
                                    struct tt_error *error)
{
    rename_argument(call, "swizzle_byte_width", "swizzle");
    rename_argument(call, "element_bitwidth", "input_bitwidth");
    struct question flag = {.target = question->target};
    default_argument(call, "transposed", "False");
    if (!question_set(&flag, "transposed", argument(call, "transposed"), error))
        return false;
    const bool transposed = question_get(&flag, KEY_TRANSPOSED, 0, false);
    g_hash_table_remove(call->arguments, "transposed");
    default_argument(call, "order", transposed ? "0,1" : "1,0");
    return fixed_argument(call, "rank", "2", error) &&
           fixed_argument(call, "fp4_padded", "False", error);
}

static const struct constructor constructors[] = {
    {"AMDMFMALayout",
     "mfma",
     {"version", "instr_shape", "transposed", "warps_per_cta", "element_bitwidth", "tiles_per_warp",
      "cga_layout"},
     4,
     translate_mfma},
    {"AMDWMMALayout",
     "wmma",
     {"version", "transposed", "warp_bases", "reg_bases", "instr_shape", "cga_layout", "rank"},
     3,
     translate_wmma},
    /* Up to Triton 3.6. */
    {"AMDWMMALayout",
     "wmma",
     {"version", "transposed", "warps_per_cta", "instr_shape", "tiles_per_warp", "cga_layout"},
     3,
     translate_wmma},
    {"NVMMADistributedLayout",
     nullptr,
     {"version", "warps_per_cta", "instr_shape", "cga_layout"},
     3,
     translate_nvidia},
    {"DotOperandLayout", nullptr, {"operand_index", "parent", "k_width"}, 3, translate_operand},
    {"BlockedLayout",
     "simt",
     {"size_per_thread", "threads_per_warp", "warps_per_cta", "order", "cga_layout"},
     4,
     nullptr},
    {"SwizzledSharedLayout",
     nullptr,
     {"vec", "per_phase", "max_phase", "order", "cga_layout"},
     4,
     nullptr},
    {"NVMMASharedLayout",
     nullptr,
     {"swizzle_byte_width", "element_bitwidth", "rank", "transposed", "fp4_padded", "cga_layout"},
     2,
     translate_nvidia_shared},
};

static size_t name_length(const char *text)
{
    return strspn(text, NAME_CHARACTERS);
}

static bool starts_call(const char *text)
{
    return name_length(text) > 0 && text[name_length(text)] == '(';
}

/* Names the arguments as Python would. */
static bool bind_arguments(const struct constructor *constructor, GStrv texts,
                           const struct call *call, struct tt_error *error)
{
    const char *const *parameters = constructor->parameters;
    g_hash_table_remove_all(call->arguments);
    for (int i = 0; texts[i]; i++) {
        const size_t length = name_length(texts[i]);
        const bool named = texts[i][length] == '=';
        g_autofree char *name =
            named ? g_strndup(texts[i], length) : g_strdup(parameters[MIN(i, MAX_PARAMETERS - 1)]);
        const char *text = named ? texts[i] + length + 1 : texts[i];
        if (!name || !g_strv_contains(parameters, name) || argument(call, name))
            return tt_fail(error, TT_BAD_INPUT, "unexpected argument '%.60s'", texts[i]);
        if (strcmp(text, "None") != 0)
            default_argument(call, name, text);
    }
    for (int i = 0; i < constructor->required; i++) {
        if (!argument(call, parameters[i]))
            return tt_fail(error, TT_BAD_INPUT, "%s is missing", parameters[i]);
    }
    return true;
}

static bool apply(struct question *question, const struct constructor *constructor, GStrv texts,
                  struct tt_error *error)
{
    g_autoptr(GHashTable) arguments =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const struct call call = {constructor->name, arguments};
    struct question changed = *question;
    if (!bind_arguments(constructor, texts, &call, error) ||
        (constructor->translate && !constructor->translate(&changed, &call, error)))
        return false;
    if (constructor->family)
        default_argument(&call, "family", constructor->family);
    for (enum key key = 0; key < KEY_COUNT; key++) {
        const char *name = key_info(key).knob.key;
        if (argument(&call, name) && !question_set(&changed, name, argument(&call, name), error))
            return false;
    }
    changed.from_gluon = true;
    *question = changed;
    return true;
}

static bool fail_unknown(const char *name, struct tt_error *error)
{
    g_autoptr(GString) known = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(constructors); i++) {
        if (!strstr(known->str, constructors[i].name))
            g_string_append_printf(known, "%s%s", i ? ", " : "", constructors[i].name);
    }
    return tt_fail(error, TT_BAD_INPUT, "unknown layout '%.60s'; the layouts are %s", name,
                   known->str);
}

static bool parse_call(struct question *question, const char *text, struct tt_error *error)
{
    if (!starts_call(text) || !g_str_has_suffix(text, ")"))
        return tt_fail(error, TT_BAD_INPUT, "'%.60s' is not a whole constructor: Name(arguments)",
                       text);
    g_autofree char *path = g_strndup(text, strlen(text) - 1);
    g_auto(GStrv) texts = split_outside_brackets(path + name_length(path) + 1, ",");
    path[name_length(path)] = '\0';
    const char *dot = strrchr(path, '.'), *name = dot ? dot + 1 : path;

    /* Where a name has several signatures, the first one's complaint is reported. */
    bool known = false;
    for (size_t i = 0; i < G_N_ELEMENTS(constructors); i++) {
        if (strcmp(name, constructors[i].name) != 0)
            continue;
        if (apply(question, &constructors[i], texts, known ? nullptr : error))
            return true;
        known = true;
    }
    return known ? tt_error_prefix(error, "%s", name) : fail_unknown(name, error);
}

/* The call that the text starts with, after "name =" or "name: type =" if it has one; or null. */
static const char *find_call(const char *text)
{
    const char *end = text + strspn(text, NAME_CHARACTERS SPACES ":");
    if (*end == '=')
        text = end + 1;
    text += strspn(text, SPACES);
    return starts_call(text) ? text : nullptr;
}

/* Up to its closing parenthesis, or all of the text if that is missing. */
static size_t call_length(const char *call)
{
    size_t length = name_length(call) + 1;
    for (int depth = 1; depth > 0 && call[length]; length++)
        depth += (call[length] == '(') - (call[length] == ')');
    return length;
}

static char *blank_comments(const char *text)
{
    char *code = g_strdup(text);
    for (char *mark = code; (mark = strchr(mark, '#'));)
        memset(mark, ' ', strcspn(mark, "\n"));
    return code;
}

bool gluon_parse(struct question *question, const char *text, struct tt_error *error)
{
    g_autofree char *code = blank_comments(text);
    /* Outside Python a '#' starts no comment: Triton's IR names its layouts so. */
    if (!find_call(code))
        return question_parse(question, text, error);
    const char *rest = code;
    for (const char *start = nullptr; (start = find_call(rest));
         rest += strspn(rest, SPACES ",;")) {
        g_autofree char *call = g_strndup(start, call_length(start));
        if (!parse_call(question, call, error))
            return false;
        rest = start + strlen(call);
    }
    return question_parse(question, rest, error);
}
