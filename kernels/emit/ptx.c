#include "kernels/emit/ptx.h"

#include "kernels/runtime/launch.h"

#include <glib.h>
#include <string.h>

enum { TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGNMENT = 64 };

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

/* A grid constant can be addressed where it lies; any other parameter would be copied first. */
static void pass_tensor_map(struct ir *ir, unsigned index)
{
    ir_type bytes = LLVMArrayType2(ir->i8, TENSOR_MAP_BYTES);
    LLVMAddAttributeAtIndex(ir->function, index,
                            LLVMCreateTypeAttribute(ir->context, attribute_kind("byval"), bytes));
    LLVMAddAttributeAtIndex(
        ir->function, index,
        LLVMCreateEnumAttribute(ir->context, attribute_kind("align"), TENSOR_MAP_ALIGNMENT));
    ir_attribute(ir, index, "nvvm.grid_constant", "");
}

static void expect_residency(struct ir *ir, int ctas)
{
    g_autofree char *text = g_strdup_printf("%d", ctas);
    ir_attribute(ir, LLVMAttributeFunctionIndex, "nvvm.minctasm", text);
}

static void kernel_begin(struct ir *ir, const char *name, int map_count, int word_count,
                         int threads)
{
    ir_type parameters[TT_OPERAND_COUNT + TT_MAX_LAUNCH_WORDS];
    for (int i = 0; i < map_count + word_count; i++)
        parameters[i] = i < map_count ? LLVMPointerTypeInContext(ir->context, 0) : ir->i64;
    ir_function_begin(ir, name, parameters, map_count + word_count);
    LLVMSetFunctionCallConv(ir->function, LLVMPTXKernelCallConv);
    for (int i = 0; i < map_count; i++)
        pass_tensor_map(ir, i + 1);
    /* Without both bounds the assembler ignores setmaxnreg. */
    g_autofree char *bound = g_strdup_printf("%d", threads);
    ir_attribute(ir, LLVMAttributeFunctionIndex, "nvvm.maxntid", bound);
    expect_residency(ir, 1);
}

static void effect(struct ir *ir, const char *text, const char *constraints, ir_value *args,
                   size_t count)
{
    ir_asm(ir, text, constraints, ir->none, args, count);
}

static ir_value thread_index(struct ir *ir)
{
    return ir_intrinsic(ir, "llvm.nvvm.read.ptx.sreg.tid.x", ir->i32, IR_NO_ARGS);
}

static ir_value cta_index(struct ir *ir)
{
    return ir_intrinsic(ir, "llvm.nvvm.read.ptx.sreg.ctaid.x", ir->i32, IR_NO_ARGS);
}

static ir_value cta_count(struct ir *ir)
{
    return ir_intrinsic(ir, "llvm.nvvm.read.ptx.sreg.nctaid.x", ir->i32, IR_NO_ARGS);
}

static ir_value power_of_two(struct ir *ir, ir_value x)
{
    return ir_intrinsic(ir, "llvm.nvvm.ex2.approx.ftz.f32", ir->f32, IR_ARGS(x));
}

static ir_value reciprocal(struct ir *ir, ir_value x)
{
    return ir_intrinsic(ir, "llvm.nvvm.rcp.approx.ftz.f", ir->f32, IR_ARGS(x));
}

static void prefetch(struct ir *ir, ir_value address)
{
    effect(ir, "prefetch.global.L1 [$0];", "l", IR_ARGS(address));
}

static void keep_load(struct ir *, ir_value load)
{
    LLVMSetVolatile(load, true);
}

static ir_value nanoseconds(struct ir *ir)
{
    return ir_intrinsic(ir, "llvm.nvvm.read.ptx.sreg.globaltimer", ir->i64, IR_NO_ARGS);
}

static ir_value uniform(struct ir *ir, ir_value value)
{
    return ir_intrinsic(ir, "llvm.nvvm.shfl.sync.idx.i32", ir->i32,
                        IR_ARGS(ir_i32(ir, -1), value, ir_i32(ir, 0), ir_i32(ir, 31)));
}

