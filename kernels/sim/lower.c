#include "kernels/sim/lower.h"

#include "kernels/sim/call.h"
#include "kernels/sim/operation.h"
#include "kernels/sim/shared.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

enum { GLOBAL_SPACE = 1, SHARED_SPACE = 3, CONSTANT_SPACE = 4, MOST_OPERANDS = 512 };

struct pass {
    struct sim *sim;
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef i64, pointer;
    LLVMValueRef kernel;
    LLVMValueRef operands; /* the thread's array of union sim_word */
    GPtrArray *sites;
    struct tt_error *error;
};

static bool refuse(const struct pass *pass, const char *kind, const char *text)
{
    return tt_fail(pass->error, TT_KERNEL, "the simulator does not know the %s '%s'", kind, text);
}

static bool refuse_value(const struct pass *pass, const char *kind, LLVMValueRef value)
{
    char *text = LLVMPrintValueToString(value);
    refuse(pass, kind, g_strstrip(text));
    LLVMDisposeMessage(text);
    return false;
}

static LLVMValueRef constant(const struct pass *pass, uint64_t value)
{
    return LLVMConstInt(pass->i64, value, false);
}

static LLVMValueRef host_pointer(const struct pass *pass, uintptr_t address)
{
    return LLVMConstIntToPtr(constant(pass, address), pass->pointer);
}

/* Calls a function of this program, whose first parameter is the simulator. */
static LLVMValueRef call_host(const struct pass *pass, uintptr_t function, LLVMTypeRef result,
                              const LLVMValueRef *arguments, unsigned count)
{
    enum { MOST_PARAMETERS = 5 };
    LLVMValueRef values[MOST_PARAMETERS] = {host_pointer(pass, (uintptr_t)pass->sim)};
    LLVMTypeRef types[MOST_PARAMETERS] = {pass->pointer};
    for (unsigned i = 0; i < count; i++) {
        values[1 + i] = arguments[i];
        types[1 + i] = LLVMTypeOf(arguments[i]);
    }
    return LLVMBuildCall2(pass->builder, LLVMFunctionType(result, types, 1 + count, false),
                          host_pointer(pass, function), values, 1 + count, "");
}

static LLVMValueRef word_at(const struct pass *pass, LLVMValueRef words, unsigned index)
{
    LLVMValueRef offset = constant(pass, index);
    return LLVMBuildGEP2(pass->builder, pass->i64, words, &offset, 1, "");
}

static uint64_t size_of(const struct pass *pass, LLVMTypeRef type)
{
    return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(pass->module), type);
}

/* Loads and stores */

static void *locate_global(struct sim *sim, uint64_t address, uint64_t bytes, uint64_t alignment,
                           uint64_t access)
{
    sim_require_alignment(sim->running, address, alignment);
    return sim_global(sim->running, address, bytes, (enum sim_access)access);
}

static void *locate_shared(struct sim *sim, uint64_t address, uint64_t bytes, uint64_t alignment,
                           uint64_t access)
{
    sim_require_alignment(sim->running, address, alignment);
    sim->running->unwaited_shared = true;
    return sim_shared_direct(sim->running, (uint32_t)address, (uint32_t)bytes,
                             (enum sim_access)access);
}

static bool lower_access(const struct pass *pass, LLVMValueRef instruction, unsigned operand,
                         LLVMValueRef data, enum sim_access access)
{
    LLVMValueRef pointer = LLVMGetOperand(instruction, operand);
    const unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    if (space == CONSTANT_SPACE && access == SIM_READ)
        return true; /* an operation has given the host's address of AMD's hidden arguments */
    if (space != GLOBAL_SPACE && space != SHARED_SPACE)
        return refuse_value(pass, "address space of", instruction);
    const LLVMValueRef arguments[] = {
        LLVMBuildPtrToInt(pass->builder, pointer, pass->i64, ""),
        constant(pass, size_of(pass, LLVMTypeOf(data))),
        constant(pass, LLVMGetAlignment(instruction)),
        constant(pass, access),
    };
    const uintptr_t locate = (uintptr_t)(space == GLOBAL_SPACE ? locate_global : locate_shared);
    LLVMSetOperand(instruction, operand,
                   call_host(pass, locate, pass->pointer, arguments, G_N_ELEMENTS(arguments)));
    LLVMSetAlignment(instruction, MIN(LLVMGetAlignment(instruction), alignof(max_align_t)));
    return true;
}

