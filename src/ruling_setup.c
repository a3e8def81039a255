#include "src/ruling_setup.h"

#include "kernels/check/gluon.h"
#include "reports/json.h"
#include "reports/ruling.h"

/* Each option sets the key of the same name. */
enum { OPTION_DTYPE = OPTION_FIRST_OWN, OPTION_ACC, OPTION_LAYOUT, OPTION_END };
enum { OPTION_COUNT = OPTION_END - OPTION_FIRST_OWN };

static const struct argp_option options[] = {
    {"dtype", OPTION_DTYPE, "TYPE", 0,
     "Type of the inputs, or A,B for two types (default: bf16; f16 on sm_75; any that suits a "
     "pasted layout or --acc)",
     0},
    {"acc", OPTION_ACC, "TYPE", 0,
     "Type of the accumulator (default: f32; f64 for f64, s32 for integers)", 0},
    {"layout", OPTION_LAYOUT, "XY", 0,
     "How A and B are stored: n as written, t transposed (default: nt)", 0},
    {},
};

static bool keep_option(void *settings, int key, const char *value, struct tt_error *)
{
    const char **values = settings;
    values[key - OPTION_FIRST_OWN] = value;
    return true;
}

static void append_keys(GString *doc)
{
    /* argp would go on with a long line at the left margin. */
    g_autoptr(GRegex) line = g_regex_new("(?=.{59})(.{1,58}) ", 0, 0, nullptr);
    g_string_append(doc, "\n\nKeys:\n");
    for (enum key key = 0; key < KEY_COUNT; key++) {
        const struct knob_info info = key_info(key).knob;
        if (key_is_option(key))
            continue;
        g_autofree char *help =
            g_regex_replace(line, info.help, -1, 0, "\\1\n                   ", 0, nullptr);
        g_string_append_printf(doc, "  %-17s%s\n", info.key, help);
        if (info.words) {
            g_autofree char *words = g_strjoinv(", ", (char **)info.words);
            g_string_append_printf(doc, "%21s%s\n", "", words);
        }
    }
}

static bool read_question(const struct invocation *call, const char *const values[OPTION_COUNT],
                          struct question *question, struct tt_error *error)
{
    *question = (struct question){.target = call->target};
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (values[i] && !question_set(question, options[i].name, values[i], error))
            return false;
    }
    for (char **word = call->words; *word; word++) {
        if (!gluon_parse(question, *word, error))
            return false;
    }
    question_default_types(question);
    return true;
}

bool ruling_for(struct invocation *call, const char *doc, struct question *question,
                struct ruling *ruling, struct tt_error *error)
{
    g_autoptr(GString) full_doc = g_string_new(doc);
    append_keys(full_doc);
    const struct usage usage = {
        .arguments = "--target TARGET [key=value...] [CONSTRUCTOR...]",
        .doc = full_doc->str,
        .takes = NEEDS_TARGET | TAKES_WORDS | TAKES_JSON,
        .options = options,
        .parse = keep_option,
    };
    const char *values[OPTION_COUNT] = {};
    if (!invocation_parse(call, &usage, values, error) ||
        !read_question(call, values, question, error))
        return false;
    *ruling = ruling_reach(question, FAMILIES_ALL, true);
    return true;
}

bool ruling_report(const struct invocation *call, const struct ruling *ruling,
                   struct tt_error *error)
{
    if (call->json)
        json_list_print_one(ruling_to_json(ruling), stdout);
    else
        ruling_print(ruling, stdout);
    return ruling->legal || tt_fail(error, TT_NEGATIVE, "%s (rule %s)", ruling->why.message,
                                    rule_name(ruling->why.rule));
}