static ir_value shuffle_xor(struct ir *ir, ir_value value, int lanes)
{
    return ir_intrinsic(ir, "llvm.nvvm.shfl.sync.bfly.i32", ir->i32,
                        IR_ARGS(ir_i32(ir, -1), value, ir_i32(ir, lanes), ir_i32(ir, 31)));
}

static void sync_warp(struct ir *ir)
{
    ir_intrinsic(ir, "llvm.nvvm.bar.warp.sync", ir->none, IR_ARGS(ir_i32(ir, -1)));
}

ir_value ptx_elect(struct ir *ir)
{
    return ir_asm(ir, "elect.sync _|$0, 0xffffffff;", "=b", ir->i1, IR_NO_ARGS);
}

void ptx_release_registers(struct ir *ir, int keep)
{
    effect(ir, "setmaxnreg.dec.sync.aligned.u32 $0;", "n", IR_ARGS(ir_i32(ir, keep)));
}

void ptx_acquire_registers(struct ir *ir, int total)
{
    effect(ir, "setmaxnreg.inc.sync.aligned.u32 $0;", "n", IR_ARGS(ir_i32(ir, total)));
}

/* LLVM's intrinsics for these two claim not to touch memory, so accesses could move past them. */
static void launch_dependents(struct ir *ir)
{
    if (target_is(ir->target, ISA_SINCE_SM90))
        effect(ir, "griddepcontrol.launch_dependents;", "", IR_NO_ARGS);
}

static void wait_for_predecessor(struct ir *ir)
{
    if (target_is(ir->target, ISA_SINCE_SM90))
        effect(ir, "griddepcontrol.wait;", "", IR_NO_ARGS);
}

static void sync_cta(struct ir *ir)
{
    effect(ir, "bar.sync 0;", "", IR_NO_ARGS);
}

void ptx_sync_threads(struct ir *ir, ir_value id, int threads)
{
    effect(ir, "bar.sync $0, $1;", "r,n", IR_ARGS(id, ir_i32(ir, threads)));
}

void ptx_sync_cluster(struct ir *ir)
{
    effect(ir, "barrier.cluster.arrive.relaxed.aligned;", "", IR_NO_ARGS);
    effect(ir, "barrier.cluster.wait.aligned;", "", IR_NO_ARGS);
}

ir_value ptx_peer_address(struct ir *ir, ir_value address, ir_value rank)
{
    return ir_asm(ir, "mapa.shared::cluster.u32 $0, $1, $2;", "=r,r,r", ir->i32,
                  IR_ARGS(address, rank));
}

void ptx_barrier_init(struct ir *ir, ir_value barrier, int arrivals)
{
    effect(ir, "mbarrier.init.shared::cta.b64 [$0], $1;", "r,n",
           IR_ARGS(barrier, ir_i32(ir, arrivals)));
}

void ptx_barrier_publish(struct ir *ir)
{
    effect(ir, "fence.mbarrier_init.release.cluster;", "", IR_NO_ARGS);
}

void ptx_barrier_arrive(struct ir *ir, ir_value barrier)
{
    effect(ir, "mbarrier.arrive.shared::cta.b64 _, [$0];", "r", IR_ARGS(barrier));
}

void ptx_barrier_arrive_peer(struct ir *ir, ir_value peer_barrier)
{
    effect(ir, "mbarrier.arrive.shared::cluster.b64 _, [$0];", "r", IR_ARGS(peer_barrier));
}

void ptx_barrier_arrive_expecting(struct ir *ir, ir_value barrier, ir_value bytes)
{
    effect(ir, "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", "r,r",
           IR_ARGS(barrier, bytes));
}

void ptx_barrier_wait(struct ir *ir, ir_value barrier, ir_value parity)
{
    LLVMBasicBlockRef wait = ir_repeat(ir, "wait");
    ir_until(ir, wait,
             ir_asm(ir, "mbarrier.try_wait.parity.shared::cta.b64 $0, [$1], $2;", "=b,r,r", ir->i1,
                    IR_ARGS(barrier, parity)));
}

