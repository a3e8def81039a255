#include "kernels/emit/amdgcn.h"

#include "kernels/emit/amdgcn_matrix.h"
#include "kernels/runtime/launch.h"

#include <string.h>

enum { SHARED_SPACE = 3, CONSTANT_SPACE = 4, RESOURCE_SPACE = 8, DWORD = 4 };

/*
 * LLVM assumes that a kernel needs each of these. Some would cost registers, and HIP refuses a
 * kernel that asks for a hostcall buffer on a card without PCIe atomics.
 */
static const char *const unused_inputs[] = {
    "completion-action", "default-queue",      "dispatch-id",    "dispatch-ptr",
    "flat-scratch-init", "heap-ptr",           "hostcall-ptr",   "lds-kernel-id",
    "queue-ptr",         "multigrid-sync-arg", "workgroup-id-y", "workgroup-id-z",
    "workitem-id-y",     "workitem-id-z",      "cluster-id-y",   "cluster-id-z",
};

static void kernel_begin(struct ir *ir, const char *name, int map_count, int word_count,
                         int threads)
{
    g_assert(map_count == 0);
    ir_type parameters[TT_MAX_LAUNCH_WORDS];
    for (int i = 0; i < word_count; i++)
        parameters[i] = ir->i64;
    ir_function_begin(ir, name, parameters, word_count);
    LLVMSetFunctionCallConv(ir->function, LLVMAMDGPUKERNELCallConv);
    g_autofree char *bounds = g_strdup_printf("%d,%d", threads, threads);
    ir_attribute(ir, LLVMAttributeFunctionIndex, "amdgpu-flat-work-group-size", bounds);
    ir_attribute(ir, LLVMAttributeFunctionIndex, "amdgpu-cluster-dims", "0,0,0");
    ir_attribute(ir, LLVMAttributeFunctionIndex, "uniform-work-group-size", "true");
    for (size_t i = 0; i < G_N_ELEMENTS(unused_inputs); i++) {
        g_autofree char *key = g_strconcat("amdgpu-no-", unused_inputs[i], nullptr);
        ir_attribute(ir, LLVMAttributeFunctionIndex, key, "");
    }
}

static ir_value thread_index(struct ir *ir)
{
    return ir_intrinsic(ir, "llvm.amdgcn.workitem.id.x", ir->i32, IR_NO_ARGS);
}

static ir_value cta_index(struct ir *ir)
{
    return ir_intrinsic(ir, "llvm.amdgcn.workgroup.id.x", ir->i32, IR_NO_ARGS);
}

/* The first of the hidden arguments, from version 5 of the code object on. */
static ir_value cta_count(struct ir *ir)
{
    ir_type pointer = LLVMPointerTypeInContext(ir->context, CONSTANT_SPACE);
    return LLVMBuildLoad2(ir->builder, ir->i32,
                          ir_intrinsic(ir, "llvm.amdgcn.implicitarg.ptr", pointer, IR_NO_ARGS), "");
}

/* The counter ticks at up to 100 MHz. */
static ir_value nanoseconds(struct ir *ir)
{
    enum { GET_REALTIME = 0x83, TICK_NS = 10 };
    ir_value ticks = target_is(ir->target, ISA_CDNA)
                         ? ir_intrinsic(ir, "llvm.amdgcn.s.memrealtime", ir->i64, IR_NO_ARGS)
                         : ir_intrinsic(ir, "llvm.amdgcn.s.sendmsg.rtn.i64", ir->i64,
                                        IR_ARGS(ir_i32(ir, GET_REALTIME)));
    return ir_mul(ir, ticks, TICK_NS);
}

static ir_value power_of_two(struct ir *ir, ir_value x)
{
    return ir_intrinsic(ir, "llvm.amdgcn.exp2.f32", ir->f32, IR_ARGS(x));
}

static ir_value reciprocal(struct ir *ir, ir_value x)
{
    return ir_intrinsic(ir, "llvm.amdgcn.rcp.f32", ir->f32, IR_ARGS(x));
}

static void skip_prefetch(struct ir *, [[maybe_unused]] ir_value address)
{
}

/* A volatile load would go round the caches: on gfx11 it takes no room in the Infinity Cache. */
static void keep_load(struct ir *ir, ir_value load)
{
    ir_asm(ir, "; keep $0", "v", ir->none, IR_ARGS(load));
}

static ir_value uniform(struct ir *ir, ir_value value)
{
    return ir_intrinsic(ir, "llvm.amdgcn.readfirstlane.i32", ir->i32, IR_ARGS(value));
}

