#include "kernels/emit/ir.h"

#include <string.h>

/* NVPTX and AMDGPU agree on these. */
enum { GLOBAL_SPACE = 1, SHARED_SPACE = 3 };

void ir_init(struct ir *ir, const struct target *target, const char *name)
{
    LLVMContextRef context = LLVMContextCreate();
    *ir = (struct ir){
        .target = target,
        .context = context,
        .module = LLVMModuleCreateWithNameInContext(name, context),
        .builder = LLVMCreateBuilderInContext(context),
        .none = LLVMVoidTypeInContext(context),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .f32 = LLVMFloatTypeInContext(context),
        .f64 = LLVMDoubleTypeInContext(context),
    };
}

void ir_dispose(struct ir *ir)
{
    LLVMDisposeBuilder(ir->builder);
    LLVMDisposeModule(ir->module);
    LLVMContextDispose(ir->context);
}

static LLVMBasicBlockRef new_block(struct ir *ir, const char *name)
{
    return LLVMAppendBasicBlockInContext(ir->context, ir->function, name);
}

/* Continues in `block`, which moves to the end so that the IR reads from top to bottom. */
static void enter(struct ir *ir, LLVMBasicBlockRef block)
{
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(ir->builder));
    LLVMPositionBuilderAtEnd(ir->builder, block);
}

static void fall_into(struct ir *ir, LLVMBasicBlockRef block)
{
    LLVMBuildBr(ir->builder, block);
    enter(ir, block);
}

void ir_function_begin(struct ir *ir, const char *name, ir_type *parameters, int count)
{
    ir->function =
        LLVMAddFunction(ir->module, name, LLVMFunctionType(ir->none, parameters, count, false));
    LLVMBasicBlockRef variables = new_block(ir, "entry");
    LLVMPositionBuilderAtEnd(ir->builder, variables);
    fall_into(ir, new_block(ir, "start"));
}

void ir_function_end(struct ir *ir)
{
    LLVMBuildRetVoid(ir->builder);
}

void ir_attribute(struct ir *ir, unsigned index, const char *key, const char *value)
{
    LLVMAddAttributeAtIndex(ir->function, index,
                            LLVMCreateStringAttribute(ir->context, key, (unsigned)strlen(key),
                                                      value, (unsigned)strlen(value)));
}

ir_value ir_parameter(struct ir *ir, int index, const char *name)
{
    return ir_name(LLVMGetParam(ir->function, index), name);
}

ir_value ir_name(ir_value value, const char *name)
{
    if (!LLVMIsConstant(value))
        LLVMSetValueName2(value, name, strlen(name));
    return value;
}

ir_value ir_true(struct ir *ir)
{
    return LLVMConstAllOnes(ir->i1);
}

ir_value ir_i32(struct ir *ir, int64_t value)
{
    return LLVMConstInt(ir->i32, (uint32_t)value, false);
}

ir_value ir_i64(struct ir *ir, int64_t value)
{
    return LLVMConstInt(ir->i64, (uint64_t)value, false);
}

static ir_value constant_like(ir_value model, int64_t value)
{
    return LLVMConstInt(LLVMTypeOf(model), (uint64_t)value, value < 0);
}

ir_value ir_f32(struct ir *ir, double value)
{
    return LLVMConstReal(ir->f32, value);
}

ir_value ir_binary(struct ir *ir, LLVMOpcode op, ir_value a, ir_value b)
{
    return LLVMBuildBinOp(ir->builder, op, a, b, "");
}

ir_value ir_binary_constant(struct ir *ir, LLVMOpcode op, ir_value a, int64_t b)
{
    return ir_binary(ir, op, a, constant_like(a, b));
}

ir_value ir_compare(struct ir *ir, LLVMIntPredicate op, ir_value a, ir_value b)
{
    return LLVMBuildICmp(ir->builder, op, a, b, "");
}

ir_value ir_compare_constant(struct ir *ir, LLVMIntPredicate op, ir_value a, int64_t b)
{
    return ir_compare(ir, op, a, constant_like(a, b));
}

ir_value ir_ceil_div(struct ir *ir, ir_value value, int divisor)
{
    return ir_div(ir, ir_add(ir, value, divisor - 1), divisor);
}

ir_value ir_min(struct ir *ir, ir_value a, ir_value b)
{
    return ir_select(ir, ir_lt(ir, a, b), a, b);
}

ir_value ir_sub_or_zero(struct ir *ir, ir_value a, ir_value b)
{
    return ir_sub(ir, a, ir_min(ir, a, b));
}

ir_value ir_clamp(struct ir *ir, ir_value value, int most)
{
    ir_value positive = ir_select(ir, ir_exceeds(ir, value, 0), value, constant_like(value, 0));
    return ir_min(ir, positive, constant_like(value, most));
}