void ptx_copy_to_peer(struct ir *ir, ir_value peer_address, ir_value address, int bytes,
                      ir_value peer_barrier)
{
    effect(ir,
           "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [$0], [$1], $2, "
           "[$3];",
           "r,r,n,r", IR_ARGS(peer_address, address, ir_i32(ir, bytes), peer_barrier));
}

void ptx_tma_prefetch_map(struct ir *ir, ir_value map)
{
    effect(ir, "prefetch.tensormap [$0];", "l", IR_ARGS(map));
}

/* Appends "{$first, ...}". */
static void append_operands(GString *text, int first, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s$%d", i ? ", " : "{", first + i);
    g_string_append_c(text, '}');
}

/* In `text`, # stands for the box's dimensions, and @ for its operands, which follow `args`. */
static void box_effect(struct ir *ir, const char *text, struct ptx_box box, const char *constraints,
                       ir_value *args, size_t count)
{
    ir_value all[8];
    for (size_t i = 0; i < count; i++)
        all[i] = args[i];
    memcpy(all + count, (ir_value[]){box.map, box.column, box.row, box.matrix},
           sizeof(ir_value[4]));
    const int dimensions = box.matrix ? 3 : 2;
    g_autoptr(GString) operands = g_string_new(nullptr);
    g_string_printf(operands, "$%zu, ", count);
    append_operands(operands, (int)count + 1, dimensions);
    g_autoptr(GString) whole = g_string_new(text);
    g_string_replace(whole, "#", box.matrix ? "3" : "2", 1);
    g_string_replace(whole, "@", operands->str, 1);
    g_autofree char *kinds = g_strconcat(constraints, box.matrix ? "l,r,r,r" : "l,r,r", nullptr);
    effect(ir, whole->str, kinds, all, count + 1 + dimensions);
}

void ptx_tma_prefetch(struct ir *ir, struct ptx_box box)
{
    box_effect(ir, "cp.async.bulk.prefetch.tensor.#d.L2.global [@];", box, "", IR_NO_ARGS);
}

#define TMA_LOAD(window) \
    "cp.async.bulk.tensor.#d.shared::" window ".global.mbarrier::complete_tx::bytes"

void ptx_tma_load(struct ir *ir, struct ptx_box box, ir_value address, ir_value barrier,
                  ir_value receivers)
{
    /* The form that Hopper has becomes a call into the driver on sm_120. */
    if (!receivers && target_is(ir->target, ISA_SINCE_SM100)) {
        box_effect(ir, TMA_LOAD("cta") " [$0], [@], [$1];", box, "r,r,", IR_ARGS(address, barrier));
        return;
    }
    if (!receivers) {
        box_effect(ir, TMA_LOAD("cluster") " [$0], [@], [$1];", box, "r,r,",
                   IR_ARGS(address, barrier));
        return;
    }
    ir_value mask = ir_convert(ir, receivers, LLVMInt16TypeInContext(ir->context));
    box_effect(ir, TMA_LOAD("cluster") ".multicast::cluster [$0], [@], [$1], $2;", box, "r,r,h,",
               IR_ARGS(address, barrier, mask));
}

void ptx_tma_store(struct ir *ir, struct ptx_box box, ir_value address)
{
    box_effect(ir, "cp.async.bulk.tensor.#d.global.shared::cta.bulk_group [@], [$0];", box, "r,",
               IR_ARGS(address));
}

void ptx_tma_store_commit(struct ir *ir)
{
    effect(ir, "cp.async.bulk.commit_group;", "", IR_NO_ARGS);
}

void ptx_tma_store_wait(struct ir *ir, int pending)
{
    effect(ir, "cp.async.bulk.wait_group.read $0;", "n", IR_ARGS(ir_i32(ir, pending)));
}

void ptx_fence_for_tma(struct ir *ir)
{
    effect(ir, "fence.proxy.async.shared::cta;", "", IR_NO_ARGS);
}

/* Only whole pieces of 16 bytes can pass by L1. */
void ptx_copy_async(struct ir *ir, ir_value to, ir_value from, int bytes, ir_value valid)
{
    g_autofree char *text = g_strdup_printf(
        "cp.async.%s.shared.global.L2::128B [$0], [$1], $2, $3;", bytes == 16 ? "cg" : "ca");
    effect(ir, text, "r,l,n,r", IR_ARGS(to, from, ir_i32(ir, bytes), valid));
}

void ptx_copy_commit(struct ir *ir)
{
    effect(ir, "cp.async.commit_group;", "", IR_NO_ARGS);
}

void ptx_copy_wait(struct ir *ir, int pending)
{
    effect(ir, "cp.async.wait_group $0;", "n", IR_ARGS(ir_i32(ir, pending)));
}

ir_value ptx_round_to_tf32(struct ir *ir, ir_value bits)
{
    return ir_intrinsic(ir, "llvm.nvvm.f2tf32.rna", ir->i32,
                        IR_ARGS(ir_bitcast(ir, bits, ir->f32)));
}

static char register_kind(const struct ir *ir, ir_type type)
{
    if (type == ir->f64)
        return 'd';
    return type == ir->f32 ? 'f' : 'r';
}

/* Assembly whose operands are `count` results of one type, and then the arguments. */
static void compute(struct ir *ir, const char *text, ir_type type, ir_value *results, int count,
                    ir_value *args, int arg_count)
{
    g_autoptr(GString) constraints = g_string_new(nullptr);
    g_autofree ir_type *types = g_new(ir_type, count);
    for (int i = 0; i < count; i++) {
        types[i] = type;
        g_string_append_printf(constraints, "=%c,", register_kind(ir, type));
    }
    for (int i = 0; i < arg_count; i++)
        g_string_append_printf(constraints, "%s%c", i ? "," : "",
                               register_kind(ir, LLVMTypeOf(args[i])));
    ir_value all =
        ir_asm(ir, text, constraints->str,
               count == 1 ? type : LLVMStructTypeInContext(ir->context, types, count, false), args,
               arg_count);
    for (int i = 0; i < count; i++)
        results[i] = count == 1 ? all : LLVMBuildExtractValue(ir->builder, all, i, "");
}

static void multiply(struct ir *ir, const struct hw_product *product)
{
    enum { MOST_ARGS = 16 };
    const int sums = product->sum_count;
    g_autofree char *name =
        instruction_name(product->instruction, product->types, product->instruction->n_least);
    g_autoptr(GString) text = g_string_append_c(g_string_new(name), ' ');
    append_operands(text, 0, sums);
    ir_value args[MOST_ARGS];
    int arg_count = 0;
    for (int list = 0; list < 3; list++) {
        const int length = list < 2 ? product->input_counts[list] : sums;
        append_operands(g_string_append(text, ", "), sums + arg_count, length);
        for (int i = 0; i < length; i++) {
            ir_value arg = list < 2 ? product->inputs[list][i] : product->sums[i];
            args[arg_count++] = LLVMTypeOf(arg) == ir->i64 ? ir_bitcast(ir, arg, ir->f64) : arg;
        }
    }
    compute(ir, g_string_append_c(text, ';')->str, LLVMTypeOf(product->sums[0]), product->sums,
            sums, args, arg_count);
}

void ptx_load_matrices(struct ir *ir, ir_value address, ir_value *pairs, int count, bool transpose)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "ldmatrix.sync.aligned.m8n8.x%d%s.shared.b16 ", count,
                    transpose ? ".trans" : "");
    append_operands(text, 0, count);
    g_string_append_printf(text, ", [$%d];", count);
    compute(ir, text->str, ir->i32, pairs, count, &address, 1);
}

