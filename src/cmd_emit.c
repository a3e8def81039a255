/* tiletune emit: prints one kernel. */
#include "kernels/assembler.h"
#include "kernels/compile.h"
#include "src/commands.h"
#include "src/output.h"
#include "src/space_setup.h"

static bool parse_form(void *setting, [[maybe_unused]] int key, const char *text,
                       struct tt_error *error)
{
    static const char *const names[] = {"ir", "asm", "binary"};
    enum code_form *form = setting;
    for (*form = CODE_IR; *form <= CODE_OBJECT; ++*form) {
        if (g_ascii_strcasecmp(text, names[*form]) == 0)
            return true;
    }
    return tt_fail(error, TT_BAD_INPUT, "--as is '%s': give ir, asm or binary", text);
}

static const struct usage usage = {
    .arguments = "PROBLEM --target TARGET [key=value...]",
    .doc = "Print the kernel for a config; the cost model chooses the keys that are left out. The "
           "whole config and the launch go to standard error. Needs no GPU.\v"
           "Examples:\n"
           "  tiletune emit 4096x4096x4096 --target sm_90\n"
           "  tiletune emit 16x4096x4096 --target sm_90 split_k=2 --as ir\n"
           "  tiletune emit 16x4096x4096 --target sm_90 --as binary -o kernel.cubin",
    .takes = NEEDS_PROBLEMS | NEEDS_TARGET | TAKES_PINS | TAKES_OUTPUT,
    .options =
        (const struct argp_option[]){
            {"as", OPTION_FIRST_OWN, "FORM", 0,
             "ir for LLVM IR, asm for PTX or AMD's assembly (default), or binary, which needs "
             "ptxas or lld",
             0},
            {},
        },
    .parse = parse_form,
};

static GBytes *generate(const struct plan *plan, enum code_form form, struct tt_error *error)
{
    g_autoptr(GBytes) code = compile_product(plan, form, error);
    return code && form == CODE_OBJECT ? assembler_run(plan->target, code, error)
                                       : g_steal_pointer(&code);
}

bool cmd_emit(struct invocation *call, struct tt_error *error)
{
    enum code_form form = CODE_ASSEMBLY;
    struct space space;
    struct plan plan;
    if (!invocation_parse(call, &usage, &form, error) || !space_for(call, &space, error) ||
        !space_first_choice(&space, &plan, error))
        return false;
    if (form == CODE_OBJECT && !output_avoids_terminal(call->output, "a binary", error))
        return false;
    g_autoptr(GBytes) code = generate(&plan, form, error);
    if (!code ||
        !output_write(call->output, g_bytes_get_data(code, nullptr), g_bytes_get_size(code), error))
        return false;
    g_autofree char *config = config_to_text(&plan.config, config_telling_knobs(&plan.config));
    fprintf(
        stderr,
        "config: %s\nlaunch: %d threads and %d bytes of shared memory a CTA, %d CTAs a cluster\n",
        config, plan.recipe.threads, plan.recipe.shared_bytes, plan.recipe.cluster);
    return true;
}
