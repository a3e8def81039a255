#include "kernels/compile.h"

#include "kernels/emit/checks.h"
#include "kernels/emit/product.h"
#include "kernels/emit/repack.h"
#include "kernels/runtime/repack.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* The generator has already made the decisions that matter; -O3 would take five times as long. */
static const char passes[] = "function(sroa,early-cse,instsimplify,simplifycfg,dce)";

struct unit {
    struct ir ir;
    LLVMTargetMachineRef machine;
};

static void unit_begin(struct unit *unit, const struct target *target)
{
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMTargetRef backend = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(target->triple, &backend, &message))
        g_error("%s", message);
    unit->machine =
        LLVMCreateTargetMachine(backend, target->triple, target->cpu, target->features,
                                LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
    ir_init(&unit->ir, "tiletune");
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(unit->machine);
    LLVMSetTarget(unit->ir.module, target->triple);
    LLVMSetModuleDataLayout(unit->ir.module, layout);
    LLVMDisposeTargetData(layout);
}

/* Takes the outcome of an LLVM call that reports through a message, and frees the message. */
static bool succeeded(LLVMBool failed, char **message, struct tt_error *error)
{
    if (failed)
        tt_fail(error, TT_KERNEL, "LLVM: %.*s", (int)strcspn(*message, "\n"), *message);
    g_clear_pointer(message, LLVMDisposeMessage);
    return !failed;
}

static void simplify(const struct unit *unit)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPasses(unit->ir.module, passes, unit->machine, options));
    LLVMDisposePassBuilderOptions(options);
}

static GBytes *lower(const struct unit *unit, enum code_form form, struct tt_error *error)
{
    LLVMModuleRef module = unit->ir.module;
    char *message = NULL;
    if (!succeeded(LLVMVerifyModule(module, LLVMReturnStatusAction, &message), &message, error))
        return NULL;
    simplify(unit);
    if (form == CODE_IR) {
        char *text = LLVMPrintModuleToString(module);
        return g_bytes_new_with_free_func(text, strlen(text), (GDestroyNotify)LLVMDisposeMessage,
                                          text);
    }
    LLVMMemoryBufferRef buffer = NULL;
    if (!succeeded(LLVMTargetMachineEmitToMemoryBuffer(unit->machine, module, LLVMAssemblyFile,
                                                       &message, &buffer),
                   &message, error))
        return NULL;
    return g_bytes_new_with_free_func(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer),
                                      (GDestroyNotify)LLVMDisposeMemoryBuffer, buffer);
}

static GBytes *unit_end(struct unit *unit, enum code_form form, struct tt_error *error)
{
    GBytes *code = lower(unit, form, error);
    ir_dispose(&unit->ir);
    LLVMDisposeTargetMachine(unit->machine);
    return code;
}

GBytes *compile_product(const struct plan *plan, enum code_form form, struct tt_error *error)
{
    struct unit unit;
    unit_begin(&unit, plan->target);
    if (tt_workspace_bytes(&plan->problem))
        repack_emit(&unit.ir, &plan->problem);
    product_emit(&unit.ir, plan);
    return unit_end(&unit, form, error);
}

GBytes *compile_checks(const struct target *target, const struct tt_problem *problem,
                       enum code_form form, struct tt_error *error)
{
    struct unit unit;
    unit_begin(&unit, target);
    checks_emit(&unit.ir, problem);
    return unit_end(&unit, form, error);
}