/* Hardware operations */

/* Sizes the operands, and places those that are wider than a word. */
static bool place_operands(const struct pass *pass, const struct sim_call *call,
                           LLVMValueRef instruction, struct sim_site *site)
{
    const bool one_result = LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMStructTypeKind;
    uint64_t end = site->operand_count;
    for (int i = 0; i < site->operand_count; i++) {
        LLVMValueRef input = g_array_index(call->operands, struct sim_call_operand, i).input;
        LLVMValueRef value = !input && one_result ? instruction : input;
        const uint64_t bytes = value ? size_of(pass, LLVMTypeOf(value)) : 0;
        const uint64_t words = bytes > sizeof(union sim_word) ? (bytes + 7) / 8 : 0;
        if (words && (i >= SIM_SIZED_OPERANDS || end + words >= MOST_OPERANDS))
            return refuse_value(pass, "wide operand", value);
        if (i < SIM_SIZED_OPERANDS) {
            site->bytes[i] = (uint16_t)bytes;
            site->places[i] = (uint16_t)(words ? end : (uint64_t)i);
        }
        end += words;
    }
    return true;
}

/* Of the site that was added last. */
static LLVMValueRef operand_at(const struct pass *pass, unsigned index)
{
    const struct sim_site *site = pass->sites->pdata[pass->sites->len - 1];
    return word_at(pass, pass->operands, index < SIM_SIZED_OPERANDS ? site->places[index] : index);
}

static void pass_input(const struct pass *pass, LLVMValueRef input, unsigned index)
{
    if (LLVMGetTypeKind(LLVMTypeOf(input)) == LLVMIntegerTypeKind)
        input = LLVMBuildZExtOrBitCast(pass->builder, input, pass->i64, "");
    LLVMSetAlignment(LLVMBuildStore(pass->builder, input, operand_at(pass, index)),
                     sizeof(union sim_word));
}

static bool take_result(const struct pass *pass, const struct sim_call *call, LLVMValueRef old,
                        int result)
{
    for (unsigned i = 0; i < call->operands->len; i++) {
        if (g_array_index(call->operands, struct sim_call_operand, i).result == result) {
            LLVMValueRef value =
                LLVMBuildLoad2(pass->builder, LLVMTypeOf(old), operand_at(pass, i), "");
            LLVMSetAlignment(value, sizeof(union sim_word));
            LLVMReplaceAllUsesWith(old, value);
            return true;
        }
    }
    return refuse_value(pass, "origin of", old);
}

static bool take_results(const struct pass *pass, const struct sim_call *call,
                         LLVMValueRef instruction)
{
    if (LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMStructTypeKind)
        return !LLVMGetFirstUse(instruction) || take_result(pass, call, instruction, 0);
    while (LLVMGetFirstUse(instruction)) {
        LLVMValueRef user = LLVMGetUser(LLVMGetFirstUse(instruction));
        if (!LLVMIsAExtractValueInst(user))
            return refuse_value(pass, "use of several results in", user);
        if (!take_result(pass, call, user, (int)LLVMGetIndices(user)[0]))
            return false;
        LLVMInstructionEraseFromParent(user);
    }
    return true;
}

static bool replace_call(const struct pass *pass, const struct sim_call *call,
                         LLVMValueRef instruction)
{
    struct sim_site *site = g_new0(struct sim_site, 1);
    g_ptr_array_add(pass->sites, site);
    site->operand_count = (int)call->operands->len;
    if (site->operand_count > MOST_OPERANDS || !sim_site_find(site, call->text->str))
        return refuse(pass, "operation", call->text->str);
    if (site->operation->run == sim_ignore && site->operation->lanes == SIM_BY_THREAD &&
        LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVoidTypeKind) {
        LLVMInstructionEraseFromParent(instruction);
        return true;
    }
    if (!place_operands(pass, call, instruction, site))
        return false;
    for (unsigned i = 0; i < call->operands->len; i++) {
        LLVMValueRef input = g_array_index(call->operands, struct sim_call_operand, i).input;
        if (input)
            pass_input(pass, input, i);
    }
    const LLVMValueRef arguments[] = {host_pointer(pass, (uintptr_t)site), pass->operands};
    call_host(pass, (uintptr_t)sim_perform, LLVMVoidTypeInContext(pass->context), arguments,
              G_N_ELEMENTS(arguments));
    if (!take_results(pass, call, instruction))
        return false;
    LLVMInstructionEraseFromParent(instruction);
    return true;
}

