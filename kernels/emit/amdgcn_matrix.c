#include "kernels/emit/amdgcn_matrix.h"

#include "kernels/emit/element.h"

#include <string.h>

enum { A, B, SUMS, MATRICES };
enum { MOST_PARAMETERS = 12, THIN_BLOCKS = 16, THIN_BLOCK_BITS = 4 };

/* The type of an overloaded intrinsic's inputs. Before gfx1250 LLVM knows bf16 only as i16. */
static ir_type input_type(struct ir *ir, enum tt_dtype dtype, int words)
{
    const int bits = tt_dtype_bits(dtype);
    if (bits == 8)
        return LLVMVectorType(ir->i32, words);
    const bool as_integer = dtype == TT_BF16 && !target_is(ir->target, ISA_GFX1250);
    return LLVMVectorType(as_integer ? LLVMInt16TypeInContext(ir->context)
                                     : element_type(ir, dtype),
                          words * 32 / bits);
}

/* WMMA is overloaded on its sums and inputs, and MFMA's f8f6f4 on its two inputs. */
static ir_value declare(struct ir *ir, const struct hw_product *product, ir_type sums)
{
    const struct instruction *row = product->instruction;
    g_autofree char *name = instruction_name(row, product->types, row->n_least);
    const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    ir_type inputs = input_type(ir, product->types.a, product->input_counts[A]);
    ir_type overloads[] = {row->family == FAMILY_WMMA ? sums : inputs, inputs};
    return LLVMGetIntrinsicDeclaration(ir->module, id, overloads,
                                       LLVMIntrinsicIsOverloaded(id) ? 2 : 0);
}

/* The matrices are the first parameters of a register or more. Flags that are left out are 0. */
static ir_value call(struct ir *ir, ir_value intrinsic, const ir_value matrices[MATRICES],
                     const int flags[2])
{
    ir_value args[MOST_PARAMETERS];
    const unsigned count = LLVMCountParams(intrinsic);
    for (unsigned i = 0, matrix = 0, flag = 0; i < count; i++) {
        ir_type type = LLVMTypeOf(LLVMGetParam(intrinsic, i));
        const bool narrow =
            LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) < 32;
        if (matrix < MATRICES && !narrow)
            args[i] = ir_bitcast(ir, matrices[matrix++], type);
        else
            args[i] = LLVMConstInt(type, flag < 2 ? flags[flag++] : 0, false);
    }
    return LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(intrinsic), intrinsic, args, count,
                          "");
}

/* WMMA's flag says that an integer is signed, and f8f6f4's that a float is E5M2. */
static int type_flag(const struct instruction *row, enum tt_dtype dtype)
{
    if (row->family == FAMILY_WMMA)
        return dtype == TT_S8;
    return dtype == TT_E5M2 && strstr(row->name, "f8f6f4");
}

/*
 * In a deep 4x64, each block of four lanes holds another step of A along K, and B holds all steps.
 * Sixteen instructions then each broadcast one block's A to all, by their flags cbsz and abid.
 */
void amdgcn_multiply(struct ir *ir, const struct hw_product *product)
{
    const struct instruction *row = product->instruction;
    const int words = product->input_counts[A];
    ir_value matrices[] = {[A] = ir_vector(ir, product->inputs[A], words),
                           [SUMS] = product->sums[0]};
    ir_value intrinsic = declare(ir, product, LLVMTypeOf(matrices[SUMS]));
    const int plain[] = {type_flag(row, product->types.a), type_flag(row, product->types.b)};
    const int steps = product->input_counts[B] / words;
    for (int step = 0; step < steps; step++) {
        matrices[B] = ir_vector(ir, product->inputs[B] + (ptrdiff_t)step * words, words);
        matrices[SUMS] = call(ir, intrinsic, matrices,
                              steps == THIN_BLOCKS ? (const int[]){THIN_BLOCK_BITS, step} : plain);
    }
    product->sums[0] = matrices[SUMS];
}
