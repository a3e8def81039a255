#include "kernels/emit/warp_step.h"

#include "kernels/emit/amdgcn.h"

enum { MOST_UNITS = 32, MOST_SUMS = 32 }; /* of one instruction */

/* One instruction of a step: the tiles that it takes from each side, and which part of their K. */
struct pairing {
    const struct plan *plan;
    const struct operand_step *inputs;
    int tiles[SIDE_COUNT];
    int part, parts;
    const ir_value *sums; /* variables */
};

/* LLVM would carry single sums round the loop in VGPRs, and copy them for every instruction. */
static bool holds_vectors(const struct plan *plan)
{
    return plan->config.family == FAMILY_MFMA || plan->config.family == FAMILY_WMMA;
}

/* With `interleave` a tile has several vectors; plan_result() gives their order. */
static bool starts_vector(const struct plan *plan, int accumulator)
{
    return accumulator / plan->sides[SIDE_COLUMNS].vector % plan_instruction_sums(plan) == 0;
}

struct consumer warp_step_begin(const struct kernel *kernel, const struct consumer *consumer)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    ir_type sum = element_sum_type(ir, plan->problem.accumulator);
    struct consumer running = *consumer;
    for (int i = 0; i < plan->accumulators; i++) {
        if (!holds_vectors(plan))
            ir_set(ir, running.accumulators[i], LLVMConstNull(sum));
        else if (starts_vector(plan, i))
            running.accumulators[i] = ir_variable(
                ir, "sums", LLVMConstNull(LLVMVectorType(sum, plan_instruction_sums(plan))));
    }
    return running;
}

void warp_step_end(const struct kernel *kernel, const struct consumer *running,
                   const struct consumer *consumer)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    for (int first = 0; holds_vectors(plan) && first < plan->accumulators; first++) {
        if (!starts_vector(plan, first))
            continue;
        ir_value sums = ir_get(ir, running->accumulators[first]);
        if (plan_uses_agprs(plan))
            sums = amdgcn_keep_in_agprs(ir, sums);
        for (int i = 0; i < plan_instruction_sums(plan); i++)
            ir_set(ir, consumer->accumulators[first + i * plan->sides[SIDE_COLUMNS].vector],
                   ir_element(ir, sums, i));
    }
}

static int unit_count(const struct pairing *pairing, enum side which)
{
    return pairing->inputs[which].operand->tile_units / pairing->parts;
}

static const ir_value *units_of(const struct pairing *pairing, enum side which)
{
    const int count = unit_count(pairing, which);
    return operand_read(&pairing->inputs[which],
                        (pairing->tiles[which] * pairing->parts + pairing->part) * count, count);
}

static enum tt_dtype type_of(const struct plan *plan, enum side which)
{
    return plan->problem.dtype[plan->sides[which].operand];
}

/* What is computed twice here and below, the compiler merges. */
static void multiply_in_lanes(struct ir *ir, const struct pairing *pairing)
{
    const struct plan *plan = pairing->plan;
    const int columns = unit_count(pairing, SIDE_COLUMNS);
    for (int i = 0; i < plan->fragment_size; i++) {
        ir_value factors[] = {units_of(pairing, SIDE_ROWS)[i / columns],
                              units_of(pairing, SIDE_COLUMNS)[i % columns]};
        for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
            const enum tt_dtype dtype = type_of(plan, which);
            factors[which] =
                element_widen(ir, ir_bitcast(ir, factors[which], element_type(ir, dtype)), dtype);
        }
        ir_set(ir, pairing->sums[i],
               ir_multiply_add(ir, factors[0], factors[1], ir_get(ir, pairing->sums[i])));
    }
}

static ir_value place_in_agprs(struct ir *ir, const struct pairing *pairing,
                               const int within[SIDE_COUNT], ir_value sums)
{
    const struct plan *plan = pairing->plan;
    const int count = plan_instruction_sums(plan), words = plan->sum_bytes / (int)sizeof(uint32_t);
    const int first =
        consumer_fragment(plan, pairing->tiles[SIDE_ROWS], pairing->tiles[SIDE_COLUMNS]) +
        (within[SIDE_ROWS] * plan->sides[SIDE_COLUMNS].vector + within[SIDE_COLUMNS]) * count;
    return amdgcn_place_in_agprs(ir, sums, first * words, count * words);
}