ir_value ir_multiply_add(struct ir *ir, ir_value a, ir_value b, ir_value c)
{
    ir_type type = LLVMTypeOf(c);
    if (type == ir->i32)
        return ir_add(ir, ir_mul(ir, a, b), c);
    return ir_intrinsic(ir, type == ir->f64 ? "llvm.fma.f64" : "llvm.fma.f32", type,
                        IR_ARGS(a, b, c));
}

ir_value ir_select(struct ir *ir, ir_value condition, ir_value yes, ir_value no)
{
    return LLVMBuildSelect(ir->builder, condition, yes, no, "");
}

ir_value ir_convert(struct ir *ir, ir_value value, ir_type type)
{
    return LLVMBuildCast(ir->builder, LLVMGetCastOpcode(value, false, type, false), value, type,
                         "");
}

ir_value ir_bitcast(struct ir *ir, ir_value value, ir_type type)
{
    return LLVMBuildBitCast(ir->builder, value, type, "");
}

/* The multiplier is 2^64 over the golden ratio. */
ir_value ir_hash(struct ir *ir, ir_value bits)
{
    for (int round = 0; round < 3; round++) {
        bits = ir_mul(ir, bits, (int64_t)UINT64_C(0x9e3779b97f4a7c15));
        bits = ir_xor(ir, bits, ir_shr(ir, bits, 29 + round));
    }
    return bits;
}

ir_value ir_vector(struct ir *ir, const ir_value *elements, int count)
{
    ir_value vector = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(elements[0]), count));
    for (int i = 0; i < count; i++)
        vector = LLVMBuildInsertElement(ir->builder, vector, elements[i], ir_i32(ir, i), "");
    return vector;
}

int ir_vector_length(ir_value vector)
{
    return (int)LLVMGetVectorSize(LLVMTypeOf(vector));
}

ir_value ir_element(struct ir *ir, ir_value vector, int index)
{
    return LLVMBuildExtractElement(ir->builder, vector, ir_i32(ir, index), "");
}

/* All input bits that move by the same distance share one mask and one shift. */
ir_value ir_linear_apply(struct ir *ir, const struct linear_map *map, ir_value input)
{
    ir_value output = ir_i32(ir, 0);
    for (int shift = 1 - LINEAR_BITS; shift < 32; shift++) {
        uint32_t mask = 0;
        for (int bit = MAX(0, -shift); bit < MIN(LINEAR_BITS, 32 - shift); bit++)
            mask |= (map->basis[bit] >> (bit + shift) & 1) << bit;
        if (!mask)
            continue;
        ir_value bits = ir_and(ir, input, mask);
        output = ir_xor(ir, output, shift < 0 ? ir_shr(ir, bits, -shift) : ir_shl(ir, bits, shift));
    }
    return output;
}

ir_value ir_variable(struct ir *ir, const char *name, ir_value initial)
{
    LLVMBasicBlockRef here = LLVMGetInsertBlock(ir->builder);
    LLVMPositionBuilderBefore(ir->builder,
                              LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(ir->function)));
    ir_value variable = LLVMBuildAlloca(ir->builder, LLVMTypeOf(initial), name);
    LLVMPositionBuilderAtEnd(ir->builder, here);
    ir_set(ir, variable, initial);
    return variable;
}

ir_value ir_get(struct ir *ir, ir_value variable)
{
    return LLVMBuildLoad2(ir->builder, LLVMGetAllocatedType(variable), variable, "");
}

void ir_set(struct ir *ir, ir_value variable, ir_value value)
{
    LLVMBuildStore(ir->builder, value, variable);
}

ir_value ir_pointer(struct ir *ir, ir_value address)
{
    const unsigned space = LLVMTypeOf(address) == ir->i64 ? GLOBAL_SPACE : SHARED_SPACE;
    return LLVMBuildIntToPtr(ir->builder, address, LLVMPointerTypeInContext(ir->context, space),
                             "");
}

static ir_value limit_alignment(ir_value access)
{
    LLVMSetAlignment(access, MIN(LLVMGetAlignment(access), 16));
    return access;
}

ir_value ir_load(struct ir *ir, ir_type type, ir_value address)
{
    return limit_alignment(LLVMBuildLoad2(ir->builder, type, ir_pointer(ir, address), ""));
}

void ir_store(struct ir *ir, ir_value address, ir_value value)
{
    limit_alignment(LLVMBuildStore(ir->builder, value, ir_pointer(ir, address)));
}

ir_value ir_shared_base(struct ir *ir)
{
    ir_value shared = LLVMGetNamedGlobal(ir->module, "shared");
    if (!shared) {
        shared = LLVMAddGlobalInAddressSpace(ir->module, LLVMArrayType2(ir->i8, 0), "shared",
                                             SHARED_SPACE);
        LLVMSetAlignment(shared, 1024);
    }
    return LLVMBuildPtrToInt(ir->builder, shared, ir->i32, "");
}

