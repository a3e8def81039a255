#include "kernels/compile.h"

#include "kernels/code_object.h"
#include "kernels/emit/checks/checks.h"
#include "kernels/emit/product.h"
#include "kernels/emit/reduce.h"
#include "kernels/emit/repack.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* The generator has already made the decisions that matter; -O3 would take five times as long. */
static const char passes[] = "function(sroa,early-cse,instsimplify,simplifycfg,dce)";

struct unit {
    struct ir ir;
    const struct target *target;
    LLVMTargetMachineRef machine;
    struct tt_error complaint; /* the first error that LLVM has reported */
};

/*
 * By default LLVM splits the vectors of sums that go round a loop, and gives an MFMA's result other
 * registers than its sums had; both fill the loop with copies. No attribute of a function says so.
 */
static void *set_amd_options(void *unused)
{
    static const char *const options[] = {"tiletune", "-amdgpu-codegenprepare-break-large-phis=0",
                                          "-greedy-reverse-local-assignment"};
    LLVMParseCommandLineOptions(G_N_ELEMENTS(options), options, "");
    return unused;
}

static LLVMTargetMachineRef machine_for(const struct target *target)
{
    if (target_is(target, ISA_AMD)) {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTarget();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmPrinter();
        LLVMInitializeAMDGPUAsmParser(); /* for inline assembly */
        static GOnce once = G_ONCE_INIT;
        g_once(&once, set_amd_options, nullptr);
    } else {
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
    }
    LLVMTargetRef backend = nullptr;
    char *message = nullptr;
    if (LLVMGetTargetFromTriple(target->triple, &backend, &message))
        g_error("%s", message);
    return LLVMCreateTargetMachine(backend, target->triple, target->cpu, target->features,
                                   LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
}

/* Takes the outcome of an LLVM call that reports through a message, and frees the message. */
static bool succeeded(LLVMBool failed, char **message, struct tt_error *error)
{
    if (failed)
        tt_fail(error, TT_KERNEL, "LLVM: %.*s", (int)strcspn(*message, "\n"), *message);
    g_clear_pointer(message, LLVMDisposeMessage);
    return !failed;
}

/* Some errors, such as too much LDS, come only this way: code generation then reports success. */
static void hear_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *complaint)
{
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError ||
        ((struct tt_error *)complaint)->status != TT_OK)
        return;
    char *message = LLVMGetDiagInfoDescription(diagnostic);
    succeeded(true, &message, complaint);
}

static void unit_begin(struct unit *unit, const struct target *target)
{
    *unit = (struct unit){.target = target, .machine = machine_for(target)};
    ir_init(&unit->ir, target, "tiletune");
    LLVMContextSetDiagnosticHandler(unit->ir.context, hear_diagnostic, &unit->complaint);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(unit->machine);
    LLVMSetTarget(unit->ir.module, target->triple);
    LLVMSetModuleDataLayout(unit->ir.module, layout);
    LLVMDisposeTargetData(layout);
    if (target_is(target, ISA_AMD)) {
        static const char key[] = "amdhsa_code_object_version";
        LLVMAddModuleFlag(unit->ir.module, LLVMModuleFlagBehaviorError, key, strlen(key),
                          LLVMValueAsMetadata(ir_i32(&unit->ir, CODE_OBJECT_VERSION)));
    }
}

static bool makes_elf(const struct target *target, enum code_form form)
{
    return form == CODE_OBJECT && target_is(target, ISA_AMD);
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
    char *message = nullptr;
    if (!succeeded(LLVMVerifyModule(module, LLVMReturnStatusAction, &message), &message, error))
        return nullptr;
    simplify(unit);
    if (form == CODE_IR) {
        char *text = LLVMPrintModuleToString(module);
        return g_bytes_new_with_free_func(text, strlen(text), (GDestroyNotify)LLVMDisposeMessage,
                                          text);
    }
    LLVMMemoryBufferRef buffer = nullptr;
    const LLVMCodeGenFileType type =
        makes_elf(unit->target, form) ? LLVMObjectFile : LLVMAssemblyFile;
    if (!succeeded(
            LLVMTargetMachineEmitToMemoryBuffer(unit->machine, module, type, &message, &buffer),
            &message, error))
        return nullptr;
    return g_bytes_new_with_free_func(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer),
                                      (GDestroyNotify)LLVMDisposeMemoryBuffer, buffer);
}

static GBytes *unit_end(struct unit *unit, enum code_form form, struct tt_error *error)
{
    GBytes *code = lower(unit, form, error);
    if (unit->complaint.status != TT_OK) {
        tt_fail(error, TT_KERNEL, "%s", unit->complaint.message);
        g_clear_pointer(&code, g_bytes_unref);
    }
    ir_dispose(&unit->ir);
    LLVMDisposeTargetMachine(unit->machine);
    return code;
}

GBytes *compile_product(const struct plan *plan, enum code_form form, struct tt_error *error)
{
    struct unit unit;
    unit_begin(&unit, plan->target);
    if (tt_recipe_runs(&plan->recipe, TT_PASS_REPACK))
        repack_emit(&unit.ir, &plan->recipe, &plan->problem);
    product_emit(&unit.ir, plan);
    if (tt_recipe_runs(&plan->recipe, TT_PASS_REDUCE))
        reduce_emit(&unit.ir, plan);
    GBytes *code = unit_end(&unit, form, error);
    if (code && makes_elf(plan->target, form) && !code_object_check_spills(code, error))
        g_clear_pointer(&code, g_bytes_unref);
    return code;
}

GBytes *compile_checks(const struct target *target, const struct tt_problem *problem,
                       enum code_form form, struct tt_error *error)
{
    struct unit unit;
    unit_begin(&unit, target);
    checks_emit(&unit.ir, problem);
    return unit_end(&unit, form, error);
}
