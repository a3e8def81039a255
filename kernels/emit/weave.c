#include "kernels/emit/weave.h"

#include "kernels/emit/amdgcn.h"

/* The time that each kind of instruction is given, relative to the others. */
enum { READ = 1, TRANSFER = 2, DRAIN = 4 };

/* The last matrix instructions run alone, so that the reads have landed when they end. */
static const double woven_share = 0.75;

ir_value weave_mark(struct ir *ir)
{
    return LLVMGetLastInstruction(LLVMGetInsertBlock(ir->builder));
}

static bool calls(ir_value instruction, const char *prefix)
{
    size_t length = 0;
    return LLVMIsACallInst(instruction) &&
           g_str_has_prefix(LLVMGetValueName2(LLVMGetCalledValue(instruction), &length), prefix);
}

/* 0 for arithmetic and for variables, which go along with the next instruction that has a time. */
static int time_of(ir_value instruction)
{
    if (LLVMIsALoadInst(instruction))
        return LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0)) ? 0 : READ;
    if (LLVMIsAStoreInst(instruction))
        return LLVMIsAAllocaInst(LLVMGetOperand(instruction, 1)) ? 0 : TRANSFER;
    if (calls(instruction, "llvm.amdgcn.s.barrier"))
        return DRAIN;
    return calls(instruction, "llvm.amdgcn.raw.") || calls(instruction, "llvm.amdgcn.global.")
               ? TRANSFER
               : 0;
}

static GPtrArray *list_matrix_instructions(ir_value mark)
{
    GPtrArray *list = g_ptr_array_new();
    for (ir_value each = mark; (each = LLVMGetNextInstruction(each));) {
        if (calls(each, "llvm.amdgcn.mfma.") || calls(each, "llvm.amdgcn.wmma."))
            g_ptr_array_add(list, each);
    }
    return list;
}

static void spread_among(struct ir *ir, ir_value before_memory, ir_value after_memory, const GPtrArray *products)
{
    g_autoptr(GPtrArray) memory = g_ptr_array_new();
    int total = 1;
    for (ir_value each = before_memory; each != after_memory;) {
        each = LLVMGetNextInstruction(each);
        g_ptr_array_add(memory, each);
        total += time_of(each);
    }
    for (guint first = 0, end = 0, elapsed = 0; first < memory->len; first = end) {
        int time = 0;
        while (end < memory->len && !time)
            time = time_of(memory->pdata[end++]);
        elapsed += time; /* a barrier's comes before it, while the accesses that it awaits drain */
        const guint place = (guint)(woven_share * products->len * elapsed / total);
        LLVMPositionBuilderBefore(ir->builder, products->pdata[place]);
        amdgcn_pin(ir);
        for (guint i = first; i < end; i++) {
            LLVMInstructionRemoveFromParent(memory->pdata[i]);
            LLVMInsertIntoBuilder(ir->builder, memory->pdata[i]);
        }
        amdgcn_pin(ir);
    }
}

void weave(struct ir *ir, ir_value before_memory, ir_value after_memory, bool spread)
{
    LLVMBasicBlockRef block = LLVMGetInsertBlock(ir->builder);
    g_autoptr(GPtrArray) products = list_matrix_instructions(after_memory);
    if (spread && products->len) {
        spread_among(ir, before_memory, after_memory, products);
        LLVMPositionBuilderAtEnd(ir->builder, block);
        amdgcn_pin(ir);
    } else if (before_memory != after_memory) {
        LLVMPositionBuilderBefore(ir->builder, LLVMGetNextInstruction(after_memory));
        amdgcn_pin(ir);
        LLVMPositionBuilderAtEnd(ir->builder, block);
    }
}