void ptx_store_matrices(struct ir *ir, ir_value address, const ir_value *pairs, int count,
                        bool transpose)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "stmatrix.sync.aligned.m8n8.x%d%s.shared.b16 [$0], ", count,
                    transpose ? ".trans" : "");
    append_operands(text, 1, count);
    g_string_append_c(text, ';');
    g_autoptr(GString) constraints = g_string_new("r");
    ir_value args[5] = {address};
    for (int i = 0; i < count; i++) {
        args[1 + i] = pairs[i];
        g_string_append(constraints, ",r");
    }
    effect(ir, text->str, constraints->str, args, 1 + count);
}

/* Assembly whose first operands are the `count` variables, both read and written. */
static void update_sums(struct ir *ir, const char *text, const ir_value *variables, int count,
                        const char *more_constraints, ir_value *more, size_t more_count)
{
    g_autoptr(GString) constraints = g_string_new(nullptr);
    ir_type sum = LLVMGetAllocatedType(variables[0]);
    g_autofree ir_type *types = g_new(ir_type, count);
    g_autofree ir_value *args = g_new(ir_value, more_count + count);
    for (int i = 0; i < count; i++)
        g_string_append_printf(constraints, "=%c,", register_kind(ir, sum));
    g_string_append(constraints, more_constraints);
    for (size_t i = 0; i < more_count; i++)
        args[i] = more[i];
    for (int i = 0; i < count; i++) {
        g_string_append_printf(constraints, "%s%d", i ? "," : "", i);
        types[i] = sum;
        args[more_count + i] = ir_get(ir, variables[i]);
    }
    ir_type result = LLVMStructTypeInContext(ir->context, types, count, false);
    ir_value updated = ir_asm(ir, text, constraints->str, result, args, more_count + count);
    for (int i = 0; i < count; i++)
        ir_set(ir, variables[i], LLVMBuildExtractValue(ir->builder, updated, i, ""));
}

