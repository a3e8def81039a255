/* tiletune emit: prints one kernel. */
#include "kernels/assembler.h"
#include "kernels/compile.h"
#include "src/commands.h"
#include "src/output.h"
#include "src/space_setup.h"

#include <unistd.h>

struct settings {
    const char *target, *output;
    enum code_form form;
};

enum { OPTION_OUTPUT = 'o', OPTION_AS = OPTION_AFTER_TARGET };

static bool parse_form(const char *text, enum code_form *form, struct tt_error *error)
{
    static const char *const names[] = {"ir", "asm", "binary"};
    for (*form = CODE_IR; *form <= CODE_OBJECT; ++*form) {
        if (g_ascii_strcasecmp(text, names[*form]) == 0)
            return true;
    }
    return tt_fail(error, TT_BAD_INPUT, "--as is '%s': give ir, asm or binary", text);
}

static bool parse_option(void *context, int key, const char *value, struct tt_error *error)
{
    struct settings *settings = context;
    if (key == OPTION_AS)
        return parse_form(value, &settings->form, error);
    *(key == OPTION_TARGET ? &settings->target : &settings->output) = value;
    return true;
}

static const struct usage usage = {
    .arguments = "PROBLEM --target TARGET [key=value...]",
    .doc = "Print the kernel for a config; the cost model chooses the keys that are left out. The "
           "whole config and the launch go to standard error. Needs no GPU.\v"
           "Examples:\n"
           "  tiletune emit 4096x4096x4096 --target sm_90\n"
           "  tiletune emit 16x4096x4096 --target sm_90 split_k=2 --as ir\n"
           "  tiletune emit 16x4096x4096 --target sm_90 --as binary -o kernel.cubin",
    .takes = NEEDS_PROBLEMS | TAKES_PINS,
    .options =
        (const struct argp_option[]){
            TARGET_OPTION,
            {"as", OPTION_AS, "FORM", 0,
             "ir for LLVM IR, asm for PTX or AMD's assembly (default), or binary, which needs "
             "ptxas or lld",
             0},
            {"output", OPTION_OUTPUT, "PATH", 0, "Write to this file, not to standard output", 0},
            {0},
        },
    .parse = parse_option,
};

static GBytes *generate(const struct plan *plan, enum code_form form, struct tt_error *error)
{
    g_autoptr(GBytes) code = compile_product(plan, form, error);
    return code && form == CODE_OBJECT ? assembler_run(plan->target, code, error)
                                       : g_steal_pointer(&code);
}

bool cmd_emit(struct invocation *call, struct tt_error *error)
{
    struct settings settings = {.form = CODE_ASSEMBLY};
    struct space space;
    struct plan plan;
    if (!invocation_parse(call, &usage, &settings, error) ||
        !space_for(call, settings.target, &space, error) ||
        !space_first_choice(&space, &plan, error))
        return false;
    if (settings.form == CODE_OBJECT && !settings.output && isatty(STDOUT_FILENO))
        return tt_fail(error, TT_BAD_INPUT, "a binary is not for the terminal; give -o FILE");
    g_autoptr(GBytes) code = generate(&plan, settings.form, error);
    if (!code ||
        !output_write(settings.output, g_bytes_get_data(code, NULL), g_bytes_get_size(code), error))
        return false;
    g_autofree char *config = config_to_text(&plan.config, KNOBS_ALL);
    fprintf(
        stderr,
        "config: %s\nlaunch: %d threads and %d bytes of shared memory a CTA, %d CTAs a cluster\n",
        config, plan.recipe.threads, plan.recipe.shared_bytes, plan.recipe.cluster);
    return true;
}
