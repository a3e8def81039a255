#include "kernels/emit/amdgcn.h"

#include "kernels/runtime/launch.h"

enum { CONSTANT_SPACE = 4 };

/*
 * LLVM assumes that a kernel needs each of these. Some would cost registers, and HIP refuses a
 * kernel that asks for a hostcall buffer on a card without PCIe atomics.
 */
static const char *const unused_inputs[] = {
    "completion-action", "default-queue",  "dispatch-id",    "dispatch-ptr",  "flat-scratch-init",
    "heap-ptr",          "hostcall-ptr",   "lds-kernel-id",  "queue-ptr",     "multigrid-sync-arg",
    "workgroup-id-y",    "workgroup-id-z", "workitem-id-y",  "workitem-id-z", "cluster-id-y",
    "cluster-id-z",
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
        g_autofree char *key = g_strconcat("amdgpu-no-", unused_inputs[i], NULL);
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

static void skip_prefetch(struct ir *ir G_GNUC_UNUSED, ir_value address G_GNUC_UNUSED)
{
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

/* A wave's LDS accesses happen in order, so only the compiler has to be told. */
static void sync_warp(struct ir *ir)
{
    ir_intrinsic(ir, "llvm.amdgcn.wave.barrier", ir->none, IR_NO_ARGS);
}

static ir_value short_constant(struct ir *ir, int value)
{
    return LLVMConstInt(LLVMInt16TypeInContext(ir->context), value, false);
}

/* A fence would also wait for the global loads in flight. So s_waitcnt names LDS alone. */
static void sync_cta(struct ir *ir)
{
    enum { CDNA_ONLY_LDS = 0xc07f, GFX11_ONLY_LDS = 0xfc07 };
    if (target_is(ir->target, ISA_CDNA | ISA_GFX1100)) {
        const int counts = target_is(ir->target, ISA_CDNA) ? CDNA_ONLY_LDS : GFX11_ONLY_LDS;
        ir_intrinsic(ir, "llvm.amdgcn.s.waitcnt", ir->none, IR_ARGS(ir_i32(ir, counts)));
    } else {
        ir_intrinsic(ir, "llvm.amdgcn.s.wait.dscnt", ir->none, IR_ARGS(short_constant(ir, 0)));
    }
    ir_intrinsic(ir, "llvm.amdgcn.s.barrier", ir->none, IR_NO_ARGS);
}

static void launches_never_overlap(struct ir *ir G_GNUC_UNUSED)
{
}

const struct hw_operations amdgcn_operations = {
    .kernel_begin = kernel_begin,
    .thread_index = thread_index,
    .cta_index = cta_index,
    .cta_count = cta_count,
    .nanoseconds = nanoseconds,
    .exp2 = power_of_two,
    .reciprocal = reciprocal,
    .prefetch = skip_prefetch,
    .uniform = uniform,
    .shuffle_xor = shuffle_xor,
    .sync_warp = sync_warp,
    .sync_cta = sync_cta,
    .launch_dependents = launches_never_overlap,
    .wait_for_predecessor = launches_never_overlap,
};