/* Intrinsics such as llvm.fmuladd, which belong to no target and touch no memory, can stay. */
static bool is_arithmetic(LLVMValueRef instruction)
{
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (!LLVMIsAFunction(callee) || !LLVMGetIntrinsicID(callee))
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++) {
        if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, i))) == LLVMPointerTypeKind)
            return false;
    }
    size_t length = 0;
    const char *name = LLVMGetValueName2(callee, &length);
    return !g_str_has_prefix(name, "llvm.nvvm.") && !g_str_has_prefix(name, "llvm.amdgcn.");
}

static bool lower_call(const struct pass *pass, LLVMValueRef instruction)
{
    if (is_arithmetic(instruction))
        return true;
    struct sim_call call;
    const bool lowered = sim_call_read(&call, instruction)
                             ? replace_call(pass, &call, instruction)
                             : refuse(pass, "operands of", call.text->str);
    sim_call_clear(&call);
    return lowered;
}

static bool lower_instruction(const struct pass *pass, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(pass->builder, instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return lower_access(pass, instruction, 0, instruction, SIM_READ);
    case LLVMStore:
        return lower_access(pass, instruction, 1, LLVMGetOperand(instruction, 0), SIM_WRITE);
    case LLVMCall:
        return lower_call(pass, instruction);
    default:
        return lower_access(pass, instruction, 0, LLVMGetOperand(instruction, 1), SIM_WRITE);
    }
}

/* Lowering adds and removes instructions, so those to be lowered are listed first. */
static GPtrArray *list_instructions(LLVMValueRef function)
{
    GPtrArray *list = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;
             each = LLVMGetNextInstruction(each)) {
            if (LLVMIsALoadInst(each) || LLVMIsAStoreInst(each) || LLVMIsACallInst(each) ||
                LLVMIsAAtomicRMWInst(each) || LLVMIsAAtomicCmpXchgInst(each))
                g_ptr_array_add(list, each);
        }
    }
    return list;
}

static bool lower_body(struct pass *pass)
{
    g_autoptr(GPtrArray) instructions = list_instructions(pass->kernel);
    g_autoptr(GPtrArray) resources = g_ptr_array_new();
    LLVMPositionBuilderBefore(pass->builder,
                              LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(pass->kernel)));
    pass->operands =
        LLVMBuildAlloca(pass->builder, LLVMArrayType2(pass->i64, MOST_OPERANDS), "operands");
    for (guint i = 0; i < instructions->len; i++) {
        if (sim_call_makes_resource(instructions->pdata[i]))
            g_ptr_array_add(resources, instructions->pdata[i]);
        else if (!lower_instruction(pass, instructions->pdata[i]))
            return false;
    }
    for (guint i = 0; i < resources->len; i++) {
        if (LLVMGetFirstUse(resources->pdata[i]))
            return refuse_value(pass, "use of", resources->pdata[i]);
        LLVMInstructionEraseFromParent(resources->pdata[i]);
    }
    return true;
}

/* The module around the kernel */

static void drop_other_kernels(const struct pass *pass)
{
    for (LLVMValueRef each = LLVMGetFirstFunction(pass->module), next = nullptr; each;
         each = next) {
        next = LLVMGetNextFunction(each);
        if (each != pass->kernel && !LLVMGetFirstUse(each))
            LLVMDeleteFunction(each);
    }
}

/* The only variable that a kernel may have is its dynamic shared memory. */
static bool place_variables(const struct pass *pass)
{
    for (LLVMValueRef each = nullptr; (each = LLVMGetFirstGlobal(pass->module));) {
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(each)) != SHARED_SPACE ||
            !LLVMIsDeclaration(each))
            return refuse_value(pass, "variable", each);
        LLVMReplaceAllUsesWith(
            each, LLVMConstIntToPtr(constant(pass, SIM_SHARED_BASE), LLVMTypeOf(each)));
        LLVMDeleteGlobal(each);
    }
    return true;
}