static ir_value shuffle_xor(struct ir *ir, ir_value value, int lanes)
{
    ir_value lane = ir_xor(ir, ir_rem(ir, thread_index(ir), ir->target->warp_threads), lanes);
    return ir_intrinsic(ir, "llvm.amdgcn.ds.bpermute", ir->i32,
                        IR_ARGS(ir_mul(ir, lane, sizeof(uint32_t)), value));
}

/* To LLVM, barriers and waits touch no memory, so it may sink an LDS access past them. */
static void fence_compiler(struct ir *ir)
{
    ir_asm(ir, "; fence", "", ir->none, IR_NO_ARGS);
}

/* A wave's LDS accesses happen in order, so only the compiler has to be told. */
static void sync_warp(struct ir *ir)
{
    fence_compiler(ir);
    ir_intrinsic(ir, "llvm.amdgcn.wave.barrier", ir->none, IR_NO_ARGS);
}

static ir_value short_constant(struct ir *ir, int value)
{
    return LLVMConstInt(LLVMInt16TypeInContext(ir->context), value, false);
}

/* LLVM's fence would also wait for the global loads in flight. So s_waitcnt names LDS alone. */
static void sync_cta(struct ir *ir)
{
    enum { CDNA_ONLY_LDS = 0xc07f, GFX11_ONLY_LDS = 0xfc07 };
    fence_compiler(ir);
    if (target_is(ir->target, ISA_CDNA | ISA_GFX1100)) {
        const int counts = target_is(ir->target, ISA_CDNA) ? CDNA_ONLY_LDS : GFX11_ONLY_LDS;
        ir_intrinsic(ir, "llvm.amdgcn.s.waitcnt", ir->none, IR_ARGS(ir_i32(ir, counts)));
    } else {
        ir_intrinsic(ir, "llvm.amdgcn.s.wait.dscnt", ir->none, IR_ARGS(short_constant(ir, 0)));
    }
    if (target_is(ir->target, ISA_GFX908)) /* there LLVM has its own barrier wait for all loads */
        ir_asm(ir, "s_barrier", "", ir->none, IR_NO_ARGS);
    else
        ir_intrinsic(ir, "llvm.amdgcn.s.barrier", ir->none, IR_NO_ARGS);
    fence_compiler(ir);
}

static void launches_never_overlap(struct ir *)
{
}

const struct hw_operations amdgcn_operations = {
    .kernel_begin = kernel_begin,
    .multiply = amdgcn_multiply,
    .thread_index = thread_index,
    .cta_index = cta_index,
    .cta_count = cta_count,
    .nanoseconds = nanoseconds,
    .exp2 = power_of_two,
    .reciprocal = reciprocal,
    .prefetch = skip_prefetch,
    .keep_load = keep_load,
    .uniform = uniform,
    .shuffle_xor = shuffle_xor,
    .sync_warp = sync_warp,
    .sync_cta = sync_cta,
    .launch_dependents = launches_never_overlap,
    .wait_for_predecessor = launches_never_overlap,
};

void amdgcn_budget_registers(struct ir *ir, int least, int most, bool needs_agprs)
{
    g_autofree char *waves = g_strdup_printf("%d,%d", least, most);
    ir_attribute(ir, LLVMAttributeFunctionIndex, "amdgpu-waves-per-eu", waves);
    if (!needs_agprs)
        ir_attribute(ir, LLVMAttributeFunctionIndex, "amdgpu-agpr-alloc", "0");
}

ir_value amdgcn_keep_in_agprs(struct ir *ir, ir_value sums)
{
    return ir_asm(ir, "; keep $0", "=a,0", LLVMTypeOf(sums), IR_ARGS(sums));
}

ir_value amdgcn_place_in_agprs(struct ir *ir, ir_value sums, int first, int count)
{
    g_autofree char *constraints = g_strdup_printf("={a[%d:%d]},0", first, first + count - 1);
    return ir_asm(ir, "; keep $0", constraints, LLVMTypeOf(sums), IR_ARGS(sums));
}

/* Buffers */

/* A resource's last word: any format but the invalid 0, and on RDNA a range of plain bytes. */
static uint32_t resource_flags(const struct target *target)
{
    enum { CDNA_32_BITS = 4 << 15, RDNA_32_BITS = 20 << 12, RDNA_RAW_RANGE = 3 << 28 };
    if (target_is(target, ISA_GFX1250))
        return 0;
    return target_is(target, ISA_CDNA) ? CDNA_32_BITS : RDNA_32_BITS | RDNA_RAW_RANGE;
}