static ir_type signature(ir_type result, ir_value *args, size_t count)
{
    g_autofree ir_type *types = g_new(ir_type, count);
    for (size_t i = 0; i < count; i++)
        types[i] = LLVMTypeOf(args[i]);
    return LLVMFunctionType(result, types, (unsigned)count, false);
}

ir_value ir_intrinsic(struct ir *ir, const char *name, ir_type result, ir_value *args, size_t count)
{
    ir_type type = signature(result, args, count);
    ir_value callee = LLVMGetNamedFunction(ir->module, name);
    if (!callee)
        callee = LLVMAddFunction(ir->module, name, type);
    return LLVMBuildCall2(ir->builder, type, callee, args, (unsigned)count, "");
}

ir_value ir_asm(struct ir *ir, const char *text, const char *constraints, ir_type result,
                ir_value *args, size_t count)
{
    static const char convergent[] = "convergent";
    g_autofree char *all = g_strconcat(constraints, *constraints ? "," : "", "~{memory}", nullptr);
    ir_type type = signature(result, args, count);
    ir_value callee = LLVMGetInlineAsm(type, text, strlen(text), all, strlen(all), true, false,
                                       LLVMInlineAsmDialectATT, false);
    ir_value call = LLVMBuildCall2(ir->builder, type, callee, args, (unsigned)count, "");
    const unsigned kind = LLVMGetEnumAttributeKindForName(convergent, strlen(convergent));
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(ir->context, kind, 0));
    return call;
}

/* What is always done gets no block of its own, and has null for its exit. */
bool ir_if_begin(struct ir *ir, ir_value condition)
{
    g_assert(ir->depth < IR_MAX_NESTING);
    if (condition == ir_true(ir)) {
        ir->exits[ir->depth++] = nullptr;
        return true;
    }
    LLVMBasicBlockRef then = new_block(ir, "then"), after = new_block(ir, "after");
    ir->exits[ir->depth++] = after;
    LLVMBuildCondBr(ir->builder, condition, then, after);
    enter(ir, then);
    return true;
}

void ir_else(struct ir *ir)
{
    LLVMBasicBlockRef *after = &ir->exits[ir->depth - 1], otherwise = *after;
    *after = new_block(ir, "after");
    LLVMBuildBr(ir->builder, *after);
    enter(ir, otherwise ? otherwise : new_block(ir, "never"));
}

bool ir_if_end(struct ir *ir)
{
    if (ir->exits[--ir->depth])
        fall_into(ir, ir->exits[ir->depth]);
    return false;
}

struct ir_loop ir_loop_begin(struct ir *ir, const char *name, ir_value begin, ir_value end,
                             ir_value step)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder);
    struct ir_loop loop = {.stride = step, .head = ir_repeat(ir, name)};
    loop.index = LLVMBuildPhi(ir->builder, LLVMTypeOf(begin), name);
    LLVMAddIncoming(loop.index, &begin, &before, 1);
    ir_if_begin(ir, ir_lt(ir, loop.index, end));
    return loop;
}

/* Loops stay rolled: unrolling costs assembly time and gains nothing behind barriers. */
static void forbid_unrolling(struct ir *ir, ir_value back_edge)
{
    static const char kind[] = "llvm.loop", disable[] = "llvm.loop.unroll.disable";
    LLVMMetadataRef text = LLVMMDStringInContext2(ir->context, disable, strlen(disable));
    LLVMMetadataRef parts[] = {LLVMMDStringInContext2(ir->context, "", 0),
                               LLVMMDNodeInContext2(ir->context, &text, 1)};
    ir_value node = LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, parts, 2));
    LLVMReplaceMDNodeOperandWith(node, 0, LLVMValueAsMetadata(node)); /* a loop's id is itself */
    LLVMSetMetadata(back_edge, LLVMGetMDKindIDInContext(ir->context, kind, sizeof kind - 1), node);
}

void ir_loop_end(struct ir *ir, struct ir_loop *loop)
{
    ir_value next = ir_add(ir, loop->index, loop->stride);
    LLVMBasicBlockRef last = LLVMGetInsertBlock(ir->builder);
    LLVMAddIncoming(loop->index, &next, &last, 1);
    forbid_unrolling(ir, LLVMBuildBr(ir->builder, loop->head));
    enter(ir, ir->exits[--ir->depth]);
    loop->index = nullptr;
}

LLVMBasicBlockRef ir_repeat(struct ir *ir, const char *name)
{
    LLVMBasicBlockRef start = new_block(ir, name);
    fall_into(ir, start);
    return start;
}

void ir_until(struct ir *ir, LLVMBasicBlockRef start, ir_value done)
{
    LLVMBasicBlockRef after = new_block(ir, "after");
    LLVMBuildCondBr(ir->builder, done, after, start);
    enter(ir, after);
}
