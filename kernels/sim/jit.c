#include "kernels/sim/jit.h"

#include "kernels/sim/floats.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <string.h>

/*
 * Where the host has no instruction for a 16-bit float, LLVM calls these, which not every C
 * library has. Such a number travels in the low bits of a float's register.
 */

/* LLVM also carries a bf16 between blocks as a float. That must not change the bits of a NaN. */
static float truncate_to_bf16(float value)
{
    const uint32_t bits = (union sim_word){.f32 = value}.u32;
    return (union sim_word){.u32 = (uint16_t)bits ? sim_to_bf16(value) : bits >> 16}.f32;
}

static float truncate_to_f16(float value)
{
    return (union sim_word){.u32 = sim_to_f16(value)}.f32;
}

static float extend_f16(float value)
{
    return sim_from_f16((uint16_t)(union sim_word){.f32 = value}.u32);
}

static const struct {
    const char *name;
    float (*function)(float);
} conversions[] = {
    {"__truncsfbf2", truncate_to_bf16},
    {"__truncsfhf2", truncate_to_f16},
    {"__extendhfsf2", extend_f16},
};

static bool succeeded(LLVMErrorRef failure, struct tt_error *error)
{
    if (!failure)
        return true;
    char *message = LLVMGetErrorMessage(failure);
    tt_fail(error, TT_KERNEL, "LLVM's JIT: %.*s", (int)strcspn(message, "\n"), message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static LLVMErrorRef define_conversions(LLVMOrcLLJITRef jit)
{
    LLVMOrcCSymbolMapPair symbols[G_N_ELEMENTS(conversions)];
    for (size_t i = 0; i < G_N_ELEMENTS(conversions); i++) {
        symbols[i] = (LLVMOrcCSymbolMapPair){
            LLVMOrcLLJITMangleAndIntern(jit, conversions[i].name),
            {.Address = (uintptr_t)conversions[i].function,
             .Flags.GenericFlags = LLVMJITSymbolGenericFlagsCallable},
        };
    }
    return LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit),
                                 LLVMOrcAbsoluteSymbols(symbols, G_N_ELEMENTS(symbols)));
}

/* A kernel runs only a few times, so optimising it would take longer than it saves. */
static LLVMTargetMachineRef host_machine(void)
{
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    char *triple = LLVMGetDefaultTargetTriple(), *features = LLVMGetHostCPUFeatures();
    char *message = nullptr;
    LLVMTargetRef backend = nullptr;
    if (LLVMGetTargetFromTriple(triple, &backend, &message))
        g_error("%s", message);
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        backend, triple, "", features, LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(features);
    LLVMDisposeMessage(triple);
    return machine;
}

static bool start_jit(struct sim_kernel *kernel, struct tt_error *error)
{
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(host_machine()));
    return succeeded(LLVMOrcCreateLLJIT(&kernel->jit, builder), error) &&
           succeeded(define_conversions(kernel->jit), error);
}

static LLVMModuleRef parse(LLVMContextRef context, GBytes *ir, struct tt_error *error)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(ir, &size);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, size, "kernel");
    LLVMModuleRef module = nullptr;
    char *message = nullptr;
    if (LLVMParseIRInContext2(context, buffer, &module, &message) ||
        LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) {
        tt_fail(error, TT_KERNEL, "not valid IR: %.*s", (int)strcspn(message, "\n"), message);
        g_clear_pointer(&module, LLVMDisposeModule);
    }
    LLVMDisposeMessage(message);
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

/* Takes the module. */
static bool compile(struct sim_kernel *kernel, LLVMOrcThreadSafeModuleRef module,
                    struct tt_error *error)
{
    LLVMOrcLLJITRef jit = kernel->jit;
    LLVMOrcExecutorAddress address = 0;
    if (!succeeded(LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit), module),
                   error) ||
        !succeeded(LLVMOrcLLJITLookup(jit, &address, SIM_ENTRY), error))
        return false;
    memcpy((void *)&kernel->entry, &address, sizeof address);
    return true;
}

static bool build(struct sim *sim, struct sim_kernel *kernel, GBytes *ir, const char *name,
                  struct tt_error *error)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
    LLVMModuleRef module = parse(context, ir, error);
    if (module) {
        LLVMSetTarget(module, LLVMOrcLLJITGetTripleString(kernel->jit));
        LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(kernel->jit));
    }
    const bool built = module &&
                       sim_lower(sim, module, name, kernel->sites, &kernel->signature, error) &&
                       compile(kernel, LLVMOrcCreateNewThreadSafeModule(module, owner), error);
    LLVMOrcDisposeThreadSafeContext(owner); /* a context frees the modules that are left in it */
    return built;
}

struct sim_kernel *sim_load(struct sim *sim, GBytes *ir, const char *name, struct tt_error *error)
{
    struct sim_kernel *kernel = g_new0(struct sim_kernel, 1);
    kernel->sites = g_ptr_array_new_with_free_func(g_free);
    if (!start_jit(kernel, error) || !build(sim, kernel, ir, name, error))
        g_clear_pointer(&kernel, sim_unload);
    return kernel;
}

void sim_unload(struct sim_kernel *kernel)
{
    if (kernel->jit)
        LLVMConsumeError(LLVMOrcDisposeLLJIT(kernel->jit));
    g_ptr_array_unref(kernel->sites);
    g_free(kernel);
}