/* `within` says which of the interleaved rows and columns it takes. */
static void multiply_once(struct ir *ir, const struct pairing *pairing,
                          const int within[SIDE_COUNT])
{
    const struct plan *plan = pairing->plan;
    const enum side first = plan->config.transposed ? SIDE_COLUMNS : SIDE_ROWS;
    ir_value units[SIDE_COUNT][MOST_UNITS], sums[MOST_SUMS];
    struct hw_product product = {
        .instruction = plan->instruction,
        .types = {type_of(plan, first), type_of(plan, !first), plan->problem.accumulator},
        .inputs = {units[SIDE_ROWS], units[SIDE_COLUMNS]},
        .sums = sums,
        .sum_count = holds_vectors(plan) ? 1 : plan->fragment_size,
    };
    const bool rounds = plan_rounds_inputs(plan);
    for (enum side which = SIDE_ROWS; which < SIDE_COUNT; which++) {
        const enum side side = which ^ first;
        product.input_counts[which] = unit_count(pairing, side) / plan->sides[side].vector;
        const ir_value *read =
            units_of(pairing, side) + (ptrdiff_t)within[side] * product.input_counts[which];
        for (int i = 0; i < product.input_counts[which]; i++)
            units[which][i] = rounds ? ptx_round_to_tf32(ir, read[i]) : read[i];
    }
    const int row_length = plan->fragment_size / plan->sides[SIDE_ROWS].vector;
    const ir_value *variables =
        &pairing->sums[within[SIDE_ROWS] * row_length + within[SIDE_COLUMNS]];
    for (int i = 0; i < product.sum_count; i++)
        sums[i] = plan->promotes ? ir_f32(ir, 0) : ir_get(ir, variables[i]);
    hw_multiply(ir, &product);
    if (plan_uses_agprs(plan) && plan->steps.ahead && !plan->target->sums_apart)
        sums[0] = place_in_agprs(ir, pairing, within, sums[0]);
    for (int i = 0; i < product.sum_count; i++)
        ir_set(ir, variables[i],
               plan->promotes ? ir_fadd(ir, ir_get(ir, variables[i]), sums[i]) : sums[i]);
}

static void multiply_matrices(struct ir *ir, const struct pairing *pairing)
{
    const struct side_plan *sides = pairing->plan->sides;
    for (int column = 0; column < sides[SIDE_COLUMNS].vector; column++) {
        for (int row = 0; row < sides[SIDE_ROWS].vector; row++)
            multiply_once(ir, pairing, (const int[]){row, column});
    }
}

/* The rows are walked there and back, so that each instruction shares an input with the last. */
void warp_step_multiply(const struct consumer *consumer,
                        const struct operand_step inputs[SIDE_COUNT])
{
    const struct kernel *kernel = inputs->operand->kernel;
    const struct plan *plan = kernel->plan;
    const int rows = plan->sides[SIDE_ROWS].tiles;
    struct pairing pairing = {plan, inputs,
                              .parts = plan->steps.depth / plan->config.instr_shape[AXIS_K]};
    operand_read(&inputs[SIDE_ROWS], 0, inputs[SIDE_ROWS].operand->units);
    for (int column = 0; column < plan->sides[SIDE_COLUMNS].tiles; column++) {
        for (int i = 0; i < pairing.parts * rows; i++) {
            pairing.part = i / rows;
            pairing.tiles[SIDE_ROWS] = column % 2 ? rows - 1 - i % rows : i % rows;
            pairing.tiles[SIDE_COLUMNS] = column;
            pairing.sums =
                &consumer->accumulators[consumer_fragment(plan, pairing.tiles[SIDE_ROWS], column)];
            (plan->config.family == FAMILY_SIMT ? multiply_in_lanes : multiply_matrices)(kernel->ir,
                                                                                         &pairing);
        }
    }
}
