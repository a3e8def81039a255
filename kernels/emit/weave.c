#include "kernels/emit/weave.h"

#include "kernels/emit/amdgcn.h"

/* The time that each kind of instruction is given, relative to the others. */
enum { READ = 1, TRANSFER = 2, DRAIN = 4 };

/* The last matrix instructions run alone, so that the reads have landed when they end. */
constexpr double woven_share = 0.75;

ir_value weave_mark(struct ir *ir)
{
    return LLVMGetLastInstruction(LLVMGetInsertBlock(ir->builder));
}

/* `prefix` starts the name of an intrinsic, or the text of assembly. */
static bool calls(ir_value instruction, const char *prefix)
{
    if (!LLVMIsACallInst(instruction))
        return false;
    ir_value callee = LLVMGetCalledValue(instruction);
    size_t length = 0;
    return g_str_has_prefix(LLVMIsAInlineAsm(callee) ? LLVMGetInlineAsmAsmString(callee, &length)
                                                     : LLVMGetValueName2(callee, &length),
                            prefix);
}

/* 0 for arithmetic and for variables, which go along with the next instruction that has a time. */
static int time_of(ir_value instruction)
{
    if (LLVMIsALoadInst(instruction))
        return LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0)) ? 0 : READ;
    if (LLVMIsAStoreInst(instruction))
        return LLVMIsAAllocaInst(LLVMGetOperand(instruction, 1)) ? 0 : TRANSFER;
    if (calls(instruction, "llvm.amdgcn.s.barrier") || calls(instruction, "s_barrier"))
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

struct loom {
    struct ir *ir;
    const GPtrArray *products;
    GHashTable *landings; /* from a read, or what is made of reads, to a place where it is there */
    GPtrArray *waiting;   /* arithmetic that goes with the next instruction that has a time */
    guint place;          /* the product before which the last one went */
};

static void move_to(const struct loom *loom, ir_value instruction, guint place)
{
    LLVMPositionBuilderBefore(loom->ir->builder,
                              loom->products->pdata[MIN(place, loom->products->len - 1)]);
    LLVMInstructionRemoveFromParent(instruction);
    LLVMInsertIntoBuilder(loom->ir->builder, instruction);
}

static void move_waiting(const struct loom *loom)
{
    LLVMPositionBuilderBefore(loom->ir->builder, loom->products->pdata[loom->place]);
    amdgcn_pin(loom->ir);
    for (guint i = 0; i < loom->waiting->len; i++)
        move_to(loom, loom->waiting->pdata[i], loom->place);
    amdgcn_pin(loom->ir);
    g_ptr_array_set_size(loom->waiting, 0);
}

/* 0 if the instruction uses nothing that was read. */
static guint latest_landing(const struct loom *loom, ir_value instruction)
{
    guint latest = 0;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        latest = MAX(latest, GPOINTER_TO_UINT(g_hash_table_lookup(loom->landings,
                                                                  LLVMGetOperand(instruction, i))));
    return latest;
}

/* An instruction's time comes before it, so that a barrier finds the accesses drained. */
static void spread_among(struct ir *ir, ir_value before_memory, ir_value after_memory,
                         const GPtrArray *products)
{
    g_autoptr(GPtrArray) memory = g_ptr_array_new(), waiting = g_ptr_array_new();
    g_autoptr(GHashTable) landings = g_hash_table_new(nullptr, nullptr);
    struct loom loom = {ir, products, landings, waiting, 0};
    int total = 1, elapsed = 0;
    for (ir_value each = before_memory; each != after_memory; total += time_of(each))
        g_ptr_array_add(memory, each = LLVMGetNextInstruction(each));
    const guint lag = (guint)((1 - woven_share) * products->len) + 1;
    for (guint i = 0; i < memory->len; i++) {
        ir_value each = memory->pdata[i];
        guint landing = latest_landing(&loom, each);
        const int time = time_of(each);
        if (landing)
            move_to(&loom, each, landing); /* any earlier, it would wait for LDS */
        else
            g_ptr_array_add(waiting, each);
        if (time) {
            elapsed += time;
            loom.place = (guint)(woven_share * products->len * elapsed / total);
            move_waiting(&loom);
        }
        if (landing || time == READ)
            g_hash_table_insert(landings, each,
                                GUINT_TO_POINTER(landing ? landing : loom.place + lag));
    }
    move_waiting(&loom);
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
