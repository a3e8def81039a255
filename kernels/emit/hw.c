#include "kernels/emit/hw.h"

#include "kernels/emit/amdgcn.h"
#include "kernels/emit/ptx.h"

static const struct hw_operations *operations(const struct ir *ir)
{
    return target_is(ir->target, ISA_AMD) ? &amdgcn_operations : &ptx_operations;
}

void hw_kernel_begin(struct ir *ir, const char *name, int map_count, int word_count, int threads)
{
    operations(ir)->kernel_begin(ir, name, map_count, word_count, threads);
}

void hw_expect_residency(struct ir *ir, int ctas)
{
    operations(ir)->expect_residency(ir, ctas);
}

void hw_multiply(struct ir *ir, const struct hw_product *product)
{
    operations(ir)->multiply(ir, product);
}

ir_value hw_thread_index(struct ir *ir)
{
    return operations(ir)->thread_index(ir);
}

ir_value hw_cta_index(struct ir *ir)
{
    return operations(ir)->cta_index(ir);
}

ir_value hw_cta_count(struct ir *ir)
{
    return operations(ir)->cta_count(ir);
}

ir_value hw_thread_in_grid(struct ir *ir, int threads)
{
    ir_value before = ir_mul(ir, ir_convert(ir, hw_cta_index(ir), ir->i64), threads);
    return ir_add(ir, before, ir_convert(ir, hw_thread_index(ir), ir->i64));
}

ir_value hw_threads_in_grid(struct ir *ir, int threads)
{
    return ir_mul(ir, ir_convert(ir, hw_cta_count(ir), ir->i64), threads);
}

ir_value hw_nanoseconds(struct ir *ir)
{
    return operations(ir)->nanoseconds(ir);
}

ir_value hw_exp2(struct ir *ir, ir_value x)
{
    return operations(ir)->exp2(ir, x);
}

ir_value hw_reciprocal(struct ir *ir, ir_value x)
{
    return operations(ir)->reciprocal(ir, x);
}

void hw_prefetch(struct ir *ir, ir_value address)
{
    operations(ir)->prefetch(ir, address);
}

void hw_keep_load(struct ir *ir, ir_value load)
{
    operations(ir)->keep_load(ir, load);
}

ir_value hw_uniform(struct ir *ir, ir_value value)
{
    return operations(ir)->uniform(ir, value);
}

ir_value hw_shuffle_xor(struct ir *ir, ir_value value, int lanes)
{
    const int count = LLVMTypeOf(value) == ir->f64 ? 2 : 1;
    ir_value own = ir_bitcast(ir, value, LLVMVectorType(ir->i32, count)), words[2];
    for (int i = 0; i < count; i++)
        words[i] = operations(ir)->shuffle_xor(ir, ir_element(ir, own, i), lanes);
    return ir_bitcast(ir, ir_vector(ir, words, count), LLVMTypeOf(value));
}

void hw_sync_warp(struct ir *ir)
{
    operations(ir)->sync_warp(ir);
}

void hw_sync_cta(struct ir *ir)
{
    operations(ir)->sync_cta(ir);
}

void hw_launch_dependents(struct ir *ir)
{
    operations(ir)->launch_dependents(ir);
}

void hw_wait_for_predecessor(struct ir *ir)
{
    operations(ir)->wait_for_predecessor(ir);
}