/* NVIDIA's attribute is one number; AMD's is the least and the most. */
static int most_threads(const struct pass *pass)
{
    const char *key =
        target_is(pass->sim->target, ISA_AMD) ? "amdgpu-flat-work-group-size" : "nvvm.maxntid";
    LLVMAttributeRef bounds = LLVMGetStringAttributeAtIndex(
        pass->kernel, LLVMAttributeFunctionIndex, key, (unsigned)strlen(key));
    if (!bounds)
        return pass->sim->target->max_threads;
    unsigned length = 0;
    const char *text = LLVMGetStringAttributeValue(bounds, &length), *comma = strchr(text, ',');
    return (int)strtol(comma ? comma + 1 : text, nullptr, 10);
}

static bool read_signature(const struct pass *pass, struct sim_signature *signature)
{
    static const char by_value[] = "byval";
    *signature = (struct sim_signature){.most_threads = most_threads(pass)};
    for (unsigned i = 0; i < LLVMCountParams(pass->kernel); i++) {
        LLVMValueRef parameter = LLVMGetParam(pass->kernel, i);
        if (LLVMTypeOf(parameter) == pass->i64)
            signature->word_count++;
        else if (LLVMTypeOf(parameter) == pass->pointer && signature->word_count == 0)
            signature->map_count++;
        else
            return refuse_value(pass, "parameter", parameter);
        /* A tensor map is known by its address, so it must not be copied. */
        LLVMRemoveEnumAttributeAtIndex(pass->kernel, i + 1,
                                       LLVMGetEnumAttributeKindForName(by_value, strlen(by_value)));
    }
    return true;
}

/* The JIT then has no frames to register with the process's unwinder. */
static void forbid_unwinding(const struct pass *pass, LLVMValueRef function)
{
    static const char name[] = "nounwind";
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(pass->context, kind, 0));
}

static void add_entry(const struct pass *pass)
{
    LLVMTypeRef takes = pass->pointer;
    LLVMValueRef entry =
        LLVMAddFunction(pass->module, SIM_ENTRY,
                        LLVMFunctionType(LLVMVoidTypeInContext(pass->context), &takes, 1, false));
    LLVMPositionBuilderAtEnd(pass->builder,
                             LLVMAppendBasicBlockInContext(pass->context, entry, ""));
    const unsigned count = LLVMCountParams(pass->kernel);
    g_autofree LLVMValueRef *arguments = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMBuildLoad2(pass->builder, LLVMTypeOf(LLVMGetParam(pass->kernel, i)),
                                      word_at(pass, LLVMGetParam(entry, 0), i), "");
    forbid_unwinding(pass, entry);
    forbid_unwinding(pass, pass->kernel);
    LLVMSetFunctionCallConv(pass->kernel, LLVMCCallConv);
    LLVMSetLinkage(pass->kernel, LLVMInternalLinkage);
    LLVMBuildCall2(pass->builder, LLVMGlobalGetValueType(pass->kernel), pass->kernel, arguments,
                   count, "");
    LLVMBuildRetVoid(pass->builder);
}

bool sim_lower(struct sim *sim, LLVMModuleRef module, const char *name, GPtrArray *sites,
               struct sim_signature *signature, struct tt_error *error)
{
    LLVMValueRef kernel = LLVMGetNamedFunction(module, name);
    if (!kernel || LLVMIsDeclaration(kernel))
        return tt_fail(error, TT_KERNEL, "the module has no kernel named %s", name);
    LLVMContextRef context = LLVMGetModuleContext(module);
    struct pass pass = {
        .sim = sim,
        .module = module,
        .context = context,
        .builder = LLVMCreateBuilderInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .pointer = LLVMPointerTypeInContext(context, 0),
        .kernel = kernel,
        .sites = sites,
        .error = error,
    };
    drop_other_kernels(&pass);
    const bool lowered =
        read_signature(&pass, signature) && place_variables(&pass) && lower_body(&pass);
    if (lowered)
        add_entry(&pass);
    LLVMDisposeBuilder(pass.builder);
    return lowered;
}
