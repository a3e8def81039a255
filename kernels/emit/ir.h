/*
 * A thin builder over the LLVM C API, so that generators read like the code that they make.
 * Integers are unsigned. Variables are stack slots, which the compiler turns into registers.
 */
#pragma once

#include "kernels/layout/linear.h"
#include "kernels/spec/target.h"

#include <glib.h>
#include <llvm-c/Core.h>

typedef LLVMValueRef ir_value;
typedef LLVMTypeRef ir_type;

enum { IR_MAX_NESTING = 16 };

/* Owns a context and one module. */
struct ir {
    const struct target *target;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    ir_value function; /* the one being built */
    ir_type none, i1, i8, i32, i64, f32, f64;
    LLVMBasicBlockRef exits[IR_MAX_NESTING]; /* of the open conditions and loops */
    int depth;
};

void ir_init(struct ir *ir, const struct target *target, const char *name);
void ir_dispose(struct ir *ir);

/* Starts a function that returns nothing, and places the builder in it. */
void ir_function_begin(struct ir *ir, const char *name, ir_type *parameters, int count);
void ir_function_end(struct ir *ir);
ir_value ir_parameter(struct ir *ir, int index, const char *name);

/* Gives the function, or its parameter `index` - 1, an attribute that is a text. */
void ir_attribute(struct ir *ir, unsigned index, const char *key, const char *value);

/* Names a value for those who read the IR, and returns it. */
ir_value ir_name(ir_value value, const char *name);

ir_value ir_true(struct ir *ir);
ir_value ir_i32(struct ir *ir, int64_t value);
ir_value ir_i64(struct ir *ir, int64_t value);
ir_value ir_f32(struct ir *ir, double value);

/* The second operand of these is a value, or a C integer that takes the first one's type. */
#define ir_add(ir, a, b) IR_BINARY(ir, LLVMAdd, a, b)
#define ir_sub(ir, a, b) IR_BINARY(ir, LLVMSub, a, b)
#define ir_mul(ir, a, b) IR_BINARY(ir, LLVMMul, a, b)
#define ir_div(ir, a, b) IR_BINARY(ir, LLVMUDiv, a, b)
#define ir_rem(ir, a, b) IR_BINARY(ir, LLVMURem, a, b)
#define ir_and(ir, a, b) IR_BINARY(ir, LLVMAnd, a, b)
#define ir_or(ir, a, b) IR_BINARY(ir, LLVMOr, a, b)
#define ir_xor(ir, a, b) IR_BINARY(ir, LLVMXor, a, b)
#define ir_shl(ir, a, b) IR_BINARY(ir, LLVMShl, a, b)
#define ir_shr(ir, a, b) IR_BINARY(ir, LLVMLShr, a, b)
#define ir_eq(ir, a, b) IR_COMPARE(ir, LLVMIntEQ, a, b)
#define ir_ne(ir, a, b) IR_COMPARE(ir, LLVMIntNE, a, b)
#define ir_lt(ir, a, b) IR_COMPARE(ir, LLVMIntULT, a, b)
#define ir_ge(ir, a, b) IR_COMPARE(ir, LLVMIntUGE, a, b)

/* The one signed comparison. */
#define ir_exceeds(ir, a, b) IR_COMPARE(ir, LLVMIntSGT, a, b)

#define ir_fadd(ir, a, b) ir_binary(ir, LLVMFAdd, a, b)
#define ir_fsub(ir, a, b) ir_binary(ir, LLVMFSub, a, b)
#define ir_fmul(ir, a, b) ir_binary(ir, LLVMFMul, a, b)

#define IR_BINARY(ir, op, a, b) \
    _Generic((b), ir_value: ir_binary, default: ir_binary_constant)(ir, op, a, b)
#define IR_COMPARE(ir, op, a, b) \
    _Generic((b), ir_value: ir_compare, default: ir_compare_constant)(ir, op, a, b)

ir_value ir_binary(struct ir *ir, LLVMOpcode op, ir_value a, ir_value b);
ir_value ir_binary_constant(struct ir *ir, LLVMOpcode op, ir_value a, int64_t b);
ir_value ir_compare(struct ir *ir, LLVMIntPredicate op, ir_value a, ir_value b);
ir_value ir_compare_constant(struct ir *ir, LLVMIntPredicate op, ir_value a, int64_t b);