void ptx_wgmma(struct ir *ir, const struct ptx_wgmma *wgmma, const ir_value *accumulators)
{
    const int count = wgmma->n / 2;
    g_autofree char *name = instruction_name(wgmma->instruction, wgmma->types, wgmma->n);
    g_autoptr(GString) text = g_string_append_c(g_string_new(name), ' ');
    append_operands(text, 0, count);
    g_string_append_printf(text, ", $%d, $%d, $%d", count, count + 1, count + 2);
    if (wgmma->instruction->abilities & CAN_NEGATE)
        g_string_append(text, ", 1, 1");
    if (wgmma->instruction->abilities & CAN_TRANSPOSE)
        g_string_append_printf(text, ", %d, %d", wgmma->transposed[0], wgmma->transposed[1]);
    g_string_append_c(text, ';');
    update_sums(ir, text->str, accumulators, count, "l,l,b,",
                IR_ARGS(wgmma->descriptors[0], wgmma->descriptors[1], wgmma->accumulate));
}

void ptx_wgmma_fence(struct ir *ir)
{
    effect(ir, "wgmma.fence.sync.aligned;", "", IR_NO_ARGS);
}

void ptx_wgmma_commit(struct ir *ir)
{
    effect(ir, "wgmma.commit_group.sync.aligned;", "", IR_NO_ARGS);
}

void ptx_wgmma_wait(struct ir *ir, int pending)
{
    effect(ir, "wgmma.wait_group.sync.aligned $0;", "n", IR_ARGS(ir_i32(ir, pending)));
}

void ptx_wgmma_settle(struct ir *ir, const ir_value *accumulators, int count)
{
    update_sums(ir, "", accumulators, count, "", IR_NO_ARGS);
}

const struct hw_operations ptx_operations = {
    .kernel_begin = kernel_begin,
    .expect_residency = expect_residency,
    .multiply = multiply,
    .thread_index = thread_index,
    .cta_index = cta_index,
    .cta_count = cta_count,
    .nanoseconds = nanoseconds,
    .exp2 = power_of_two,
    .reciprocal = reciprocal,
    .prefetch = prefetch,
    .keep_load = keep_load,
    .uniform = uniform,
    .launch_dependents = launch_dependents,
    .wait_for_predecessor = wait_for_predecessor,
    .sync_cta = sync_cta,
    .sync_warp = sync_warp,
    .shuffle_xor = shuffle_xor,
};