static ir_value resource_of(struct ir *ir, struct amdgcn_buffer buffer)
{
    return ir_intrinsic(ir, "llvm.amdgcn.make.buffer.rsrc.p8.p1",
                        LLVMPointerTypeInContext(ir->context, RESOURCE_SPACE),
                        IR_ARGS(ir_pointer(ir, buffer.base), short_constant(ir, 0),
                                ir_convert(ir, buffer.bytes, ir->i64),
                                ir_i32(ir, resource_flags(ir->target))));
}

ir_value amdgcn_load(struct ir *ir, struct amdgcn_buffer buffer, ir_value offset, int bytes)
{
    const bool vector = bytes > DWORD;
    g_autofree char *name =
        vector ? g_strdup_printf("llvm.amdgcn.raw.ptr.buffer.load.v%di32", bytes / DWORD)
               : g_strdup_printf("llvm.amdgcn.raw.ptr.buffer.load.i%d", 8 * bytes);
    ir_type type = vector ? LLVMVectorType(ir->i32, bytes / DWORD)
                          : LLVMIntTypeInContext(ir->context, 8 * bytes);
    return ir_intrinsic(ir, name, type,
                        IR_ARGS(resource_of(ir, buffer), offset, ir_i32(ir, 0), ir_i32(ir, 0)));
}

/* Copies to LDS */

/* Puts an instruction into the alias scope of copies, or outside it, by the `kind` of metadata. */
static void relate_to_copies(struct ir *ir, ir_value instruction, const char *kind)
{
    LLVMMetadataRef name = LLVMMDStringInContext2(ir->context, "copies", strlen("copies"));
    LLVMMetadataRef parts[] = {name, LLVMMDNodeInContext2(ir->context, &name, 1)};
    LLVMMetadataRef scope = LLVMMDNodeInContext2(ir->context, parts, 2);
    LLVMSetMetadata(instruction,
                    LLVMGetMDKindIDInContext(ir->context, kind, (unsigned)strlen(kind)),
                    LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, &scope, 1)));
}

void amdgcn_copy_buffer(struct ir *ir, ir_value to, struct amdgcn_buffer buffer, ir_value offset,
                        int bytes)
{
    ir_value zero = ir_i32(ir, 0);
    relate_to_copies(ir,
                     ir_intrinsic(ir, "llvm.amdgcn.raw.ptr.buffer.load.lds", ir->none,
                                  IR_ARGS(resource_of(ir, buffer), ir_pointer(ir, to),
                                          ir_i32(ir, bytes), offset, zero, zero, zero)),
                     "alias.scope");
}

void amdgcn_copy_global(struct ir *ir, ir_value to, ir_value base, ir_value offset, int bytes)
{
    g_autofree char *name = g_strdup_printf("llvm.amdgcn.global.load.async.to.lds.b%d", 8 * bytes);
    ir_value from = ir_add(ir, base, ir_convert(ir, offset, ir->i64));
    ir_intrinsic(ir, name, ir->none,
                 IR_ARGS(ir_pointer(ir, from), ir_pointer(ir, to), ir_i32(ir, 0), ir_i32(ir, 0)));
}

/* On CDNA they count as vector loads, whose count s_waitcnt keeps in bits 0-3 and 14-15. */
void amdgcn_copy_wait(struct ir *ir, int pending)
{
    enum { MOST_PENDING = 62, OTHER_COUNTS = 0x0f70 };
    const int count = MIN(pending, MOST_PENDING);
    if (target_is(ir->target, ISA_CDNA))
        ir_intrinsic(ir, "llvm.amdgcn.s.waitcnt", ir->none,
                     IR_ARGS(ir_i32(ir, OTHER_COUNTS | count % 16 | count / 16 << 14)));
    else
        ir_intrinsic(ir, "llvm.amdgcn.s.wait.asynccnt", ir->none,
                     IR_ARGS(short_constant(ir, count)));
}

/* LLVM would otherwise wait for all copies before each load that might read what they write. */
void amdgcn_trust_waits(struct ir *ir)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(ir->function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (ir_value each = LLVMGetFirstInstruction(block); each;
             each = LLVMGetNextInstruction(each)) {
            if (LLVMIsALoadInst(each) &&
                LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(each, 0))) == SHARED_SPACE)
                relate_to_copies(ir, each, "noalias");
        }
    }
}

void amdgcn_pin(struct ir *ir)
{
    ir_intrinsic(ir, "llvm.amdgcn.sched.barrier", ir->none, IR_ARGS(ir_i32(ir, 0)));
}