ir_value ir_ceil_div(struct ir *ir, ir_value value, int divisor);
ir_value ir_min(struct ir *ir, ir_value a, ir_value b);
ir_value ir_sub_or_zero(struct ir *ir, ir_value a, ir_value b);
/* A signed value, brought between 0 and `most`. */
ir_value ir_clamp(struct ir *ir, ir_value value, int most);
ir_value ir_select(struct ir *ir, ir_value condition, ir_value yes, ir_value no);

/* a * b + c, rounded once: of floats, or of integers. */
ir_value ir_multiply_add(struct ir *ir, ir_value a, ir_value b, ir_value c);

/* Converts by value: unsigned integers and floats, rounding to nearest. */
ir_value ir_convert(struct ir *ir, ir_value value, ir_type type);
ir_value ir_bitcast(struct ir *ir, ir_value value, ir_type type);

ir_value ir_vector(struct ir *ir, const ir_value *elements, int count);
int ir_vector_length(ir_value vector);
ir_value ir_element(struct ir *ir, ir_value vector, int index);

/* Of an i64. Every input bit affects every output bit. */
ir_value ir_hash(struct ir *ir, ir_value bits);

/* linear_apply() at run time, on an i32. */
ir_value ir_linear_apply(struct ir *ir, const struct linear_map *map, ir_value input);

ir_value ir_variable(struct ir *ir, const char *name, ir_value initial);
ir_value ir_get(struct ir *ir, ir_value variable);
void ir_set(struct ir *ir, ir_value variable, ir_value value);

/* Addresses are integers: an i64 is in global memory and an i32 in shared. They are aligned to
 * the size of what they hold, or to 16 bytes. */
ir_value ir_pointer(struct ir *ir, ir_value address);
ir_value ir_load(struct ir *ir, ir_type type, ir_value address);
void ir_store(struct ir *ir, ir_value address, ir_value value);

/* The address of the CTA's dynamic shared memory, a multiple of 1024. */
ir_value ir_shared_base(struct ir *ir);

/* The last two arguments of ir_intrinsic() and ir_asm(). */
#define IR_ARGS(...) (ir_value[]){__VA_ARGS__}, sizeof((ir_value[]){__VA_ARGS__}) / sizeof(ir_value)
#define IR_NO_ARGS nullptr, 0

ir_value ir_intrinsic(struct ir *ir, const char *name, ir_type result, ir_value *args,
                      size_t count);

/* Inline assembly that keeps its place among other effects and is never made conditional. */
ir_value ir_asm(struct ir *ir, const char *text, const char *constraints, ir_type result,
                ir_value *args, size_t count);

/* Control flow. The C block after these macros runs once, and emits the body. */
#define IR_IF(ir, condition) IR_IF_WITH(ir, condition, G_PASTE(open_, __LINE__))
#define IR_IF_WITH(ir, condition, open) \
    for (bool(open) = ir_if_begin(ir, condition); open; (open) = ir_if_end(ir))

/* for (loop.index = begin; loop.index < end; loop.index += step) */
#define IR_FOR(ir, loop, begin, end, step)                                               \
    for (struct ir_loop loop = ir_loop_begin(ir, #loop, begin, end, step); (loop).index; \
         ir_loop_end(ir, &(loop)))

/* Inside IR_IF: what follows runs when the condition is false. */
void ir_else(struct ir *ir);

struct ir_loop {
    ir_value index, stride;
    LLVMBasicBlockRef head;
};

/* For the macros. */
bool ir_if_begin(struct ir *ir, ir_value condition);
bool ir_if_end(struct ir *ir);
struct ir_loop ir_loop_begin(struct ir *ir, const char *name, ir_value begin, ir_value end,
                             ir_value step);
void ir_loop_end(struct ir *ir, struct ir_loop *loop);

/* do { ... } while (!done); */
LLVMBasicBlockRef ir_repeat(struct ir *ir, const char *name);
void ir_until(struct ir *ir, LLVMBasicBlockRef start, ir_value done);
